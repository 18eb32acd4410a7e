// A model call does not say whose it is. So a session is filed under a fingerprint of the request that it last
// served, and the next request finds it among its own beginnings.

import { createHash } from "node:crypto";
import type { Session, Usage } from "../../client/index.ts";
import type { Call } from "./prompt.ts";

const MAX_SESSIONS_IN_MEMORY = 1024;

/** A `Map` will do, or a key-value database. */
export interface Store {
  get(key: string): string | null | undefined | PromiseLike<string | null | undefined>;
  set(key: string, value: string): unknown;
  delete(key: string): unknown;
}

export interface Filed {
  state?: unknown;
  /** Of the reply to the request, until the session has been told. */
  usage?: Usage;
  /** When that reply came. After a pause that outlasts the provider's cache, a compaction costs least. */
  repliedAt?: number;
  /** A request that put a compaction in force stays filed, for an undo or a fork to start from. */
  stays: boolean;
  /** The session that writes a summary, until the next request takes it. */
  live?: Session;
  /** While that summary is being taken into `state`. */
  collecting?: Promise<void>;
}

export class Conversations {
  readonly #memory = new Map<string, Filed>();
  readonly #store: Store | undefined;

  constructor(store: Store | undefined) {
    this.#store = store;
  }

  async find(lineage: string[]): Promise<[string, Filed] | undefined> {
    for (const key of lineage.toReversed()) {
      const known = this.#memory.get(key);
      if (known) return [key, known];
      const stored = await this.#store?.get(key);
      if (stored) return [key, JSON.parse(stored)];
    }
    return undefined;
  }

  remember(key: string, filed: Filed): void {
    this.#memory.delete(key);
    this.#memory.set(key, filed);
    const [oldest = ""] = this.#memory.keys();
    if (this.#memory.size > MAX_SESSIONS_IN_MEMORY) this.#memory.delete(oldest);
  }

  async save(key: string, { state, usage, repliedAt, stays }: Filed): Promise<void> {
    await this.#store?.set(key, JSON.stringify({ state, usage, repliedAt, stays }));
  }

  async forget(key: string): Promise<void> {
    this.#memory.delete(key);
    await this.#store?.delete(key);
  }
}

/**
 * A key for each request that led to this one, and last for this one. Results and reminders are left out, since
 * hosts rewrite them.
 */
export function lineage(prompt: Call["prompt"]): string[] {
  const hash = createHash("sha256");
  const key = () => `smart-compaction:${hash.copy().digest("hex").slice(0, 32)}`;
  const keys: string[] = [];
  for (const message of prompt) {
    if (message.role === "system") continue;
    if (message.role === "assistant") keys.push(key());
    for (const part of message.content) {
      const text = part.type === "text" ? part.text : part.type === "tool-call" ? part.toolCallId : undefined;
      if (text && !text.startsWith("<system-reminder>")) hash.update(`${text.length}:${text}`);
    }
  }
  return [...keys, key()];
}
