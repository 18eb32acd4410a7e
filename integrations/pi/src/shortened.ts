// Pi sends its kept turns whole. One that is too large for the window is shortened in each request, and stays
// whole in the session.

import { createHash } from "node:crypto";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Message } from "../../client/index.ts";
import { type PiMessage, textOf } from "./messages.ts";

/** By the digest of a text, what to send in its place. It is stored with the compaction. */
export type Shortened = Record<string, string>;

export function shortenedBy(whole: Message[], kept: Message[]): Shortened {
  const texts = (messages: Message[]) =>
    messages.flatMap(({ parts }) => parts.map((part) => ("text" in part ? part.text : "")));
  const short = texts(kept);
  return Object.fromEntries(
    texts(whole).flatMap((text, index) =>
      text === short[index] ? [] : [[digest(text), short[index] ?? text]],
    ),
  );
}

/** Undefined where the compaction in force shortens nothing. */
export function shortener(context: ExtensionContext): ((message: PiMessage) => PiMessage) | undefined {
  const compaction = context.sessionManager.getBranch().findLast((entry) => entry.type === "compaction");
  const shortened: Shortened = Object(compaction?.details).shortened ?? {};
  if (Object.keys(shortened).length === 0) return undefined;
  const short = (text: string) => shortened[digest(text)] ?? text;
  const inBlock = <Block extends { type: string }>(block: Block): Block =>
    "text" in block && typeof block.text === "string" ? { ...block, text: short(block.text) } : block;
  return (message) => {
    if (message.role === "assistant") return { ...message, content: message.content.map(inBlock) };
    if (message.role === "user") {
      const { content } = message;
      return { ...message, content: typeof content === "string" ? short(content) : content.map(inBlock) };
    }
    if (message.role !== "toolResult") return message;
    const text = shortened[digest(textOf(message.content))];
    const media = message.content.filter(({ type }) => type !== "text");
    return text === undefined ? message : { ...message, content: [{ type: "text", text }, ...media] };
  };
}

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
