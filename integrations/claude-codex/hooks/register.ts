// The Claude Code mod: it answers each compaction with a checkpoint and the newest turns.

import type {
  EngineInterface,
  Register,
  SessionCompacted,
  SessionCompactInput,
  SessionMessage,
} from "claude-code";
import { type ChatMessage, isNotThinking, keptRows, lastStep, said } from "./rows.ts";

const CHECKPOINT_START = "<context-checkpoint ";
/** Claude Code writes its log up to a tenth of a second late. */
const LOG_DELAY_MS = 300;
const MODEL_TIMEOUT_MS = 600_000;
const MAX_OUTPUT_TOKENS = 32_000;
/** The API gives no window for a subagent's model. No model of this host has less. */
const LEAST_WINDOW = 200_000;

/** The parts of `smart-compaction serve` that the mod uses. See docs/serve.md. */
interface ModelRequest {
  system: string;
  prompt: string;
  max_output_tokens: number;
  delay_ms: number;
  follows_history: boolean;
}
interface Response {
  request?: ModelRequest;
  compaction?: { checkpoint: string; history: ChatMessage[]; report: Report };
  error?: { code: string; message: string };
}
interface Report {
  tokens_before: number;
  tokens_after: number;
  warnings: string[];
}

/** A compaction, with the rows that it was made from. */
interface Made {
  from: readonly SessionMessage[];
  messages: SessionMessage[];
  report: Report;
  threshold: number;
}

export const register: Register = (on) => {
  // Both are by agent; the main conversation has no id.
  const ahead = new Map<string | undefined, Promise<Made | undefined>>();
  const hasCheckpoint = new Set<string | undefined>();

  on("session.compact", async ($, event, next) => {
    const early = ahead.get(event.agentId);
    ahead.delete(event.agentId);
    hasCheckpoint.delete(event.agentId);
    const making = (async () => {
      const ready = event.instructions ? undefined : await early;
      return (ready && extended(ready, event.messages)) ?? (await compact($, event, next.signal));
    })();
    if (event.trigger === "precompute")
      ahead.set(
        event.agentId,
        making.catch(() => undefined),
      );
    const made = await making;
    hasCheckpoint.add(event.agentId);
    if (event.trigger !== "precompute") $.ui.log(account(made.report));
    return result(made);
  }).catch(async ($, event, next) => {
    hasCheckpoint.delete(event.agentId);
    // The mod is asked again when the compaction is due, and a summary of the host's would be wasted.
    if (event.trigger === "precompute") return { skip: "smart-compaction could not prepare it" };
    if (!next.signal.aborted) $.ui.log(`compaction is left to Claude Code: ${next.error.message}`);
    const own = await next(event);
    // The host may use a checkpoint that it kept from an earlier precompute.
    if (own.messages?.[0]?.text.startsWith(CHECKPOINT_START)) hasCheckpoint.add(event.agentId);
    return own;
  });

  // The host hides its own summary until ctrl+o, and would draw a checkpoint as a long prompt.
  on("ui.render", { component: "UserMessage" }, (_, event, next) => {
    const { props } = event;
    const isFolded = !props.isExpanded && props.text.startsWith(CHECKPOINT_START);
    return next(isFolded ? { ...event, props: { ...props, text: "Checkpoint (ctrl+o to read it)" } } : event);
  });

  // The command hook of this plugin adds its record only to the host's own summaries.
  on("classic.SessionStart", (_, event, next) => {
    const marked = { ...event, has_checkpoint: true };
    return next(event.source === "compact" && hasCheckpoint.delete(event.agent_id) ? marked : event);
  }).catch((_, event, next) => next(event));
};

function result({ messages, report }: Made): SessionCompacted {
  return { messages, tokensBefore: report.tokens_before, tokensAfter: report.tokens_after };
}

function account({ tokens_before, tokens_after, warnings }: Report): string {
  const [before, after] = [tokens_before, tokens_after].map((tokens) => tokens.toLocaleString("en"));
  return [`${before} -> ${after} tokens`, ...warnings].join("; ");
}

/** An earlier compaction with the rows that came since, if the conversation has only grown, and not by much. */
function extended(made: Made, rows: readonly SessionMessage[]): Made | undefined {
  if (!made.from.every(({ handle }, index) => rows[index]?.handle === handle)) return undefined;
  const since = rows.slice(made.from.length);
  const characters = since.map(
    (row) => row.text + JSON.stringify(row.toolUses.map(({ input, text }) => [input, text])),
  );
  const added = Math.ceil(characters.join("").length / 3);
  const { tokens_before, tokens_after, warnings } = made.report;
  if (tokens_after + added > made.threshold * 0.8) return undefined;
  const report = { tokens_before: tokens_before + added, tokens_after: tokens_after + added, warnings };
  return { ...made, from: rows, messages: [...made.messages, ...since.filter(isNotThinking)], report };
}

