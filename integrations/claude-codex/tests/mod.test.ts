// Run by `claude plugin test`, for what a headless session cannot be made to do. The command is scripted.

import type { On, SessionMessage } from "claude-code";
import { expect, test } from "claude-code/testing";
import { type ChatMessage, keptRows } from "../hooks/rows.ts";

const row = (handle: string, role: "user" | "assistant", text: string): SessionMessage => ({
  role,
  text,
  toolUses: [],
  handle,
});
const turn = (role: ChatMessage["role"], content: string): ChatMessage => ({ role, content });
const handles = (rows: readonly SessionMessage[] = []) => rows.map(({ handle, text }) => handle ?? text);

const CHAT = [
  row("a", "user", "Measure."),
  row("b", "assistant", "Done."),
  row("c", "user", "Again."),
  row("d", "assistant", ""),
  row("e", "assistant", "Done."),
];
const HISTORY = [
  turn("user", "CHECKPOINT"),
  turn("assistant", "Understood."),
  turn("user", "Again."),
  turn("assistant", "Done."),
];

/** Stands in for the host and the command. Gives the number of jobs that were run. */
function scripted(on: On): () => number {
  let jobs = 0;
  const report = { tokens_before: 9000, tokens_after: 900, warnings: [] };
  const text = `${JSON.stringify({ compaction: { checkpoint: "CHECKPOINT", history: HISTORY, report } })}\n`;
  const answers = {
    "session.info": { transcriptPath: "/log.jsonl" },
    "session.model": "model",
    "session.cwd": "/",
    "session.usage": { context: { window: 200_000 } },
    "clock.sleep": undefined,
    "ui.log": undefined,
    "process.send": undefined,
    "process.read": { stream: "stdout", text },
    "process.close": undefined,
  };
  for (const [event, value] of Object.entries(answers)) on(event as never, (() => ({ value })) as never);
  on("process.open", (() => ({ value: { token: `${++jobs}` } })) as never);
  return () => jobs;
}

test("a precomputed compaction is used with the rows that came since", async ($, on) => {
  const jobs = scripted(on);
  const early = await $.session.compact({ trigger: "precompute", messages: CHAT });
  expect(handles(early.messages)).toEqual(["CHECKPOINT", "c", "e"]);
  const due = await $.session.compact({ trigger: "auto", messages: [...CHAT, row("f", "user", "More.")] });
  expect(handles(due.messages)).toEqual(["CHECKPOINT", "c", "e", "f"]);
  expect(jobs()).toBe(1);
});

test("a precomputed compaction is not used after a rewind, or with instructions", async ($, on) => {
  const jobs = scripted(on);
  await $.session.compact({ trigger: "precompute", messages: CHAT });
  await $.session.compact({ trigger: "auto", messages: [row("z", "user", "Weigh."), ...CHAT.slice(1)] });
  await $.session.compact({ trigger: "precompute", messages: CHAT });
  await $.session.compact({ trigger: "manual", instructions: "The levels.", messages: CHAT });
  expect(jobs()).toBe(4);
});

test("replies with the same text are counted", () => {
  const history = [turn("user", "CHECKPOINT"), turn("assistant", "Done."), ...HISTORY.slice(2)];
  expect(handles(keptRows(CHAT, history, 1000))).toEqual(["b", "c", "e"]);
});

test("a prompt with an image stays ahead of the kept steps", () => {
  const rows = [...CHAT.slice(0, 3), row("x", "assistant", "Looking."), ...CHAT.slice(3)];
  rows.splice(4, 0, {
    ...row("y", "user", ""),
    toolResults: [{ tool_use_id: "1", text: "", isError: false }],
  });
  const history = HISTORY.with(2, turn("user", "Again.\n[image/png omitted]"));
  expect(handles(keptRows(rows, history, 1000))).toEqual(["c", "e"]);
});

test("a log that does not match the rows is refused", () => {
  expect(() => keptRows(CHAT, HISTORY.with(3, turn("assistant", "Never said.")), 1000)).toThrow(
    "does not match",
  );
});
