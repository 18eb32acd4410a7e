// A model call's prompt as a body in the library's AI SDK format, and back.

import type { ModelMessage, wrapLanguageModel } from "ai";

export type Model = ReturnType<typeof wrapLanguageModel>;
export type Call = Parameters<Model["doGenerate"]>[0];
type Prompt = Call["prompt"];

/** The first bytes of an image give its size. */
const HEAD_BYTES = 65_535;

export class Body {
  readonly json: object;
  readonly #system: Prompt;
  /** The files' own data, which JSON cannot carry. A file part in `json` has its place here as `original`. */
  readonly #files: unknown[] = [];

  constructor(call: Call, model: string) {
    const start = call.prompt.findIndex(({ role }) => role !== "system");
    this.#system = call.prompt.slice(0, Math.max(start, 0));
    this.json = {
      model,
      instructions: this.#system.map(({ content }) => content).join("\n"),
      messages: withFiles(call.prompt.slice(this.#system.length), (file) => ({
        ...file,
        data: measurable(file),
        original: this.#files.push(file.data) - 1,
      })),
      tools: call.tools,
      maxOutputTokens: call.maxOutputTokens,
    };
  }

  /** The prompt for the `history` that the library gave. */
  prompt(history: unknown[]): Prompt {
    const messages = (history as Prompt).map((message) =>
      message.role !== "system" && typeof message.content === "string"
        ? { ...message, content: [{ type: "text", text: message.content }] }
        : message,
    );
    const restored = withFiles(messages, ({ original, ...file }) => ({
      ...file,
      data: this.#files[Number(original)],
    }));
    return [...this.#system, ...(restored as Prompt)];
  }
}

/** What a tool is given, numbered as in a `Body`: the SDK joins neighbouring tool messages on the way there. */
export function recallable(messages: ModelMessage[]): object {
  const joined: { role: string; content: unknown }[] = [];
  for (const { role, content } of messages) {
    const last = joined.at(-1);
    if (role === "system" && !last) continue;
    if (role !== "tool") joined.push({ role, content });
    else if (last?.role === "tool") last.content = [last.content, results(content)].flat();
    else if (results(content).length > 0) joined.push({ role, content: results(content) });
  }
  return { messages: withFiles(joined, ({ mediaType }) => ({ type: "file", mediaType, data: "" })) };
}

function results(content: { type: string }[]): unknown[] {
  return content.filter(({ type }) => type === "tool-result");
}

type Fields = Record<string, unknown>;

/** A copy in which each file, in a message or in a result, is replaced. */
function withFiles(messages: { content: unknown }[], replace: (file: Fields) => Fields): unknown[] {
  const change = (part: Fields): Fields => {
    const output = Object(part.output);
    if (output.type === "content") return { ...part, output: { ...output, value: output.value.map(change) } };
    return part.type === "file" || part.type === "reasoning-file" || part.type === "image"
      ? replace(part)
      : part;
  };
  return messages.map((message) =>
    Array.isArray(message.content) ? { ...message, content: message.content.map(change) } : message,
  );
}

/** Enough of a file to measure it. Documents are measured whole. */
function measurable({ data: source, mediaType }: Fields): unknown {
  const { type, data } = Object(source);
  if (type !== "data") return type === "text" ? source : "";
  const bytes = /^(image|audio|video)/.test(String(mediaType)) ? HEAD_BYTES : Number.POSITIVE_INFINITY;
  return typeof data === "string"
    ? data.slice(0, (bytes / 3) * 4)
    : Buffer.from(data.subarray(0, bytes)).toString("base64");
}
