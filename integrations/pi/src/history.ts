import {
  type ExtensionAPI,
  type ExtensionContext,
  sessionEntryToContextMessages,
} from "@earendil-works/pi-coding-agent";
import type { Conversation, Message } from "../../client/index.ts";
import { toMessages } from "./messages.ts";
import { shortener } from "./shortened.ts";

/** What Pi would send now, with recall's numbers and the messages that earlier rounds replaced. */
export interface Current {
  conversation: Conversation;
  /** For each message, the entry that it comes from. */
  entries: string[];
}

/** Every message of the branch. Its place is its recall number, which no compaction changes. */
export function whole(context: ExtensionContext): { messages: Message[]; numbers: Map<string, number> } {
  const messages: Message[] = [];
  const numbers = new Map<string, number>();
  for (const entry of context.sessionManager.getBranch()) {
    numbers.set(entry.id, messages.length);
    messages.push(...sessionEntryToContextMessages(entry).flatMap(toMessages));
  }
  return { messages, numbers };
}

export function current(pi: ExtensionAPI, context: ExtensionContext, { shortened = true } = {}): Current {
  const shorten = shortened ? shortener(context) : undefined;
  const pairs = context.sessionManager
    .buildSessionProjection()
    .entries.flatMap(({ sourceEntry, messages }) =>
      (shorten ? messages.map(shorten) : messages)
        .flatMap(toMessages)
        .map((message) => ({ id: sourceEntry.id, message })),
    );
  const active = pi.getActiveTools();
  const tools = pi
    .getAllTools()
    .filter(({ name }) => active.includes(name))
    .map(({ name, description, parameters }) => ({ name, description, parameters }));
  const model = context.model && `${context.model.provider}/${context.model.id}`;
  const all = whole(context);
  const numbers = pairs.map(({ id }) => all.numbers.get(id) ?? 0);
  const earlier = all.messages.slice(
    0,
    numbers.reduce((a, b) => Math.min(a, b), all.messages.length),
  );
  const messages = pairs.map(({ message }) => message);
  return {
    conversation: { system: context.getSystemPrompt(), tools, model, messages, numbers, earlier },
    entries: pairs.map(({ id }) => id),
  };
}
