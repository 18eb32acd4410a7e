import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { type Response, VERSION } from "./protocol.ts";

/** One `smart-compaction serve` process. It answers its calls in order. */
export class Server {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #timeoutMs: number;
  readonly #ended: Promise<Error>;
  readonly #awaiting: ((line: string) => void)[] = [];

  constructor(binary: string, timeoutMs = 30_000) {
    const child = spawn(binary, ["serve"], { windowsHide: true });
    this.#child = child;
    this.#timeoutMs = timeoutMs;

    // Not node:readline, which also ends a line at U+2028 and U+2029; JSON leaves those unescaped.
    let pending = "";
    child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      const [first = "", ...rest] = chunk.split("\n");
      pending += first;
      for (const next of rest) {
        this.#awaiting.shift()?.(pending);
        pending = next;
      }
    });
    let stderr = "";
    child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
      stderr = (stderr + chunk).slice(-1000);
    });
    // An idle server must not keep the program alive. A call's own timer does, until it is answered.
    for (const handle of [child, child.stdin, child.stdout, child.stderr]) Object(handle).unref?.();
    // A broken pipe means that the process has ended, which is reported below.
    child.stdin.on("error", () => {});
    this.#ended = new Promise((resolve) => {
      child.on("error", (error) => resolve(new Error(`cannot run ${binary}: ${error.message}`)));
      child.on("close", (code, signal) =>
        resolve(new Error(`${binary} ended (${signal ?? code}) ${stderr}`.trim())),
      );
    });
  }

  /** Sends one line and returns its response. Throws on an error response, a crash or a hang. */
  async call(op: string, params: unknown, id = 0): Promise<Response> {
    const line = await within(this.#timeoutMs, undefined, () => {
      const answered = new Promise<string>((resolve) => this.#awaiting.push(resolve));
      this.#child.stdin.write(`${JSON.stringify({ v: VERSION, id, op, params }, wellFormed)}\n`);
      return Promise.race([answered, this.#ended]);
    });
    if (line === undefined) throw new Error(`no response to ${op} within ${this.#timeoutMs} ms`);
    if (line instanceof Error) throw line;
    const response: Response = JSON.parse(line);
    if (response.error) throw new Error(response.error.message, { cause: response.error.code });
    return response;
  }

  /** As `call`, for an operation whose response has this key. */
  async expect<Key extends keyof Response>(key: Key, op: string, params: unknown, id = 0) {
    const value = (await this.call(op, params, id))[key];
    if (value === undefined) throw new Error(`the command gave ${op} a response of the wrong kind`);
    return value as NonNullable<Response[Key]>;
  }

  stop(): void {
    this.#child.kill("SIGKILL");
  }
}

/** The result of `work`, or undefined after `ms`, even if `work` ignores its signal. Throws on an abort. */
export async function within<T>(
  ms: number,
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T | undefined> {
  signal?.throwIfAborted();
  const stop = new AbortController();
  const abort = () => stop.abort();
  const stopped = new Promise<undefined>((resolve) =>
    stop.signal.addEventListener("abort", () => resolve(undefined)),
  );
  const timer = setTimeout(abort, ms);
  signal?.addEventListener("abort", abort);
  try {
    const result = await Promise.race([stopped, work(stop.signal)]);
    signal?.throwIfAborted();
    return result;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}

/** The message of anything thrown. */
export function describe(error: unknown): string {
  const { message } = Object(error);
  return typeof message === "string" && message ? message : String(error);
}

// Hosts cut tool output by UTF-16 unit, and half a surrogate pair is not valid in the server's JSON.
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}
