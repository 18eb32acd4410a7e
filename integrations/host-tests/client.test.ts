import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { type Ask, Client, type CompactParams, type Message } from "../client/index.ts";
import { SUMMARY } from "./model.ts";
import { sandbox, write } from "./sandbox.ts";

const say = (role: Message["role"], text: string): Message => ({ role, parts: [{ type: "text", text }] });
const summarise: Ask = async () => ({ reply: { text: SUMMARY } });

function params(request = "Measure the river."): CompactParams {
  const messages = [say("user", request), say("assistant", "It is wide. ".repeat(500))];
  return { config: { on_failure: "error" }, conversation: { messages }, first_kept: 2 };
}

function fakeCommand(context: TestContext, script: string): string {
  const path = join(sandbox(context).home, "fake");
  write(path, `#!/bin/sh\n${script}\n`);
  chmodSync(path, 0o755);
  return path;
}

test("half a surrogate pair and Unicode line separators get through", async () => {
  const { checkpoint } = await new Client().compact(params("Keep 河\u2028this \ud83d too."), summarise);
  assert.match(checkpoint, /Keep 河\u2028this \ufffd too\./);
});

test("a model that hangs or throws costs one attempt each", async () => {
  const attempts: Ask[] = [() => new Promise(() => {}), summarise];
  const hangsOnce: Ask = (request, signal) => (attempts.shift() as Ask)(request, signal);
  const { checkpoint } = await new Client({ modelTimeoutMs: 50 }).compact(params(), hangsOnce);
  assert.match(checkpoint, /Scripted notes/);

  let calls = 0;
  const refused: Ask = async () => {
    calls++;
    throw { status: 401, message: "refused" };
  };
  await assert.rejects(new Client().compact(params(), refused), /no model wrote a summary/);
  assert.equal(calls, 1);
});

test("a bad setting is named", async () => {
  await assert.rejects(new Client().forecast({ percent: 0 }, { messages: [] }), /percent/);
});

test("a command that hangs is given up", async (context) => {
  const client = new Client({ binary: fakeCommand(context, "exec sleep 600"), serverTimeoutMs: 100 });
  await assert.rejects(client.compact(params(), summarise), /no response to compact/);
});

test("a command that dies during the model call is reported with its last words", async (context) => {
  const binary = fakeCommand(
    context,
    `read line; echo '{"request":{"delay_ms":0}}'; echo broken >&2; exit 3`,
  );
  await assert.rejects(new Client({ binary }).compact(params(), summarise), /ended \(3\) broken/);
});

test("a command that speaks another protocol is an error", async (context) => {
  const binary = fakeCommand(context, "read line; echo '{}'; read line");
  await assert.rejects(new Client({ binary }).forecast({}, { messages: [] }), /wrong kind/);
});
