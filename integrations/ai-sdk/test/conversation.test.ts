// The packed package in the real AI SDK, against the Python package's scripted provider. Run it through ../check.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { type TestContext, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { isStepCount, jsonSchema, ToolLoopAgent, tool } from "ai";
import { compacting } from "smart-compaction-ai-sdk";

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);
const rule = (name) => `Never push to the branch ${name}-release.`;
const outcomes = (calls) => [...new Set(calls.map(({ outcome }) => outcome))];
const count = (events, wanted) => events.filter(({ type }) => type === wanted).length;
const warnings = [];
globalThis.AI_SDK_LOG_WARNINGS = (logged) => warnings.push(...logged.warnings);

const read = tool({
  inputSchema: jsonSchema({ type: "object", properties: { path: { type: "string" } } }),
  execute: ({ path }) =>
    `The marker of ${path} is ${[...path].reverse().join("")}.\n` +
    "let value = parse(input); // handles one more case\n".repeat(path === "huge.rs" ? 4000 : 33),
});

async function start(t: TestContext, settings = {}) {
  const child = spawn("python3", ["-B", process.env.PROVIDER]);
  t.after(() => child.stdin.end());
  const url = String(await once(child.stdout, "data")).trim();
  const control = async (body = {}) =>
    (await (await fetch(`${url}/control`, { method: "POST", body: JSON.stringify(body) })).json()).calls;
  await control(settings);
  const calls = async (isSummary) => (await control()).filter((call) => call.is_summary === isSummary);
  return { url, control, requests: () => calls(false), summaries: () => calls(true) };
}

async function host(url, api, options, histories = {}) {
  const settings = { baseURL: url, apiKey: "none" };
  const own = api === "anthropic" ? createAnthropic(settings)("mock") : createOpenAI(settings)[api]("mock");
  const { model, recall } = await compacting(own, { window: 16_000, ...options });
  const agent = new ToolLoopAgent({
    model,
    instructions: "You tidy parsers.",
    tools: { read, recall },
    stopWhen: isStepCount(5),
    maxOutputTokens: 1000,
    maxRetries: 0,
    providerOptions: { openai: { store: false } },
  });
  async function say(name, text, { stream = false, image = false, abortSignal } = {}) {
    const content = [
      { type: "text", text },
      ...(image ? [{ type: "file", mediaType: "image/png", data: PNG }] : []),
    ];
    const messages = [...(histories[name] ?? []), { role: "user", content }];
    const result = await agent[stream ? "stream" : "generate"]({ messages, abortSignal });
    const output = stream ? (await Array.fromAsync(result.textStream)).join("") : result.text;
    assert.match(output, /^(Done|Noted), reply \d+\.$/);
    histories[name] = [...messages, ...(await result.responseMessages)];
  }
  async function talk(name, from, to, abortSignal) {
    for (let turn = from; turn < to; turn++) {
      const task = turn % 2 ? `Read ${name}/a${turn}.rs and Read ${name}/b${turn}.rs` : "Go on.";
      const options = { stream: turn % 4 < 2 && !abortSignal, image: turn % 10 === 4, abortSignal };
      await say(name, turn ? `Turn ${turn}. ${task}` : rule(name), options);
    }
  }
  return { say, talk, histories };
}

for (const api of ["anthropic", "responses"]) {
  test(`${api}: a hundred turns with a restart`, async (t) => {
    const provider = await start(t);
    const events = [];
    const options = { store: new Map(), onEvent: (event) => events.push(event) };
    const first = await host(provider.url, api, options);
    await first.talk("ann", 0, 50);
    let turn = 50;
    for (const before = count(events, "compacted"); count(events, "compacted") === before; ) {
      await first.talk("ann", turn, ++turn);
    }

    const { say, talk, histories } = await host(provider.url, api, options, first.histories);
    const calls = (await provider.summaries()).length;
    await say("ann", "Are you there?");
    assert.equal((await provider.summaries()).length, calls);
    assert.match((await provider.requests()).at(-1).text, /SUMMARISED/);
    await talk("ann", turn, 100);

    const requests = await provider.requests();
    assert.deepEqual(outcomes(await provider.control()), ["answered"]);
    assert.ok(requests.every(({ text }) => text.includes(rule("ann")) && text.includes("You tidy parsers.")));
    const rounds = count(events, "compacted");
    const summaries = (await provider.summaries()).length;
    assert.ok(rounds >= 3 && summaries <= 2 * rounds, `${summaries} summaries for ${rounds} rounds`);
    assert.equal(options.store.size, rounds + 1);
    const kinds = new Set(
      requests.filter(({ text }) => text.includes("SUMMARISED")).flatMap(({ kinds }) => kinds),
    );
    assert.ok(kinds.isSupersetOf(new Set(["image", "reasoning", "call", "result"])));
    assert.doesNotMatch(JSON.stringify(histories), /SUMMARISED/);

    await say("ann", "Recall ann/b3.rs.");
    const answer = (await provider.requests()).at(-1).text.split("Recall ann/b3.rs.").at(-1);
    assert.match(answer, /sr\.3b\/nna/);
  });

  for (const stream of [false, true]) {
    test(`${api}: a wrongly declared window costs one refusal, ${stream ? "" : "not "}streaming`, async (t) => {
      const provider = await start(t, { window: 10_000 });
      const { say } = await host(provider.url, api, { window: 200_000 });
      for (let turn = 0; turn < 16; turn++) await say("ann", `Read a${turn}.rs Read b${turn}.rs`, { stream });
      const refused = (await provider.control()).filter(({ outcome }) => outcome !== "answered");
      assert.deepEqual(
        refused.map(({ outcome }) => outcome),
        ["too long"],
      );
    });
  }

  test(`${api}: a result or a paste larger than the window is shortened`, async (t) => {
    const provider = await start(t);
    const { say } = await host(provider.url, api, {});
    await say("ann", "Read huge.rs and Read small.rs");
    await say("ann", "A long paste. ".repeat(8000), { image: true });
    assert.deepEqual(outcomes(await provider.control()), ["answered"]);
  });
}

