import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Ask } from "../../client/index.ts";
import { type PiReply, textOf, toUsage } from "./messages.ts";

type PiUsage = PiReply["usage"];

/** Asks the session's model, first at the session's thinking level, and adds each call's usage to `spent`. */
export function asker(
  context: ExtensionContext,
  model: NonNullable<ExtensionContext["model"]>,
  spent: PiUsage[],
): Ask {
  const level = context.thinkingLevel === "off" ? undefined : context.thinkingLevel;
  return async (request, signal) => {
    const reply = await context.modelRegistry
      .streamSimple(
        model,
        {
          systemPrompt: request.system,
          messages: [{ role: "user", content: request.prompt, timestamp: Date.now() }],
        },
        {
          maxTokens: Math.min(request.max_output_tokens, model.maxTokens || Number.POSITIVE_INFINITY),
          reasoning: request.model === "chosen" ? level : undefined,
          cacheRetention: "none",
          signal,
        },
      )
      .result();
    spent.push(reply.usage);
    if (reply.stopReason === "error" || reply.stopReason === "aborted") {
      return { error: { message: reply.errorMessage ?? reply.stopReason } };
    }
    return {
      reply: {
        text: textOf(reply.content),
        stop_reason: reply.stopReason,
        usage: toUsage(reply.usage),
        tool_call: reply.content.some((block) => block.type === "toolCall"),
      },
    };
  };
}

/** The usage of all attempts, which Pi adds to the session's cost. */
export function total(spent: PiUsage[]): PiUsage {
  const sum = (pick: (usage: PiUsage) => number) => spent.reduce((sum, usage) => sum + pick(usage), 0);
  return {
    input: sum((usage) => usage.input),
    output: sum((usage) => usage.output),
    cacheRead: sum((usage) => usage.cacheRead),
    cacheWrite: sum((usage) => usage.cacheWrite),
    totalTokens: sum((usage) => usage.totalTokens),
    cost: {
      input: sum(({ cost }) => cost.input),
      output: sum(({ cost }) => cost.output),
      cacheRead: sum(({ cost }) => cost.cacheRead),
      cacheWrite: sum(({ cost }) => cost.cacheWrite),
      total: sum(({ cost }) => cost.total),
    },
  };
}
