import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { type Response, VERSION } from "./protocol.ts";

/** One `smart-compaction serve` process, for one operation: nothing is left to restart after a crash. */
export class Server {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #timeoutMs: number;
  readonly #ended: Promise<Error>;
  #onLine: (line: string) => void = () => {};

  constructor(binary: string, timeoutMs: number) {
    const child = spawn(binary, ["serve"], { windowsHide: true });
    this.#child = child;
    this.#timeoutMs = timeoutMs;

    // Not node:readline, which also ends a line at U+2028 and U+2029; JSON leaves those unescaped.
    let pending = "";
    child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      const [first = "", ...rest] = chunk.split("\n");
      pending += first;
      for (const next of rest) {
        this.#onLine(pending);
        pending = next;
      }
    });
    let stderr = "";
    child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
      stderr = (stderr + chunk).slice(-1000);
    });
    // A broken pipe means that the process has ended, which is reported below.
    child.stdin.on("error", () => {});
    this.#ended = new Promise((resolve) => {
      child.on("error", (error) => resolve(new Error(`cannot run ${binary}: ${error.message}`)));
      child.on("close", (code, signal) =>
        resolve(new Error(`${binary} ended (${signal ?? code}) ${stderr}`.trim())),
      );
    });
  }

  /** Sends one line and returns its response. Throws on an error response, a crash, a hang or an abort. */
  async call(op: string, params: unknown, signal?: AbortSignal): Promise<Response> {
    const line = await within(this.#timeoutMs, signal, () => {
      const answered = new Promise<string>((resolve) => {
        this.#onLine = resolve;
      });
      this.#child.stdin.write(`${JSON.stringify({ v: VERSION, id: 1, op, params }, wellFormed)}\n`);
      return Promise.race([answered, this.#ended]);
    });
    if (line === undefined) throw new Error(`no response to ${op} within ${this.#timeoutMs} ms`);
    if (line instanceof Error) throw line;
    const response: Response = JSON.parse(line);
    if (response.error) throw new Error(response.error.message);
    return response;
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

// Hosts cut tool output by UTF-16 unit, and half a surrogate pair is not valid in the server's JSON.
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}
