import type { Plugin } from "@opencode/plugin";
import type { Message } from "../../client/index.ts";

/** The messages between two compactions. `first` is the recall number of the first of them. */
interface Round {
  first: number;
  messages: Message[];
}

/** OpenCode shows a plugin only the current round, so the earlier ones are kept in its storage for plugins. */
export class Archive {
  readonly #storage: Plugin.Context["storage"];

  constructor(context: Plugin.Context) {
    this.#storage = context.storage;
  }

  /** A round is named by its first stored message. After an undo it can be the current one again. */
  async before(session: string, round: string): Promise<Message[]> {
    const rounds = await this.#rounds(session);
    const end = rounds.get(key(session, round))?.first ?? Number.POSITIVE_INFINITY;
    const earlier = [...rounds.values()].filter(({ first }) => first < end);
    return earlier.sort((a, b) => a.first - b.first).flatMap(({ messages }) => messages);
  }

  /** Also drops the rounds that an undo has abandoned. */
  async keep(session: string, name: string, round: Round): Promise<void> {
    await this.forget(session, round.first);
    await this.#storage.set(key(session, name), JSON.stringify(round));
  }

  async forget(session: string, from = 0): Promise<void> {
    for (const [name, { first }] of await this.#rounds(session)) {
      if (first >= from) await this.#storage.remove(name);
    }
  }

  async #rounds(session: string): Promise<Map<string, Round>> {
    const rounds = new Map<string, Round>();
    let after: string | undefined;
    do {
      const page = await this.#storage.scan({ prefix: key(session, ""), after });
      for (const entry of page.entries) rounds.set(entry.key, JSON.parse(String(entry.value)));
      after = page.next;
    } while (after);
    return rounds;
  }
}

function key(session: string, round: string): string {
  return `archive/${session}/${round}`;
}
