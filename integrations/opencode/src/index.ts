import type { Plugin } from "@opencode/plugin";
import { Client, describe, readOptions } from "../../client/index.ts";
import { Hooks } from "./hooks.ts";
import { Running } from "./running.ts";

/** A failure is only logged. The hook's event is then as OpenCode made it, so OpenCode goes on by itself. */
function warn(consequence: string): (error: unknown) => void {
  return (error) => console.warn(`smart-compaction: ${consequence}: ${describe(error)}`);
}

export default {
  id: "smart-compaction",
  async setup(context) {
    const options = readOptions(context.options);
    // OpenCode lists a plugin whose setup throws as failed, with the cause, until it is loaded again.
    const tool = await new Client().start().catch((error) => {
      throw new Error(`smart-compaction: compaction is left to OpenCode: ${describe(error)}`);
    });
    const running = new Running(context);
    const hooks = new Hooks(context, options, running);
    const unload = new AbortController();

    running.watch(unload.signal).catch(warn("running shells are no longer followed"));
    hooks.forgetDeleted(unload.signal).catch(warn("deleted sessions stay in the archive"));
    await context.tool.transform((tools) =>
      tools.add({
        name: tool.name,
        description: tool.description,
        input: tool.parameters,
        options: { codemode: false },
        execute: async (call, { sessionID }) => ({ content: await hooks.recall(sessionID, call) }),
      }),
    );
    await context.session.hook("context", (request) =>
      hooks.beforeRequest(request).catch(warn("the request was not checked")),
    );
    await context.session.hook("compaction", (request) =>
      hooks.compact(request, unload.signal).catch(warn("compaction is left to OpenCode")),
    );
    return () => unload.abort();
  },
} satisfies Plugin.Plugin;
