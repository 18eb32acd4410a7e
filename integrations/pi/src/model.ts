import { isContextOverflow, isRetryableAssistantError, PI_ATTRIBUTION } from "@earendil-works/pi-ai";
import {
  type ExtensionAPI,
  type ExtensionContext,
  type SettingsManager,
  VERSION,
} from "@earendil-works/pi-coding-agent";
import type { Ask } from "../../client/index.ts";
import { textOf, toUsage } from "./messages.ts";

/** Asks the session's model with the options of Pi's own summary call, and adds the cost to the session's. */
export function asker(pi: ExtensionAPI, context: ExtensionContext, settings: SettingsManager): Ask {
  const { model, modelRegistry, thinkingLevel } = context;
  const provider = settings.getProviderRetrySettings();
  const options = {
    ...provider,
    timeoutMs: provider.timeoutMs ?? (settings.getHttpIdleTimeoutMs() || 2 ** 31 - 1),
    websocketConnectTimeoutMs: settings.getWebSocketConnectTimeoutMs(),
    identity: { userAgent: "detailed", version: VERSION, attribution: PI_ATTRIBUTION },
    cacheRetention: "none",
    sessionId: context.sessionManager.getSessionId(),
  } as const;
  return async (request, signal) => {
    if (!model) throw new Error("no model is selected");
    const messages = [{ role: "user" as const, content: request.prompt, timestamp: Date.now() }];
    const maxTokens = Math.min(request.max_output_tokens, model.maxTokens || Number.POSITIVE_INFINITY);
    const reasoning = request.model === "chosen" && thinkingLevel !== "off" ? thinkingLevel : undefined;
    const reply = await modelRegistry
      .streamSimple(
        model,
        { systemPrompt: request.system, messages },
        { ...options, maxTokens, reasoning, signal },
      )
      .result();
    const { usage, stopReason } = reply;
    if (usage.totalTokens > 0)
      pi.appendUsage({ kind: "compaction", provider: reply.provider, model: reply.model, usage });
    if (stopReason === "error" || stopReason === "aborted") {
      // Pi gives no status. What it would retry, such as a dropped connection, is passed on as a server's fault.
      const status = isRetryableAssistantError(reply) && !isContextOverflow(reply) ? 503 : undefined;
      return { error: { message: reply.errorMessage ?? stopReason, status } };
    }
    const tool_call = reply.content.some((block) => block.type === "toolCall");
    return {
      reply: { text: textOf(reply.content), stop_reason: stopReason, usage: toUsage(usage), tool_call },
    };
  };
}
