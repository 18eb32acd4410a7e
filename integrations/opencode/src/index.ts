import type { Plugin } from "@opencode/plugin";
import { describe } from "../../client/index.ts";
import { Hooks } from "./hooks.ts";
import { readOptions } from "./options.ts";
import { Running } from "./running.ts";

/** A failure is only logged. The hook's event is then as OpenCode made it, so OpenCode goes on by itself. */
function warn(consequence: string): (error: unknown) => void {
  return (error) => console.warn(`smart-compaction: ${consequence}: ${describe(error)}`);
}

export default {
  id: "smart-compaction",
  async setup(context) {
    const running = new Running(context);
    const hooks = new Hooks(context, readOptions(context.options), running);
    const unload = new AbortController();

    running.watch(unload.signal).catch(warn("running shells are no longer followed"));
    await context.session.hook("context", (request) =>
      hooks.beforeRequest(request).catch(warn("the request was not checked")),
    );
    await context.session.hook("compaction", (request) =>
      hooks.compact(request, unload.signal).catch(warn("compaction is left to OpenCode")),
    );
    return () => unload.abort();
  },
} satisfies Plugin.Plugin;
