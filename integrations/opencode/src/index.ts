import type { Plugin } from "@opencode/plugin";
import { fromPromise } from "@opencode/plugin/promise/adapter";
import { describe, readOptions, recallTool } from "../../client/index.ts";
import { hooks } from "./hooks.ts";
import { type Host, isolate } from "./model.ts";

const log = (error: unknown) => console.warn(`smart-compaction: ${describe(error)}`);

async function setup(context: Plugin.Context, host: Host) {
  const options = readOptions(context.options);
  const { watch, beforeRequest, compact, search } = hooks({ context, host, options });
  // OpenCode lists a plugin whose setup throws as failed, with the cause, until it is loaded again.
  const { name, description, parameters } = await recallTool().catch((error) => {
    throw new Error(`smart-compaction: compaction is left to OpenCode: ${describe(error)}`);
  });
  const unload = new AbortController();
  watch(unload.signal).catch(log);
  await context.tool.transform((tools) =>
    tools.add({
      name,
      description,
      input: parameters,
      options: { codemode: false },
      execute: async (call, { sessionID }) => ({ content: await search(sessionID, call) }),
    }),
  );
  await context.session.hook("generate", isolate);
  await context.session.hook("context", (request) => beforeRequest(request).catch(log));
  await context.session.hook("compaction", compact);
  return () => unload.abort();
}

const id = "smart-compaction";
export default {
  id,
  effect: (host: Host) => fromPromise({ id, setup: (context) => setup(context, host) }).effect(host),
};
