// The rows that follow a checkpoint. The host has a row for each block of a reply, and one for each result.

import type { SessionMessage } from "claude-code";

/** A message of the command's `history`. */
export interface ChatMessage {
  role: "system" | "user" | "assistant" | "tool";
  content: string | null;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
}

/** How much of a text is compared. A shortened text still starts as it did. */
const OPENING_CHARACTERS = 40;
/** What the command puts between a checkpoint and a prompt, and in the place of an image. */
const ACKNOWLEDGEMENT = "Understood.";
const MEDIA_NOTE = /\[\w+\/\S+ omitted\]/;
const BEHIND = "the log does not match the conversation";
/** How much of each text of the last step the summariser is shown. */
const LAST_STEP_CHARACTERS = 4_000;

export function said(text: string): SessionMessage {
  return { role: "user", text, toolUses: [] };
}

/** Thinking is signed for the history before it, and that history is gone. */
export function isNotThinking({ role, text, toolUses }: SessionMessage): boolean {
  return role === "user" || text !== "" || toolUses.length > 0;
}

/** The host's own rows for the turns that `history` keeps. Throws if the two do not agree. */
export function keptRows(
  rows: readonly SessionMessage[],
  history: ChatMessage[],
  threshold: number,
): SessionMessage[] {
  const [, ...all] = history.filter(({ role }) => role !== "system");
  const turns = all[0]?.content === ACKNOWLEDGEMENT && all[1]?.role === "user" ? all.slice(1) : all;
  const start = firstKept(rows, turns);
  const kept = [...openAttachment(rows.slice(1, start), turns), ...rows.slice(start).filter(isNotThinking)];
  const whole = kept.flatMap(({ text, toolResults = [] }) => [text, ...toolResults.map(({ text }) => text)]);
  const cutOut = whole.join("").length - turns.reduce((sum, { content }) => sum + (content?.length ?? 0), 0);
  // A row with a handle cannot be shortened, and one without loses its images. So the rows stay whole unless that
  // takes about a quarter of the threshold more, at four characters a token.
  if (cutOut < threshold) return kept;
  const ids = new Set(turns.map(({ tool_call_id }) => tool_call_id));
  const results = kept.flatMap(({ toolResults = [] }) => toolResults);
  const failed = new Set(results.filter(({ isError }) => isError).map(({ tool_use_id }) => tool_use_id));
  if (results.length > 0 && !ids.has(results.at(-1)?.tool_use_id)) throw new Error(BEHIND);
  return turns.map((turn) => built(turn, failed));
}

/** A prompt with an image stays for as long as the agent works on it, although the steps after it are summarised. */
function openAttachment(older: SessionMessage[], [first]: ChatMessage[]): SessionMessage[] {
  const prompt = first?.role === "user" ? (first.content ?? "") : "";
  if (!MEDIA_NOTE.test(prompt)) return [];
  const last = older.findLast(({ role, toolResults }) => role === "user" && !toolResults?.length);
  return last && prompt.includes(last.text.slice(0, OPENING_CHARACTERS)) ? [last] : [];
}

/** In doubt, more is kept: only what comes before them is summarised. */
function firstKept(rows: readonly SessionMessage[], turns: ChatMessage[]): number {
  const replies = turns.filter(({ role }) => role === "assistant");
  const call = replies.find(({ tool_calls }) => tool_calls?.length)?.tool_calls?.[0]?.id;
  let start = call
    ? rows.findIndex(({ toolUses }) => toolUses.some(({ tool_use_id }) => tool_use_id === call))
    : rows.length;
  // Replies with no call have no id, so they are found by their text, from the last to the first.
  const firstWithCall = replies.findIndex(({ tool_calls }) => tool_calls?.length);
  for (const { content } of (call ? replies.slice(0, firstWithCall) : replies).reverse()) {
    const opening = (content ?? "").trim().slice(0, OPENING_CHARACTERS);
    const opens = ({ role, text }: SessionMessage) =>
      role === "assistant" &&
      text.trim() !== "" &&
      opening.startsWith(text.trim().slice(0, OPENING_CHARACTERS));
    start = rows.slice(0, Math.max(0, startOfReply(rows, start))).findLastIndex(opens);
  }
  if (replies.length === 0)
    start = Math.max(
      1,
      rows.findLastIndex(({ role }) => role === "assistant"),
    );
  if (start < 0) throw new Error(BEHIND);
  start = startOfReply(rows, start);
  const isPromptKept = turns[0]?.role === "user";
  while (
    isPromptKept &&
    start > 1 &&
    rows[start - 1]?.role === "user" &&
    !rows[start - 1]?.toolResults?.length
  )
    start--;
  return start;
}

function startOfReply(rows: readonly SessionMessage[], index: number): number {
  let start = index;
  while (rows[index]?.role === "assistant" && rows[start - 1]?.role === "assistant") start--;
  return start;
}

function built(
  { role, content, tool_calls = [], tool_call_id }: ChatMessage,
  failed: Set<string>,
): SessionMessage {
  const text = content ?? "";
  if (tool_call_id) {
    return {
      ...said(""),
      toolResults: [{ tool_use_id: tool_call_id, text, isError: failed.has(tool_call_id) }],
    };
  }
  const toolUses = tool_calls.map(({ id, function: call }) => ({
    tool_use_id: id,
    tool: call.name,
    input: JSON.parse(call.arguments),
  }));
  return { role: role === "assistant" ? role : "user", text, toolUses };
}

/** The last reply and what followed it, as text. They are not in the request that the provider has cached. */
export function lastStep(rows: readonly SessionMessage[]): string {
  const start = startOfReply(
    rows,
    rows.findLastIndex(({ role }) => role === "assistant"),
  );
  const cut = (text: string) => text.slice(0, LAST_STEP_CHARACTERS);
  const step = rows
    .slice(start)
    .filter(isNotThinking)
    .map(({ role, text, toolUses, toolResults = [] }) => ({
      role,
      text: cut(text),
      calls: toolUses.map(({ tool, input }) => `${tool} ${cut(JSON.stringify(input))}`),
      results: toolResults.map(({ text }) => cut(text)),
    }));
  return `The conversation ends with these messages:\n${JSON.stringify(step)}`;
}
