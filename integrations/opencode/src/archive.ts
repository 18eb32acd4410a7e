// OpenCode shows a plugin only the current round, so the earlier ones are kept in its storage for plugins.

import type { Plugin } from "@opencode/plugin";
import type { Message } from "../../client/index.ts";
import type { Stored } from "./messages.ts";

/** The messages between two compactions. It is stored under the id of the first of them. */
interface Round {
  /** The recall number of the first message. */
  first: number;
  /** When that message was stored. A fork keeps this, but not the id. */
  created?: number;
  messages: Message[];
}

export function archive(context: Plugin.Context, session: string) {
  const { storage } = context;
  const prefix = `archive/${session}/`;
  const rounds = async () => {
    const found = new Map<string, Round>();
    let after: string | undefined;
    do {
      const page = await storage.scan({ prefix, after });
      for (const { key, value } of page.entries)
        found.set(key.slice(prefix.length), JSON.parse(String(value)));
      after = page.next;
    } while (after);
    return [...found].sort(([, a], [, b]) => a.first - b.first);
  };
  const forget = async (from = 0) => {
    for (const [id, { first }] of await rounds()) if (first >= from) await storage.remove(prefix + id);
  };
  /** A fork starts with a copy of its parent's rounds. */
  const withInherited = async (): Promise<[string, Round][]> => {
    const own = await rounds();
    const fork =
      own.length === 0 && (await context.session.get({ sessionID: session }).catch(() => {}))?.fork;
    if (!fork) return own;
    const inherited = await archive(context, fork.sessionID).withInherited();
    for (const [id, round] of inherited) await storage.set(prefix + id, JSON.stringify(round));
    return inherited;
  };
  return {
    forget,
    withInherited,
    /** The messages before the round that opens with `start`. After an undo, that round is in the archive too. */
    async before(start?: Stored): Promise<Message[]> {
      const all = await withInherited();
      const own = all.findIndex(([id, { created }]) => id === start?.id || created === start?.time.created);
      return all.slice(0, own < 0 ? undefined : own).flatMap(([, { messages }]) => messages);
    },
    /** Also drops the rounds that an undo has abandoned. */
    async keep(start: Stored | undefined, first: number, messages: Message[]): Promise<void> {
      await forget(first);
      await storage.set(
        prefix + start?.id,
        JSON.stringify({ first, created: start?.time.created, messages }),
      );
    },
  };
}
