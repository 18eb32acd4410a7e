import type { Plugin } from "@opencode/plugin";
import type {
  SessionCompaction,
  SessionContext,
  SessionRequestMessage,
} from "@opencode/plugin/promise/session";
import { type Ask, account, Client, type Config, type Message } from "../../client/index.ts";
import { Archive } from "./archive.ts";
import { type ModelRef, modelName, type Stored, toConversation } from "./messages.ts";
import type { Running } from "./running.ts";

/** How many sessions can be between a request and its recall call at once. */
const MAX_OPEN_SESSIONS = 64;

/** What the plugin does before each request and at each compaction. */
export class Hooks {
  readonly #client = new Client();
  readonly #context: Plugin.Context;
  readonly #options: Config;
  readonly #running: Running;
  /** Sessions whose last request was over the threshold. */
  readonly #due = new Set<string>();
  readonly #archive: Archive;
  /** By session, oldest first: its round and the messages of its last request. */
  readonly #current = new Map<string, { round: string; messages: Message[] }>();

  constructor(context: Plugin.Context, options: Config, running: Running) {
    this.#context = context;
    this.#options = options;
    this.#running = running;
    this.#archive = new Archive(context);
  }

  async recall(sessionID: string, call: unknown): Promise<string> {
    const { round = "", messages = [] } = this.#current.get(sessionID) ?? {};
    return this.#client.recall([...(await this.#archive.before(sessionID, round)), ...messages], call);
  }

  async forgetDeleted(signal: AbortSignal): Promise<void> {
    for await (const event of this.#context.event.subscribe({ signal })) {
      if (event.type === "session.deleted") await this.#archive.forget(event.data.sessionID);
    }
  }

  async beforeRequest(request: SessionContext): Promise<void> {
    const { sessionID, model } = request;
    const stored = await this.#context.session.context({ sessionID });
    const config = await this.#config(model);
    await this.#trimRecent(request, stored, config);
    const conversation = toConversation(request, stored, model);
    this.#current.delete(sessionID);
    this.#current.set(sessionID, { round: stored[0]?.id ?? "", messages: conversation.messages });
    for (const old of [...this.#current.keys()].slice(0, -MAX_OPEN_SESSIONS)) this.#current.delete(old);
    if (config.mode === "off") return;

    // Asking only as the threshold is crossed keeps a compaction that fails, or frees too little, from looping.
    const { due } = await this.#client.forecast(config, conversation);
    if (!due) {
      this.#due.delete(sessionID);
    } else if (!this.#due.has(sessionID)) {
      await this.#context.session.compact({ sessionID, delivery: "steer" });
      this.#due.add(sessionID);
    }
  }

  async compact(request: SessionCompaction, signal: AbortSignal): Promise<void> {
    const { sessionID, model: chosen } = request;
    const session = await this.#context.session.get({ sessionID });
    const stored = await this.#context.session.context({ sessionID });
    const sessionModel =
      session.model ?? stored.findLast((message) => message.type === "assistant")?.model ?? chosen;
    const chosenLimit = await this.#limit(chosen);
    const conversation = toConversation(request, stored, sessionModel);
    const { messages } = conversation;
    const round = stored[0]?.id ?? "";
    const earlier = await this.#archive.before(sessionID, round);
    await this.#archive.keep(sessionID, round, { first: earlier.length, messages });

    const models = {
      chosen,
      chosen_with_defaults: withDefaults(chosen),
      conversation: withDefaults(sessionModel),
    };
    const ask: Ask = async ({ system, prompt, model }, signal) => {
      const input = { prompt: `${system}\n\n${prompt}`, model: models[model] };
      const { text } = await this.#context.experimental.generate.text(input, { signal });
      return { reply: { text } };
    };
    const { checkpoint, report } = await this.#client.compact(
      {
        config: {
          ...(await this.#config(sessionModel)),
          model_window: chosenLimit?.input || chosenLimit?.context || undefined,
          on_failure: "error",
          recall: true,
        },
        conversation: {
          ...conversation,
          earlier,
          numbers: messages.map((_, index) => earlier.length + index),
        },
        // OpenCode chooses the turns to keep without telling the hook, so the checkpoint covers them all.
        first_kept: conversation.messages.length,
        running: await this.#running.list(sessionID),
        repo: session.location.directory,
        other_conversation_model: modelName(sessionModel) !== modelName(chosen),
      },
      ask,
      signal,
    );
    request.result = { summary: checkpoint, metadata: { smartCompaction: report } };
    const { size, warnings } = account(report);
    console.warn([size, ...warnings].join("; "));
  }

  /** Shortens the checkpoint's recent block in this request only. */
  async #trimRecent(request: SessionContext, stored: Stored[], config: Config): Promise<void> {
    const [checkpoint] = stored;
    if (checkpoint?.type !== "compaction" || checkpoint.status !== "completed") return;
    const index = request.messages.findIndex((message) => message.id === checkpoint.id);
    const message = request.messages[index];
    const recent = message?.metadata?.recent;
    if (message?.role !== "user" || typeof recent !== "string" || recent === "") return;

    const trimmed = await this.#client.trim(config, checkpoint.summary, recent);
    const content = message.content.map((part) =>
      part.type === "text" ? { ...part, text: replaceLast(part.text, recent, trimmed) } : part,
    );
    request.messages[index] = { ...message, content } satisfies SessionRequestMessage;
  }

  async #config(model: ModelRef): Promise<Config> {
    const limit = await this.#limit(model);
    return { ...this.#options, window: limit?.context ?? 0, input_limit: limit?.input || undefined };
  }

  async #limit(model: ModelRef) {
    const { data } = await this.#context.model.list();
    return data.find((known) => modelName(known) === modelName(model))?.limit;
  }
}

function withDefaults({ providerID, id }: ModelRef): ModelRef {
  return { providerID, id };
}

function replaceLast(text: string, old: string, replacement: string): string {
  const at = text.lastIndexOf(old);
  return at < 0 ? text : text.slice(0, at) + replacement + text.slice(at + old.length);
}
