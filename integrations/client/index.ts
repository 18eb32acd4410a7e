import { setTimeout as sleep } from "node:timers/promises";
import type {
  Answer,
  Compaction,
  CompactParams,
  Config,
  Conversation,
  Forecast,
  ModelRequest,
} from "./protocol.ts";
import { Server, within } from "./server.ts";

export type * from "./protocol.ts";

/** Makes one model call. What it throws counts as a failed attempt. */
export type Ask = (request: ModelRequest, signal: AbortSignal) => Promise<Answer>;

export interface ClientOptions {
  binary?: string;
  serverTimeoutMs?: number;
  modelTimeoutMs?: number;
}

/** Runs operations on the `smart-compaction` command. Every failure is thrown, and every wait is bounded. */
export class Client {
  readonly #binary: string;
  readonly #serverTimeoutMs: number;
  readonly #modelTimeoutMs: number;

  constructor(options: ClientOptions = {}) {
    this.#binary = options.binary ?? (process.env.SMART_COMPACTION_BIN || "smart-compaction");
    this.#serverTimeoutMs = options.serverTimeoutMs ?? 30_000;
    this.#modelTimeoutMs = options.modelTimeoutMs ?? 300_000;
  }

  forecast(config: Config, conversation: Conversation): Promise<Forecast> {
    return this.#run(async (server) => (await server.call("forecast", { config, conversation })).forecast);
  }

  trim(config: Config, checkpoint: string, recent: string): Promise<string> {
    return this.#run(async (server) => (await server.call("trim", { config, checkpoint, recent })).recent);
  }

  compact(params: CompactParams, ask: Ask, signal?: AbortSignal): Promise<Compaction> {
    return this.#run(async (server) => {
      let response = await server.call("compact", params, signal);
      while (response.request) {
        const { request } = response;
        await sleep(request.delay_ms, undefined, { signal });
        const answer = await within(this.#modelTimeoutMs, signal, (stop) =>
          ask(request, stop).catch(failure),
        );
        response = await server.call("answer", answer ?? { timeout: {} }, signal);
      }
      return response.compaction;
    });
  }

  async #run<T>(operation: (server: Server) => Promise<T | undefined>): Promise<T> {
    const server = new Server(this.#binary, this.#serverTimeoutMs);
    try {
      const result = await operation(server);
      if (result === undefined) throw new Error(`${this.#binary} gave a response of the wrong kind`);
      return result;
    } finally {
      server.stop();
    }
  }
}

/** The message of anything thrown. */
export function describe(error: unknown): string {
  const { message } = Object(error);
  return typeof message === "string" && message ? message : String(error);
}

function failure(error: unknown): Answer {
  const { status, retryAfterMs } = Object(error);
  return { error: { message: describe(error), status: whole(status), retry_after_ms: whole(retryAfterMs) } };
}

function whole(value: unknown): number | undefined {
  return typeof value === "number" && value >= 0 ? Math.ceil(value) : undefined;
}
