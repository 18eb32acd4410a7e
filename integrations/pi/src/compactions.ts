import {
  type CompactionResult,
  type ExtensionAPI,
  type ExtensionContext,
  type SessionBeforeCompactEvent,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { account, type Compacted, readOptions, Session } from "../../client/index.ts";
import { current } from "./history.ts";
import { asker } from "./model.ts";
import { shortenedBy } from "./shortened.ts";

/** Runs the library's session over Pi's history, and turns its compactions into Pi's. */
export class Compactions {
  readonly session = new Session();
  readonly #pi: ExtensionAPI;

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
  }

  /** Throws on a bad option. */
  options() {
    return readOptions(Object(this.#pi.getSettings()).smartCompaction ?? {});
  }

  /** The compaction to store, if one is due. Only a request that would not fit waits for a summary. */
  async afterTurn(context: ExtensionContext, isFinal: boolean): Promise<CompactionResult | undefined> {
    const { params, ask, entries, enabled } = this.#now(context);
    if (!enabled || params.config.mode === "off" || !params.config.window) return undefined;
    const prepared = await (isFinal
      ? this.session.step("prepare", params, ask)
      : this.session.prepare(params, ask, context.signal));
    const compacted = this.session.take(prepared, params.conversation.messages);
    return compacted && this.#result(compacted, entries, context);
  }

  /** Pi has decided to compact. */
  async onRequest(event: SessionBeforeCompactEvent, context: ExtensionContext): Promise<CompactionResult> {
    const { params, ask, entries } = this.#now(context);
    const compact = { focus: event.customInstructions || undefined };
    return this.#result(
      await this.session.compact({ ...params, compact }, ask, event.signal),
      entries,
      context,
    );
  }

  #now(context: ExtensionContext) {
    const settings = SettingsManager.inMemory(this.#pi.getSettings());
    const { enabled, reserveTokens, keepRecentTokens } = settings.getCompactionSettings(context.model);
    const { conversation, entries } = current(this.#pi, context);
    const config = {
      ...this.options(),
      agent: "pi",
      window: context.model?.contextWindow,
      // So a summary is ready by the time that Pi's own trigger asks for one.
      max_output_tokens: reserveTokens,
      keep_tokens: Math.max(1, keepRecentTokens),
      recent_turns: "messages" as const,
    };
    const params = { config, conversation, repo: context.cwd };
    return { params, entries, enabled, ask: asker(this.#pi, context, settings) };
  }

  #result(compacted: Compacted, entries: string[], context: ExtensionContext): CompactionResult {
    const { checkpoint, report, firstKept, kept } = compacted;
    const { size, warnings } = account(report);
    context.ui.setStatus("smart-compaction", size);
    warn(context, warnings.length > 0 ? `smart-compaction: ${warnings.join("; ")}` : undefined);
    const whole = current(this.#pi, context, { shortened: false }).conversation.messages.slice(firstKept);
    return {
      summary: checkpoint,
      // Pi keeps nothing when the id is of no entry.
      firstKeptEntryId: entries[firstKept] ?? "",
      tokensBefore: report.tokens_before,
      details: { smartCompaction: report, shortened: shortenedBy(whole, kept) },
    };
  }
}

/** Pi draws over a notification when it compacts, so a warning also stays above the editor until the next compaction. */
export function warn(context: ExtensionContext, text: string | undefined): void {
  context.ui.setWidget("smart-compaction", text ? [text] : undefined);
  if (text) context.hasUI ? context.ui.notify(text, "warning") : console.error(text);
}
