import type { Plugin } from "@opencode/plugin";
import type {
  SessionCompaction,
  SessionContext,
  SessionRequestMessage,
} from "@opencode/plugin/promise/session";
import { type Ask, Client, type Config } from "../../client/index.ts";
import { type ModelRef, modelName, type Stored, toConversation } from "./messages.ts";
import type { Running } from "./running.ts";

/** What the plugin does before each request and at each compaction. */
export class Hooks {
  readonly #client = new Client();
  readonly #context: Plugin.Context;
  readonly #options: Config;
  readonly #running: Running;
  /** Sessions whose last request was over the threshold. */
  readonly #due = new Set<string>();

  constructor(context: Plugin.Context, options: Config, running: Running) {
    this.#context = context;
    this.#options = options;
    this.#running = running;
  }

  async beforeRequest(request: SessionContext): Promise<void> {
    const { sessionID, model } = request;
    const stored = await this.#context.session.context({ sessionID });
    const config = await this.#config(model);
    await this.#trimRecent(request, stored, config);
    if (config.mode === "off") return;

    // Asking only as the threshold is crossed keeps a compaction that fails, or frees too little, from looping.
    const { due } = await this.#client.forecast(config, toConversation(request, stored, model));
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
        },
        conversation,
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