test("a failing summariser is a warning, and the conversation goes on", async (t) => {
  const provider = await start(t, { summaries: "fail" });
  const events = [];
  await (await host(provider.url, "chat", { onEvent: (event) => events.push(event) })).talk("ann", 0, 36);
  assert.deepEqual(outcomes(await provider.requests()), ["answered"]);
  assert.ok((await provider.requests()).every(({ text }) => text.includes(rule("ann"))));
  assert.ok(count(events, "failed") > 0);
  assert.ok(warnings.some(({ message }) => message?.includes("no model wrote a summary")));
});

test("a summary runs in the background, and a wait for it can be aborted", async (t) => {
  const provider = await start(t, { summaries: "hold" });
  const stop = new AbortController();
  const onEvent = ({ type }) => type === "waiting" && sleep(20).then(() => stop.abort());
  const summariser = createOpenAI({ baseURL: provider.url, apiKey: "none" }).chat("small");
  const { say, talk } = await host(provider.url, "chat", { onEvent, summariser });
  await assert.rejects(talk("ann", 0, 100, stop.signal), { name: "AbortError" });
  const calls = await provider.control({ summaries: "answer" });
  assert.equal(calls.find((call) => call.is_summary).model, "small");
  assert.equal(calls.at(-1).is_summary, false);

  await say("ann", "Read one.rs Read two.rs Read three.rs");
  assert.match((await provider.requests()).at(-1).text, /SUMMARISED/);
  assert.deepEqual(outcomes(await provider.control()), ["answered"]);
});

test("two conversations at once share nothing", async (t) => {
  const provider = await start(t);
  const { say, talk } = await host(provider.url, "chat", {});
  await Promise.all(["ann", "bob"].map((name) => say(name, "Hello.").then(() => talk(name, 0, 30))));
  const calls = await provider.control();
  assert.deepEqual(outcomes(calls), ["answered"]);
  for (const [name, other] of [
    ["ann", "bob"],
    ["bob", "ann"],
  ]) {
    const own = calls.filter(({ text }) => text.includes(rule(name)));
    assert.match(own.at(-1).text, /SUMMARISED/);
    assert.ok(own.every(({ text }) => !text.includes(`${other}/`) && !text.includes(rule(other))));
  }
});

test("older images give way when the provider refuses more", async (t) => {
  const provider = await start(t, { max_images: 3 });
  const { say } = await host(provider.url, "anthropic", {});
  for (let turn = 0; turn < 8; turn++) await say("ann", `Picture ${turn}.`, { image: true });
  assert.deepEqual(outcomes(await provider.control()), ["answered", "too many images"]);
  assert.equal((await provider.requests()).at(-1).kinds.at(-1), "image");
});

test("a bad option is named at once", async () => {
  const model = createOpenAI({ apiKey: "none" })("mock");
  await assert.rejects(compacting(model), /`window`/);
  await assert.rejects(compacting(model, { window: 9000, percnt: 3 }), /percnt/);
});

test("the README's program runs, and its process ends", async (t) => {
  const provider = await start(t);
  const env = { ...process.env, OPENAI_BASE_URL: provider.url, OPENAI_API_KEY: "none" };
  await promisify(execFile)(process.execPath, ["readme.ts"], { env });
  assert.deepEqual(outcomes(await provider.requests()), ["answered"]);
});
