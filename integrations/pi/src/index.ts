import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { describe, recall, recallTool } from "../../client/index.ts";
import { Compactions, warn } from "./compactions.ts";
import { whole } from "./history.ts";
import { shortener } from "./shortened.ts";

function leaveToPi(error: unknown, context: ExtensionContext): undefined {
  warn(context, `smart-compaction: compaction is left to Pi: ${describe(error)}`);
}

export default async function smartCompaction(pi: ExtensionAPI): Promise<void> {
  pi.on("context", (event, context) => {
    const shorten = shortener(context);
    return shorten && { messages: event.messages.map(shorten) };
  });

  const tool = await recallTool().catch((error) => {
    pi.on("session_start", (_, context) => leaveToPi(error, context));
  });
  if (!tool) return;
  pi.registerTool({
    ...tool,
    label: "Recall",
    execute: async (_id, call, _signal, _update, context) => ({
      content: [
        { type: "text", text: await recall({ conversation: { messages: whole(context).messages } }, call) },
      ],
      details: undefined,
    }),
  });

  const compactions = new Compactions(pi);
  /** From a final answer until the user has the prompt back. */
  let isSettling = false;
  pi.on("session_start", (_, context) => {
    try {
      compactions.options();
    } catch (error) {
      leaveToPi(error, context);
    }
  });
  pi.on("session_shutdown", () => compactions.session.close());
  pi.on("agent_settled", () => {
    isSettling = false;
  });
  pi.on("turn_end", async (event, context) => {
    isSettling = false;
    // Another extension's entries may change the history that the compaction is for.
    if (event.outcome !== "completed" || event.entries.length > 0) return undefined;
    const isFinal = event.toolResults.length === 0 && !context.hasPendingMessages();
    try {
      // A run with no interface ends here, and a summary with it.
      const result = isFinal && !context.hasUI ? undefined : await compactions.afterTurn(context, isFinal);
      isSettling = isFinal;
      return result && { entries: [{ type: "compaction", ...result }] };
    } catch (error) {
      return context.signal?.aborted ? undefined : leaveToPi(error, context);
    }
  });
  pi.on("session_before_compact", async (event, context) => {
    // Pi asks again before the next prompt is sent.
    if (isSettling && event.reason === "threshold") return { cancel: true };
    try {
      return { compaction: await compactions.onRequest(event, context) };
    } catch (error) {
      return event.signal.aborted ? { cancel: true } : leaveToPi(error, context);
    }
  });
}
