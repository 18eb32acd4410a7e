import { setTimeout as sleep } from "node:timers/promises";
import { findBinary } from "./binary.ts";
import type {
  Answer,
  Compaction,
  CompactParams,
  Config,
  Conversation,
  Forecast,
  Message,
  ModelRequest,
  ToolDefinition,
} from "./protocol.ts";
import { Server, within } from "./server.ts";

export { readOptions } from "./options.ts";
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
    this.#binary = options.binary ?? findBinary();
    this.#serverTimeoutMs = options.serverTimeoutMs ?? 30_000;
    this.#modelTimeoutMs = options.modelTimeoutMs ?? 300_000;
  }

  /** The recall tool. Asking for it also shows that the command runs, and is new enough. */
  async start(): Promise<ToolDefinition> {
    try {
      return await this.#run(async (server) => (await server.call("recall_tool", {})).recall_tool);
    } catch (error) {
      const isOld = describe(error).includes("`op` must be");
      const cause = isOld ? `${this.#binary} is older than this plugin` : describe(error);
      throw new Error(
        `${cause}. Install the plugin again, or set SMART_COMPACTION_BIN to a current command.`,
      );
    }
  }

  recall(messages: Message[], call: unknown): Promise<string> {
    const { query, message, page } = Object(call);
    const params = { conversation: { messages }, query, message, page };
    return this.#run(async (server) => (await server.call("recall", params)).recall);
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

/** What to tell the user after a compaction. */
export function account({ method, tokens_before, tokens_after, warnings }: Compaction["report"]) {
  const [before, after] = [tokens_before, tokens_after].map((tokens) => tokens.toLocaleString("en"));
  const fallback = method === "extract" ? ["no model wrote a summary, so it was made from the history"] : [];
  return { size: `smart-compaction: ${before} -> ${after} tokens`, warnings: [...fallback, ...warnings] };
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
