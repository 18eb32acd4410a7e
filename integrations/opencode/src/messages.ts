import type { Plugin } from "@opencode/plugin";
import type { SessionContext, SessionRequestMessage } from "@opencode/plugin/promise/session";
import type { Conversation, Message, Part } from "../../client/index.ts";

/** A message as OpenCode stores it. Unlike a request's message, it has usage and says who wrote it. */
export type Stored = Awaited<ReturnType<Plugin.Context["session"]["context"]>>[number];
type HostPart = SessionRequestMessage["content"][number];

export interface ModelRef {
  providerID: string;
  id: string;
  variant?: string;
}

export function modelName(model: ModelRef): string {
  return `${model.providerID}/${model.id}`;
}

/** The request in the protocol's shape. */
export function toConversation(request: SessionContext, stored: Stored[], model: ModelRef): Conversation {
  const byId = new Map<string | undefined, Stored>(stored.map((message) => [message.id, message]));
  return {
    system: request.system.map((part) => part.text).join("\n"),
    tools: request.tools,
    model: modelName(model),
    messages: request.messages.flatMap((message) => toMessages(message, byId.get(message.id))),
  };
}

function toMessages(message: SessionRequestMessage, source: Stored | undefined): Message[] {
  const parts = message.content.flatMap(toParts);
  if (message.role === "assistant" && source?.type === "assistant") {
    const { tokens } = source;
    const usage = tokens && {
      prompt_tokens: tokens.input + tokens.cache.read + tokens.cache.write,
      output_tokens: tokens.output + tokens.reasoning,
      reasoning_tokens: tokens.reasoning,
      cached_tokens: tokens.cache.read,
    };
    return [{ role: "assistant", parts, usage, model: modelName(source.model), aborted: !!source.error }];
  }
  if (message.role !== "user") return [{ role: message.role, parts }];
  if (source?.type === "compaction") return [{ role: "checkpoint", parts }];
  if (source?.type !== "user") return [{ role: "injected", parts }];

  // OpenCode puts the text of skills and attached files beside what the person typed.
  const isAdded = (part: Part) => part.type === "text" && part.text !== source.text;
  const added = parts.filter(isAdded);
  const own: Message = { role: "user", parts: parts.filter((part) => !isAdded(part)) };
  return added.length > 0 ? [{ role: "injected", parts: added }, own] : [own];
}

function toParts(part: HostPart): Part[] {
  switch (part.type) {
    case "text":
    case "reasoning":
      return [{ type: part.type, text: part.text }];
    case "media":
      return [{ type: "media", media_type: part.media.mediaType }];
    case "tool-call":
      return [{ type: "tool_call", id: part.id, name: part.name, arguments: asText(part.input) }];
    case "tool-result": {
      const { id, result } = part;
      if (result.type !== "content") {
        return [{ type: "tool_result", id, text: asText(result.value), is_error: result.type === "error" }];
      }
      const text = result.value.flatMap((item) => (item.type === "text" ? [item.text] : [])).join("\n");
      const media = result.value.flatMap((item): Part[] =>
        item.type === "file" ? [{ type: "media", media_type: item.mime }] : [],
      );
      return [{ type: "tool_result", id, text, is_error: false }, ...media];
    }
    default:
      return [{ type: "opaque", kind: part.type }];
  }
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}
