import type {
  CompactionResult,
  ExtensionAPI,
  ExtensionContext,
  SessionBeforeCompactEvent,
} from "@earendil-works/pi-coding-agent";
import { account, Client, type Compaction, type Config, readOptions } from "../../client/index.ts";
import { type Current, current, numbered } from "./history.ts";
import type { PiReply } from "./messages.ts";
import { asker, total } from "./model.ts";
import { type Shortened, shortenedBy } from "./shortened.ts";

/** How long before the threshold a summary is started: this share of it, up to this many tokens. */
const LEAD_SHARE = 0.2;
const MAX_LEAD_TOKENS = 24_000;
const PI_RESERVE_TOKENS = 16_384;

type Result = CompactionResult<{ smartCompaction: Compaction["report"]; shortened: Shortened }>;

/** A summary that is being written while the conversation goes on. */
interface Ahead {
  /** The entries of the history that it was started on. */
  entries: string[];
  result: Promise<Result | undefined>;
  stop: AbortController;
}

export class Compactions {
  readonly #client = new Client();
  readonly #pi: ExtensionAPI;
  #ahead: Ahead | undefined;
  /** Whether the last turn ended over the threshold. */
  #wasDue = false;

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
  }

  /** Throws on a bad option. */
  options(): Config {
    return readOptions(Object(this.#pi.getSettings()).smartCompaction ?? {});
  }

  /** Starts a summary near the threshold, and at the threshold returns the compaction to store. */
  async afterTurn(context: ExtensionContext): Promise<Result | undefined> {
    const { enabled = true, reserveTokens = PI_RESERVE_TOKENS } = this.#pi.getSettings().compaction ?? {};
    const config = this.#config(context);
    if (!enabled || config.mode === "off" || !config.window) return undefined;
    const now = current(this.#pi, context, { shortened: true });
    const { due, expected, threshold } = await this.#client.forecast(config, now.conversation);
    const lastStep = now.conversation.messages.findLastIndex(({ role }) => role === "assistant");
    const keptEntry = now.entries[lastStep];
    // Acting only as the threshold is crossed keeps a compaction that fails, or frees too little, from looping.
    const wasDue = this.#wasDue;
    this.#wasDue = due;
    if (wasDue || keptEntry === undefined || lastStep < 2) return undefined;
    if (due) {
      const result =
        (await this.#takeAhead(context, context.signal)) ??
        (await this.#compact(context, keptEntry, context.signal));
      this.#wasDue = result.details === undefined || result.details.smartCompaction.tokens_after >= threshold;
      return announce(result, context);
    }
    const first = Math.min(threshold, config.window - reserveTokens);
    if (!this.#isAheadOf(now) && expected >= first - Math.min(first * LEAD_SHARE, MAX_LEAD_TOKENS)) {
      this.cancel();
      const stop = new AbortController();
      // If it fails, the compaction is made again when it is due, and says why.
      const result = this.#compact(context, keptEntry, stop.signal).catch(() => undefined);
      this.#ahead = { entries: now.entries, result, stop };
    }
    return undefined;
  }

  /** Pi has decided to compact. */
  async onRequest(event: SessionBeforeCompactEvent, context: ExtensionContext): Promise<Result> {
    const { preparation, customInstructions, signal } = event;
    const ready = event.reason === "threshold" ? await this.#takeAhead(context, signal) : undefined;
    this.cancel();
    const result =
      ready ?? (await this.#compact(context, preparation.firstKeptEntryId, signal, customInstructions));
    return announce({ ...result, tokensBefore: preparation.tokensBefore }, context);
  }

  cancel(): void {
    this.#ahead?.stop.abort();
    this.#ahead = undefined;
  }

  #isAheadOf({ entries }: Current): boolean {
    return this.#ahead?.entries.every((id, index) => entries[index] === id) ?? false;
  }

  /** The summary from the background, if the history has only grown since, and fits after it. */
  async #takeAhead(context: ExtensionContext, signal: AbortSignal | undefined): Promise<Result | undefined> {
    const now = current(this.#pi, context, { shortened: true });
    const cancel = () => this.cancel();
    signal?.addEventListener("abort", cancel);
    const result = this.#isAheadOf(now) ? await this.#ahead?.result : undefined;
    signal?.removeEventListener("abort", cancel);
    this.cancel();
    if (!result?.details) return undefined;
    const report = result.details.smartCompaction;
    const { expected, threshold } = await this.#client.forecast(this.#config(context), now.conversation);
    const tokens_after = report.tokens_after + Math.max(0, expected - report.tokens_before);
    if (tokens_after > threshold * (1 - LEAD_SHARE)) return undefined;
    const smartCompaction = { ...report, tokens_before: expected, tokens_after };
    return { ...result, details: { ...result.details, smartCompaction } };
  }

  async #compact(
    context: ExtensionContext,
    firstKeptEntryId: string,
    signal: AbortSignal | undefined,
    focus?: string,
  ): Promise<Result> {
    const { model } = context;
    if (!model) throw new Error("no model is selected");
    const now = current(this.#pi, context);
    const { entries } = context.sessionManager.buildSessionProjection();
    const cut = entries.findIndex(({ sourceEntry }) => sourceEntry.id === firstKeptEntryId);
    const older = new Set(
      (cut < 0 ? entries : entries.slice(0, cut)).map(({ sourceEntry }) => sourceEntry.id),
    );
    const spent: PiReply["usage"][] = [];
    const compaction = await this.#client.compact(
      {
        config: this.#config(context),
        conversation: numbered(now, context),
        first_kept: now.entries.filter((id) => older.has(id)).length,
        takes_edits: true,
        repo: context.cwd,
        focus,
      },
      asker(context, model, spent),
      signal,
    );
    return {
      summary: compaction.checkpoint,
      firstKeptEntryId,
      tokensBefore: compaction.report.tokens_before,
      usage: total(spent),
      details: {
        smartCompaction: compaction.report,
        shortened: shortenedBy(compaction, now.conversation.messages),
      },
    };
  }

  #config(context: ExtensionContext): Config {
    // Pi sends its kept turns whole, so the checkpoint need not cover them.
    return { ...this.options(), window: context.model?.contextWindow, max_recent_tokens: 0 };
  }
}

function announce(result: Result, context: ExtensionContext): Result {
  if (!result.details) return result;
  const { size, warnings } = account(result.details.smartCompaction);
  context.ui.setStatus("smart-compaction", size);
  context.ui.notify([size, ...warnings].join("; "), warnings.length > 0 ? "warning" : "info");
  return result;
}
