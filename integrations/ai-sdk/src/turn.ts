import { type Ask, describe, type Prepared, type PrepareParams, Session } from "../../client/index.ts";
import { type Conversations, type Filed, lineage } from "./conversations.ts";
import { failure, type ModelUsage, usage } from "./model.ts";
import { Body, type Call } from "./prompt.ts";

export type Event = Prepared["events"][number];

/** What all the calls of one model share. */
export interface Setup {
  conversations: Conversations;
  params: Pick<PrepareParams, "config" | "other_conversation_model">;
  modelId: string;
  ask: (call: Call) => Ask;
  onEvent: ((event: Event) => void) | undefined;
}

/** One model call of a conversation. No other call has its session until it has ended. */
export class Turn {
  /** What to send. */
  call: Call;
  readonly warnings: { type: "other"; message: string }[] = [];
  readonly #setup: Setup;
  readonly #body: Body;
  readonly #params: PrepareParams;
  readonly #ask: Ask;
  readonly #filed: Filed = { stays: false };
  #session = new Session();
  #key = "";
  #outdated: string | undefined;
  #hasEnded = false;

  private constructor(setup: Setup, call: Call) {
    this.call = call;
    this.#setup = setup;
    this.#body = new Body(call, setup.modelId);
    this.#params = { ...setup.params, body: this.#body.json };
    this.#ask = setup.ask(call);
  }

  static async begin(setup: Setup, call: Call): Promise<Turn> {
    const turn = new Turn(setup, call);
    const keys = lineage(call.prompt);
    const [key, before = { stays: false }] = (await setup.conversations.find(keys)) ?? [];
    const { live } = before;
    before.live = undefined;
    await before.collecting;
    if (live) turn.#session = live;
    turn.#session.state = before.state;
    turn.#key = keys.at(-1) ?? "";
    turn.#filed.stays = before.stays && key === turn.#key;
    turn.#outdated = before.stays || key === turn.#key ? undefined : key;
    const idle_ms = before.repliedAt && Math.max(0, Date.now() - before.repliedAt);
    await turn.#prepare({ usage: before.usage, idle_ms });
    return turn;
  }

  /** True means that the request was too long, and `call` is now a smaller one. */
  async refused(error: unknown): Promise<boolean> {
    if (this.call.abortSignal?.aborted || Object(error).isRetryable) return false;
    try {
      await this.#prepare({ refused: failure(error) });
      return true;
    } catch {
      this.call.abortSignal?.throwIfAborted();
      return false;
    }
  }

  /** Files the session. Without `reported`, the call has failed, and the request before it stays filed too. */
  async end(reported?: ModelUsage): Promise<void> {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    const [{ conversations }, filed] = [this.#setup, this.#filed];
    Object.assign(filed, {
      state: this.#session.state,
      usage: reported && usage(reported),
      repliedAt: reported && Date.now(),
      live: this.#session,
    });
    conversations.remember(this.#key, filed);
    if (reported || filed.stays) await conversations.save(this.#key, filed);
    if (reported && this.#outdated) await conversations.forget(this.#outdated);
    this.#collect().catch((error) => this.#tell([{ type: "failed", message: describe(error) }]));
  }

  async #prepare(news: Pick<PrepareParams, "usage" | "refused" | "idle_ms">): Promise<void> {
    let prepared = await this.#session.step("prepare", { ...this.#params, ...news }, this.#ask);
    this.#tell(prepared.events);
    if (prepared.wait) {
      prepared = await this.#session.prepare(this.#params, this.#ask, this.call.abortSignal);
      this.#tell(prepared.events.filter(({ type }) => type !== "waiting"));
    }
    this.call = { ...this.call, prompt: this.#body.prompt(prepared.history ?? []) };
  }

  /** Takes in a summary that ends between two requests, which also ends the process that held it. */
  async #collect(): Promise<void> {
    const filed = this.#filed;
    for (let job = filed.live?.job; job; job = filed.live?.job) {
      await job.catch(() => {});
      if (!filed.live) return;
      const step = filed.live.step("end_turn", { ...this.#params, usage: filed.usage }, this.#ask);
      const saved = step.then(({ session, events }) => {
        Object.assign(filed, { state: session, usage: undefined });
        this.#tell(events);
        return this.#setup.conversations.save(this.#key, filed);
      });
      filed.collecting = saved.catch(() => {});
      await saved;
    }
  }

  #tell(events: Event[]): void {
    for (const event of events) {
      if (event.type === "compacted") this.#filed.stays = true;
      if (event.type === "failed")
        this.warnings.push({ type: "other", message: `smart-compaction: ${event.message}` });
      try {
        this.#setup.onEvent?.(event);
      } catch (error) {
        process.emitWarning(`smart-compaction: onEvent failed: ${describe(error)}`);
      }
    }
  }
}
