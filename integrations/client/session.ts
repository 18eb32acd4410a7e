import { setTimeout as sleep } from "node:timers/promises";
import { findBinary } from "./binary.ts";
import type {
  Answer,
  Conversation,
  Message,
  ModelRequest,
  Prepared,
  PrepareParams,
  Report,
} from "./protocol.ts";
import { describe, Server, within } from "./server.ts";

/** Makes one model call. What it throws counts as a failed attempt. */
export type Ask = (request: ModelRequest, signal: AbortSignal) => Promise<Answer>;

export interface SessionOptions {
  binary?: string;
  serverTimeoutMs?: number;
  modelTimeoutMs?: number;
}

/** A compaction, for a host that stores it in its own history. */
export interface Compacted {
  checkpoint: string;
  report: Report;
  firstKept: number;
  /** The messages from `firstKept` on, some with shortened texts. */
  kept: Message[];
}

/** The library's session. Its summaries run in the background, and a process lives only for as long as one is open. */
export class Session {
  /** What to store, where the session is to outlive this object. */
  state: unknown;
  readonly #options: SessionOptions;
  #server: Server | undefined;
  #stop = new AbortController();
  #job: Promise<void> | undefined;
  #calls = 0;

  constructor(options: SessionOptions = {}) {
    this.#options = options;
  }

  /** Settles when the summary that the process holds is written. The next step takes it into `state`. */
  get job(): Promise<void> | undefined {
    return this.#server && this.#job;
  }

  /** Calls `op` once, and starts the summary that it hands out. Never waits for a model. */
  async step(op: "prepare" | "end_turn", params: PrepareParams, ask: Ask): Promise<Prepared> {
    this.#server ??= new Server(this.#options.binary ?? findBinary(), this.#options.serverTimeoutMs);
    const [server, id] = [this.#server, ++this.#calls];
    try {
      const prepared = await server.expect("prepared", op, { ...params, session: this.state }, id);
      this.state = prepared.session;
      if (prepared.request) {
        this.#stop.abort();
        this.#stop = new AbortController();
        this.#job = this.#run(server, id, prepared.request, ask, this.#stop.signal);
        // A fault is met again by whoever waits for the job, or by the next step.
        this.#job.catch(() => {});
      } else if (prepared.job === null) {
        this.close();
      }
      return prepared;
    } catch (error) {
      this.close();
      if (Object(error).cause !== "other_conversation") throw error;
      // The host has replaced its history, for example with a compaction of its own.
      this.state = undefined;
      return this.step(op, params, ask);
    }
  }

  /** Prepares a request, and waits for the summary where it must. An abort ends the summary. */
  async prepare(params: PrepareParams, ask: Ask, signal?: AbortSignal): Promise<Prepared> {
    const before = this.state;
    const close = () => this.close();
    signal?.throwIfAborted();
    signal?.addEventListener("abort", close);
    try {
      let prepared = await this.step("prepare", params, ask);
      const again = { ...params, compact: undefined, usage: undefined, refused: undefined };
      const events = prepared.events;
      while (prepared.wait) {
        await this.#job;
        prepared = await this.step("prepare", again, ask);
        events.push(...prepared.events);
      }
      return { ...prepared, events };
    } catch (error) {
      // A request to compact must not outlive the call that made it.
      this.state = before;
      this.close();
      throw error;
    } finally {
      signal?.removeEventListener("abort", close);
    }
  }

  /** The compaction that `prepared` put in force. The host stores it, so the session starts anew. */
  take({ edits = [], events }: Prepared, messages: Message[]): Compacted | undefined {
    const report = events.findLast(({ report }) => report)?.report;
    const checkpoint = edits.find((edit) => edit.op === "insert")?.text;
    if (!report || checkpoint === undefined) return undefined;
    this.state = undefined;
    this.close();
    const edited = structuredClone(messages);
    let firstKept = 0;
    for (const edit of edits) {
      if (edit.op === "remove") firstKept = Math.max(firstKept, edit.range.end);
      if (edit.op === "set_text")
        Object.assign(edited[edit.message]?.parts[edit.part] ?? {}, { text: edit.text });
    }
    return { checkpoint, report, firstKept, kept: edited.slice(firstKept) };
  }

  /** Compacts now, with the summary from the background if there is one. Throws if nothing comes of it. */
  async compact(
    params: PrepareParams & { conversation: Conversation },
    ask: Ask,
    signal?: AbortSignal,
  ): Promise<Compacted> {
    const prepared = await this.prepare({ compact: {}, ...params }, ask, signal);
    const compacted = this.take(prepared, params.conversation.messages);
    if (compacted) return compacted;
    throw new Error(
      prepared.events.findLast(({ type }) => type === "failed")?.message ?? "nothing to compact",
    );
  }

  /** Ends the model call and the process. The session can go on afterwards. */
  close(): void {
    this.#stop.abort();
    this.#server?.stop();
    this.#server = undefined;
  }

  async #run(server: Server, id: number, first: ModelRequest, ask: Ask, signal: AbortSignal): Promise<void> {
    for (let next: ModelRequest | undefined = first; next; ) {
      const request: ModelRequest = next;
      await sleep(request.delay_ms, undefined, { signal });
      const answer = await within(this.#options.modelTimeoutMs ?? 600_000, signal, (stop) =>
        ask(request, stop).catch(failure),
      );
      next = (await server.call("answer", answer ?? { timeout: {} }, id)).request;
    }
  }
}

function failure(error: unknown): Answer {
  const { status, retryAfterMs } = Object(error);
  return { error: { message: describe(error), status: whole(status), retry_after_ms: whole(retryAfterMs) } };
}

function whole(value: unknown): number | undefined {
  return typeof value === "number" && value >= 0 ? Math.ceil(value) : undefined;
}
