import { findBinary } from "./binary.ts";
import type { Report, Source, ToolDefinition } from "./protocol.ts";
import { describe, Server } from "./server.ts";

export { readOptions } from "./options.ts";
export type * from "./protocol.ts";
export { describe } from "./server.ts";
export { type Ask, type Compacted, Session } from "./session.ts";

/** The recall tool. Asking for it also shows that the command runs, and is new enough. */
export async function recallTool(): Promise<ToolDefinition> {
  const server = new Server(findBinary());
  try {
    await server.expect("prepared", "end_turn", { conversation: { messages: [] } });
    return await server.expect("recall_tool", "recall_tool", {});
  } catch (error) {
    const cause = describe(error).includes("`op` must be") ? "the command is too old" : describe(error);
    throw new Error(
      `${cause}. In a checkout of smart-compaction, run: cargo install --locked --path integrations/cli`,
    );
  } finally {
    server.stop();
  }
}

export function recall(source: Source, call: unknown): Promise<string> {
  const { query, message, page } = Object(call);
  const server = new Server(findBinary());
  return server.expect("recall", "recall", { ...source, query, message, page }).finally(() => server.stop());
}

/** What to tell the user after a compaction. */
export function account({ method, tokens_before, tokens_after, warnings }: Report) {
  const [before, after] = [tokens_before, tokens_after].map((tokens) => tokens.toLocaleString("en"));
  const fallback = method === "extract" ? ["no model wrote a summary, so it was made from the history"] : [];
  return { size: `smart-compaction: ${before} -> ${after} tokens`, warnings: [...fallback, ...warnings] };
}
