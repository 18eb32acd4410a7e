import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { type Ask, type Message, Session } from "../client/index.ts";
import { SUMMARY } from "./model.ts";
import { sandbox, write } from "./sandbox.ts";

const say = (role: Message["role"], text: string): Message => ({ role, parts: [{ type: "text", text }] });
const summarise: Ask = async () => ({ reply: { text: SUMMARY } });

function params(request = "Measure the river.") {
  const messages = [
    say("user", request),
    say("assistant", "It is wide. ".repeat(2000)),
    say("user", "Go on."),
  ];
  return { config: { on_failure: "error" as const }, conversation: { messages } };
}

function fakeCommand(context: TestContext, script: string): string {
  const path = join(sandbox(context).home, "fake");
  write(path, `#!/bin/sh\n${script}\n`);
  chmodSync(path, 0o755);
  return path;
}

test("half a surrogate pair and Unicode line separators get through", async () => {
  const { checkpoint } = await new Session().compact(params("Keep 河\u2028this \ud83d too."), summarise);
  assert.match(checkpoint, /Keep 河\u2028this \ufffd too\./);
});

test("a model that hangs or throws costs one attempt each", async () => {
  const attempts: Ask[] = [() => new Promise(() => {}), summarise];
  const hangsOnce: Ask = (request, signal) => (attempts.shift() as Ask)(request, signal);
  const { checkpoint } = await new Session({ modelTimeoutMs: 50 }).compact(params(), hangsOnce);
  assert.match(checkpoint, /Scripted notes/);

  let calls = 0;
  const refused: Ask = async () => {
    calls++;
    throw { status: 401, message: "refused" };
  };
  await assert.rejects(new Session().compact(params(), refused), /no model wrote a summary/);
  assert.equal(calls, 1);
});

test("a bad setting is named", async () => {
  await assert.rejects(new Session().compact({ ...params(), config: { percent: 0 } }, summarise), /percent/);
});

test("a command that hangs is given up", async (context) => {
  const client = new Session({ binary: fakeCommand(context, "exec sleep 600"), serverTimeoutMs: 100 });
  await assert.rejects(client.compact(params(), summarise), /no response to prepare/);
});

test("a command that dies during the model call is reported with its last words", async (context) => {
  const binary = fakeCommand(
    context,
    `read line; echo '{"prepared":{"wait":true,"events":[],"request":{"delay_ms":0}}}'; echo broken >&2; exit 3`,
  );
  await assert.rejects(new Session({ binary }).compact(params(), summarise), /ended \(3\) broken/);
});

test("a command that speaks another protocol is an error", async (context) => {
  const binary = fakeCommand(context, "read line; echo '{}'; read line");
  await assert.rejects(new Session({ binary }).compact(params(), summarise), /wrong kind/);
});
