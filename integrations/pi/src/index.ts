import type {
  CompactionResult,
  ExtensionAPI,
  ExtensionContext,
  SessionBeforeCompactEvent,
} from "@earendil-works/pi-coding-agent";
import { Client, describe, type Message } from "../../client/index.ts";
import { type PiReply, toMessages } from "./messages.ts";
import { asker, total } from "./model.ts";

export default function smartCompaction(pi: ExtensionAPI): void {
  pi.on("session_before_compact", async (event, context) => {
    try {
      return { compaction: await compact(pi, event, context) };
    } catch (error) {
      if (event.signal.aborted) return { cancel: true };
      context.ui.notify(`smart-compaction: compaction is left to Pi: ${describe(error)}`, "warning");
      return undefined;
    }
  });
}

async function compact(
  pi: ExtensionAPI,
  event: SessionBeforeCompactEvent,
  context: ExtensionContext,
): Promise<CompactionResult> {
  const { model } = context;
  if (!model) throw new Error("no model is selected");
  const { previousSummary, messagesToSummarize, turnPrefixMessages, firstKeptEntryId, tokensBefore } =
    event.preparation;

  const previous: Message[] = previousSummary
    ? [{ role: "checkpoint", parts: [{ type: "text", text: previousSummary }] }]
    : [];
  const older = [...previous, ...[...messagesToSummarize, ...turnPrefixMessages].flatMap(toMessages)];
  const { entries } = context.sessionManager.buildSessionProjection();
  const cut = entries.findIndex((entry) => entry.sourceEntry.id === firstKeptEntryId);
  const kept = cut < 0 ? [] : entries.slice(cut).flatMap((entry) => entry.messages.flatMap(toMessages));
  const active = pi.getActiveTools();
  const tools = pi
    .getAllTools()
    .filter(({ name }) => active.includes(name))
    .map(({ name, description, parameters }) => ({ name, description, parameters }));

  const spent: PiReply["usage"][] = [];
  const { checkpoint, report } = await new Client().compact(
    {
      // Pi sends its kept turns whole, so the checkpoint need not cover them.
      config: { window: model.contextWindow, max_recent_tokens: 0 },
      conversation: {
        system: context.getSystemPrompt(),
        tools,
        model: `${model.provider}/${model.id}`,
        messages: [...older, ...kept],
      },
      first_kept: older.length,
      repo: context.cwd,
      focus: event.customInstructions,
    },
    asker(context, model, spent),
    event.signal,
  );
  if (report.method === "extract") {
    context.ui.notify(
      "smart-compaction: no model wrote a summary, so it was made from the history",
      "warning",
    );
  }
  return {
    summary: checkpoint,
    firstKeptEntryId,
    tokensBefore,
    usage: total(spent),
    details: { smartCompaction: report },
  };
}