/** The log is the source: unlike the event's rows it has usage, earlier rounds, and what was typed during a turn. */
async function compact($: EngineInterface, event: SessionCompactInput, signal: AbortSignal): Promise<Made> {
  const { agentId } = event;
  const { transcriptPath } = await $.session.info();
  if (!transcriptPath) throw new Error("this conversation is not saved");
  const agent = agentId ? (await $.agent.list()).find(({ id }) => id === agentId) : undefined;
  const ownModel = await $.session.model();
  const model = agent?.model ?? ownModel;
  const { context } = await $.session.usage({ breakdown: "summary" });
  const window = model === ownModel ? context.window : Math.min(context.window, LEAST_WINDOW);
  const threshold = Math.min(context.breakdown?.autoCompactThreshold ?? window, Math.floor(window * 0.85));
  const config = {
    agent: "claude-code",
    window,
    hard_limit_tokens: threshold,
    recent_turns: "messages",
    recall: true,
    reuse_cache: true,
    on_failure: "error",
  };
  const params = {
    file: agentId
      ? `${transcriptPath.replace(/\.jsonl$/, "")}/subagents/agent-${agentId}.jsonl`
      : transcriptPath,
    repo: agent?.cwd ?? (await $.session.cwd()),
    focus: event.instructions || undefined,
  };
  await $.clock.sleep(LOG_DELAY_MS, { signal });

  const { token } = await $.process.open({ argv: ["smart-compaction", "serve"] });
  const send = (op: string, params: object) =>
    $.process.send({ token, text: `${JSON.stringify({ v: 1, id: 1, op, params })}\n` });
  const receive = async (): Promise<Response> => {
    const read = { stdout: "", stderr: "" };
    while (!read.stdout.endsWith("\n")) {
      const piece = await $.process.read({ token });
      if ("exit" in piece)
        throw new Error(`the command ended (${piece.exit.signal ?? piece.exit.code}) ${read.stderr}`);
      if ("text" in piece) read[piece.stream] += piece.text;
    }
    return JSON.parse(read.stdout);
  };
  try {
    await send("compact", { ...params, config });
    let response = await receive();
    if (response.error?.code === "nothing_to_compact") {
      await send("compact", { ...params, config: { ...config, keep_tokens: 0 } });
      response = await receive();
    }
    while (response.request) {
      const { request } = response;
      // Reading meanwhile shows a crash at once, without waiting for the model.
      const answered = $.clock
        .sleep(request.delay_ms, { signal })
        .then(() => ask($, request, model, event, signal))
        .then((answer) => send("answer", answer));
      [response] = await Promise.all([receive(), answered]);
    }
    if (!response.compaction) throw new Error(response.error?.message ?? "the command gave no compaction");
    const { checkpoint, history, report } = response.compaction;
    const messages = [said(checkpoint), ...keptRows(event.messages, history, threshold)];
    return { from: event.messages, messages, report, threshold };
  } finally {
    await $.process.close({ token }).catch(() => {});
  }
}

/** Makes one call with the host's own client and login, and gives the `answer` for it. */
async function ask(
  $: EngineInterface,
  { system, prompt, max_output_tokens, follows_history }: ModelRequest,
  model: string,
  { agentId, messages }: SessionCompactInput,
  signal: AbortSignal,
): Promise<object> {
  const call = {
    prompt,
    maxTokens: Math.min(max_output_tokens, MAX_OUTPUT_TOKENS),
    timeoutMs: MODEL_TIMEOUT_MS,
  };
  try {
    const reply = await (follows_history
      ? $.model.complete(
          { prompt: `${lastStep(messages)}\n\n${prompt}`, timeoutMs: MODEL_TIMEOUT_MS, from: { agentId } },
          { signal },
        )
      : $.model.complete({ ...call, model, system }, { signal }));
    signal.throwIfAborted();
    if (reply.isAnswered) {
      return {
        reply: { text: reply.text, tool_call: reply.content?.some(({ type }) => type === "tool_use") },
      };
    }
    if (reply.reason === "api-error") return { error: { message: reply.error, status: reply.status } };
    return reply.reason === "aborted" ? { timeout: {} } : { reply: { text: "" } };
  } catch (error) {
    // The host refuses to follow a conversation that has sent no request since it was resumed.
    signal.throwIfAborted();
    return { error: { message: String(error) } };
  }
}
