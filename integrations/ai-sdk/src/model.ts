// Summary calls, usage and errors, between the AI SDK's shapes and the protocol's.

import { type Ask, describe, type Usage } from "../../client/index.ts";
import type { Call, Model } from "./prompt.ts";

export type ModelUsage = Awaited<ReturnType<Model["doGenerate"]>>["usage"];

/** Asks `chosen`. Where that is the conversation's `own` model, the call's headers and options go along. */
export function asking(own: Model, chosen: Model, { headers, providerOptions }: Call): Ask {
  return async (request, abortSignal) => {
    const model = request.model === "conversation" ? own : chosen;
    try {
      const reply = await model.doGenerate({
        ...(model === own && { headers, providerOptions }),
        prompt: [
          { role: "system", content: request.system },
          { role: "user", content: [{ type: "text", text: request.prompt }] },
        ],
        maxOutputTokens: request.max_output_tokens,
        abortSignal,
      });
      const text = reply.content.map((part) => (part.type === "text" ? part.text : "")).join("");
      const { raw, unified } = reply.finishReason;
      return { reply: { text, stop_reason: raw ?? unified, usage: usage(reply.usage) } };
    } catch (error) {
      return { error: failure(error) };
    }
  };
}

export function usage({ inputTokens, outputTokens }: ModelUsage): Usage | undefined {
  if (!inputTokens.total) return undefined;
  return {
    prompt_tokens: inputTokens.total,
    output_tokens: outputTokens.total ?? 0,
    reasoning_tokens: outputTokens.reasoning ?? 0,
    cached_tokens: inputTokens.cacheRead ?? 0,
  };
}

export function failure(error: unknown): { message: string; status?: number; retry_after_ms?: number } {
  const { statusCode, responseBody, responseHeaders } = Object(error);
  const seconds = Number(responseHeaders?.["retry-after"]);
  return {
    message: responseBody || describe(error),
    status: Number.isInteger(statusCode) ? statusCode : undefined,
    retry_after_ms: seconds >= 0 ? Math.ceil(seconds * 1000) : undefined,
  };
}
