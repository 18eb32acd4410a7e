import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Client, describe } from "../../client/index.ts";
import { Compactions } from "./compactions.ts";
import { whole } from "./history.ts";
import { shortener } from "./shortened.ts";

function leftToPi(error: unknown): string {
  return `smart-compaction: compaction is left to Pi: ${describe(error)}`;
}

/** A notification scrolls away, so the fault also stays above the editor. */
function showFault(error: unknown, context: ExtensionContext): void {
  context.ui.notify(leftToPi(error), "warning");
  context.ui.setWidget("smart-compaction", [leftToPi(error)]);
  if (!context.hasUI) console.error(leftToPi(error));
}

export default async function smartCompaction(pi: ExtensionAPI): Promise<void> {
  pi.on("context", (event, context) => {
    const shorten = shortener(context);
    return shorten && { messages: event.messages.map(shorten) };
  });

  const client = new Client();
  const tool = await client.start().catch((error) => {
    pi.on("session_start", (_, context) => showFault(error, context));
  });
  if (!tool) return;
  pi.registerTool({
    ...tool,
    label: "Recall",
    execute: async (_id, call, _signal, _update, context) => ({
      content: [{ type: "text", text: await client.recall(whole(context).messages, call) }],
      details: undefined,
    }),
  });

  const compactions = new Compactions(pi);
  pi.on("session_start", (_, context) => {
    try {
      compactions.options();
    } catch (error) {
      showFault(error, context);
    }
  });
  pi.on("session_shutdown", () => compactions.cancel());
  pi.on("turn_end", async (event, context) => {
    // Another extension's entries may change the history that the compaction is for.
    if (event.outcome !== "completed" || event.entries.length > 0) return undefined;
    try {
      const result = await compactions.afterTurn(context);
      if (!result) return undefined;
      const { summary, firstKeptEntryId, details, usage } = result;
      return { entries: [{ type: "compaction", summary, firstKeptEntryId, details, usage }] };
    } catch (error) {
      if (!context.signal?.aborted) context.ui.notify(leftToPi(error), "warning");
      return undefined;
    }
  });
  pi.on("session_before_compact", async (event, context) => {
    try {
      return { compaction: await compactions.onRequest(event, context) };
    } catch (error) {
      if (event.signal.aborted) return { cancel: true };
      context.ui.notify(leftToPi(error), "warning");
      return undefined;
    }
  });
}
