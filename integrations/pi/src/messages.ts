import { convertToLlm, type SessionProjection } from "@earendil-works/pi-coding-agent";
import type { Message, Part, Usage } from "../../client/index.ts";

export type PiMessage = SessionProjection["messages"][number];
export type PiReply = Extract<PiMessage, { role: "assistant" }>;
type Content = Extract<PiMessage, { role: "user" | "assistant" }>["content"];

/** Pi's message in the protocol's shape; nothing for one that the model does not see as a turn. */
export function toMessages(message: PiMessage): Message[] {
  switch (message.role) {
    case "system":
      return [];
    case "compactionSummary":
      return [{ role: "checkpoint", parts: [{ type: "text", text: message.summary }] }];
    case "user":
      return [{ role: "user", parts: toParts(message.content) }];
    case "assistant": {
      const model = `${message.provider}/${message.model}`;
      const aborted = message.stopReason === "aborted" || message.stopReason === "error";
      return [
        { role: "assistant", parts: toParts(message.content), usage: toUsage(message.usage), model, aborted },
      ];
    }
    case "toolResult": {
      const text = textOf(message.content);
      const media = toParts(message.content).filter((part) => part.type === "media");
      const result: Part = { type: "tool_result", id: message.toolCallId, text, is_error: message.isError };
      return [{ role: "tool", parts: [result, ...media] }];
    }
    default:
      // Shell echoes, branch summaries and other extensions' messages go out as the user's, but are not typed.
      return convertToLlm([message]).map(({ content }) => ({ role: "injected", parts: toParts(content) }));
  }
}

export function toUsage(usage: PiReply["usage"]): Usage {
  return {
    prompt_tokens: usage.input + usage.cacheRead + usage.cacheWrite,
    output_tokens: usage.output,
    reasoning_tokens: usage.reasoning ?? 0,
    cached_tokens: usage.cacheRead,
  };
}

export function textOf(content: Content): string {
  return toParts(content)
    .flatMap((part) => (part.type === "text" ? [part.text] : []))
    .join("\n");
}

function toParts(content: Content): Part[] {
  if (typeof content === "string") return [{ type: "text", text: content }];
  return content.map((block): Part => {
    switch (block.type) {
      case "text":
        return { type: "text", text: block.text };
      case "thinking":
        return { type: "reasoning", text: block.thinking };
      case "toolCall":
        return {
          type: "tool_call",
          id: block.id,
          name: block.name,
          arguments: JSON.stringify(block.arguments),
        };
      default:
        return { type: "media", media_type: block.mimeType };
    }
  });
}
