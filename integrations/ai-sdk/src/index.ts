import { gateway, jsonSchema, type LanguageModel, type Tool, tool, wrapLanguageModel } from "ai";
import { type Config, recall, recallTool, Session } from "../../client/index.ts";
import { Conversations, type Store } from "./conversations.ts";
import { asking } from "./model.ts";
import { type Call, type Model, recallable } from "./prompt.ts";
import { type Event, type Setup, Turn } from "./turn.ts";

export type { Event, Store };

/** Beside these, the keys of docs/configuration.md. */
export interface Options extends Config {
  /** The model's window, in tokens. The AI SDK has no catalogue of them. */
  window: number;
  /** By default, the conversation's own model. */
  summariser?: LanguageModel;
  /** Keeps compactions over a restart. */
  store?: Store;
  onEvent?: (event: Event) => void;
  [setting: string]: unknown;
}

type Streamed = Awaited<ReturnType<Model["doStream"]>>;
type StreamPart = Streamed["stream"] extends ReadableStream<infer Part> ? Part : never;

/** A stream can begin with these and still be refused. */
const OPENING_PARTS = ["stream-start", "response-metadata", "raw"];

/** `model`, compacting each request on its way, and the tool that searches what it no longer sees. */
export async function compacting(
  model: LanguageModel,
  options: Options,
): Promise<{ model: Model; recall: Tool }> {
  const { summariser, store, onEvent, ...config } = Object(options) as Options;
  if (!(config.window > 0)) throw new Error("smart-compaction: give the model's `window`, in tokens");
  if (config.reuse_cache) throw new Error("smart-compaction: this package does not offer `reuse_cache`");
  const own = resolved(model);
  const chosen = summariser ? resolved(summariser) : own;
  const setup: Setup = {
    conversations: new Conversations(store),
    params: { config, other_conversation_model: chosen !== own },
    modelId: own.modelId,
    ask: (call) => asking(own, chosen, call),
    onEvent,
  };
  const { description, parameters } = await recallTool();
  // A bad setting is reported now, not at the first request.
  await new Session().step("end_turn", { config, conversation: { messages: [] } }, setup.ask({ prompt: [] }));
  return {
    model: wrapLanguageModel({
      model: own,
      middleware: {
        wrapGenerate: ({ params, doGenerate }) =>
          isOnServer(params) ? doGenerate() : generate(setup, own, params),
        wrapStream: ({ params, doStream }) => (isOnServer(params) ? doStream() : stream(setup, own, params)),
      },
    }),
    recall: tool({
      description,
      inputSchema: jsonSchema(parameters),
      execute: (input, { messages }) => recall({ body: recallable(messages) }, input),
    }),
  };
}

function resolved(model: LanguageModel): Model {
  const provider = globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway;
  const found = typeof model === "string" ? provider.languageModel(model) : model;
  return wrapLanguageModel({ model: found, middleware: [] });
}

/** Then the history is out of reach, and a summary call would be added to it. */
function isOnServer({ providerOptions = {} }: Call): boolean {
  return Object.values(providerOptions).some(
    (options) => options?.previousResponseId || options?.conversation,
  );
}

/** Makes the call, again for as long as it is refused for its length. */
async function send<Result>(turn: Turn, attempt: (call: Call) => PromiseLike<Result>): Promise<Result> {
  try {
    while (true) {
      try {
        return await attempt(turn.call);
      } catch (error) {
        if (!(await turn.refused(error))) throw error;
      }
    }
  } catch (error) {
    await turn.end();
    throw error;
  }
}

async function generate(
  setup: Setup,
  model: Model,
  call: Call,
): Promise<Awaited<ReturnType<Model["doGenerate"]>>> {
  const turn = await Turn.begin(setup, call);
  const result = await send(turn, (sent) => model.doGenerate(sent));
  await turn.end(result.usage);
  return { ...result, warnings: [...result.warnings, ...turn.warnings] };
}

async function stream(setup: Setup, model: Model, call: Call): Promise<Streamed> {
  const turn = await Turn.begin(setup, call);
  return send(turn, async (sent) => {
    const result = await model.doStream(sent);
    const reader = result.stream.getReader();
    const held: StreamPart[] = [];
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      if (next.value.type === "error") {
        await reader.cancel();
        throw next.value.error;
      }
      held.push(next.value);
      if (!OPENING_PARTS.includes(next.value.type)) break;
    }
    const parts = new ReadableStream<StreamPart>({
      async pull(output) {
        const fail = async (error: unknown) => {
          await turn.end();
          throw error;
        };
        const part = held.shift() ?? (await reader.read().catch(fail)).value;
        if (!part || part.type === "finish") await turn.end(part?.usage);
        if (!part) return output.close();
        output.enqueue(
          part.type === "stream-start" ? { ...part, warnings: [...part.warnings, ...turn.warnings] } : part,
        );
      },
      async cancel(reason) {
        await Promise.all([reader.cancel(reason), turn.end()]);
      },
    });
    return { ...result, stream: parts };
  });
}
