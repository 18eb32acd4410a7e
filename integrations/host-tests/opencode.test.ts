import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { HOSTS, installAsDocumented } from "./install.ts";
import { downFor, HOST_SUMMARY, type Script, type Seen, SUMMARY, scripted, startModel } from "./model.ts";
import { useRegistry } from "./registry.ts";
import { CHAPTERS, FACT, INTEGRATIONS, RECALL, RULE, reads, roundOf, sandbox, write } from "./sandbox.ts";

/** Far below the window, so that only the plugin can have asked for a compaction. */
const LOW_THRESHOLD = { thresholdMode: "hard", hardLimitTokens: 30_000 };

interface Setup {
  options?: object;
  config?: object;
  window?: number;
  binary?: string;
  flags?: string[];
}

/** `turn` runs one more turn of the session and gives the log. After `serve`, one server runs them all. */
async function startOpenCode(context: TestContext, script: Script, install?: "documented" | "packed") {
  const box = sandbox(context);
  const file = join(box.home, ".config/opencode/opencode.json");
  let plugin = install === "packed" ? "smart-compaction-opencode" : join(INTEGRATIONS, "opencode");
  if (install === "packed") await useRegistry(context, box);
  if (install === "documented") {
    await installAsDocumented(box, "opencode", "opencode");
    [plugin] = JSON.parse(readFileSync(file, "utf8")).plugins;
  }
  const { url, seen } = await startModel(context, script);
  const configure = ({ options, config, window = 200_000, binary }: Setup) => {
    const model = {
      limit: { context: window, output: 4000 },
      variants: [{ id: "high", body: { reasoning_effort: "high" } }],
    };
    write(file, {
      model: "local/main",
      snapshots: false,
      providers: {
        local: {
          package: "@opencode/ai/providers/openai-compatible",
          settings: { baseURL: url, apiKey: "none" },
          models: { main: model, scribe: model },
        },
      },
      plugins: [{ package: plugin, options }],
      ...config,
    });
    const env = {
      ...box.env,
      SMART_COMPACTION_BIN: binary ?? box.env.SMART_COMPACTION_BIN,
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_PASSWORD: "for this test",
    };
    return { cwd: box.project, env };
  };
  let server = "--standalone";
  const run = (setup: Setup, args: string[], input = "") => {
    const child = promisify(execFile)(HOSTS.opencode, [...args, server], {
      ...configure(setup),
      timeout: 300_000,
      maxBuffer: 64 << 20,
    });
    child.child.stdin?.end(input);
    return child;
  };
  return {
    seen,
    turn: async (prompt: string, setup: Setup) =>
      (
        await run(
          setup,
          ["run", "--auto", "--print-logs", "--title=test", ...(setup.flags ?? ["--session=ses_test"])],
          prompt,
        )
      ).stderr,
    api: async (setup: Setup, method: string, path: string, ...more: string[]) =>
      (await run(setup, ["api", method, `/api/session/ses_test/${path}`, ...more])).stdout,
    async serve(setup: Setup) {
      const child = spawn(HOSTS.opencode, ["serve", "--hostname=127.0.0.1", "--port=0"], configure(setup));
      context.after(() => child.kill("SIGKILL"));
      const [line] = await once(child.stdout, "data");
      server = `--server=${/http:\S+/.exec(String(line))?.[0]}`;
    },
  };
}

const ofKind = (seen: Seen[], kind: Seen["kind"]) => seen.filter((request) => request.kind === kind);
const lastStep = (seen: Seen[]) => ofKind(seen, "agent").at(-1)?.text ?? "";

test("OpenCode compacts twice at our threshold, and the rule and running work survive", async (context) => {
  const job = "Count the bridges.";
  const main = scripted([
    { tool: "shell", input: { command: "echo over" } },
    {
      tool: "subagent",
      input: { agent: "general", description: "ferry census", prompt: "Count the ferries." },
    },
    { text: "Two ferries." },
    { tool: "shell", input: { command: "sleep 600", background: true } },
    {
      tool: "subagent",
      input: { agent: "general", description: "bridge census", prompt: job, background: true },
    },
    ...reads(0, CHAPTERS),
  ]);
  const never = new Promise<never>(() => {});
  const { seen, turn } = await startOpenCode(context, (request) =>
    request.text.endsWith(job) ? never : main(request),
  );
  const log = await turn(`Read every chapter. ${RULE}`, { options: LOW_THRESHOLD });

  assert.doesNotMatch(log, /^smart-compaction: \D/m);
  assert.match(log, /[\d,]+ -> [\d,]+ tokens/);
  assert.equal(ofKind(seen, "hosts").length, 0);
  const next = ofKind(seen, "agent").find(({ text }) => roundOf(text) === 2)?.text ?? "";
  for (const [name, value] of Object.entries(seen[0]?.headers ?? {})) {
    if (!["content-length", "b3", "traceparent"].includes(name))
      assert.equal(ofKind(seen, "ours")[0]?.headers[name], value, name);
  }
  for (const kept of [RULE, "Scripted notes, part 5", "chapter-0.txt", "draft.txt"])
    assert.ok(next.includes(kept), kept);
  const running = /<running-work[^>]*>(.*)<\/running-work>/s.exec(next)?.[1] ?? "";
  assert.match(running, /sleep 600/);
  assert.match(running, /bridge census/);
  assert.doesNotMatch(running, /echo over|ferry census/);
  assert.ok(lastStep(seen).includes(`of chapter ${CHAPTERS - 1} `) || roundOf(lastStep(seen)) > 2);
});

test("OpenCode goes on while the summary is written, and waits out server errors", async (context) => {
  const { promise: wentOn, resolve } = Promise.withResolvers<void>();
  const [down, small] = [downFor(3000), { tool: "shell", input: { command: "sleep 1" } }];
  const script = scripted([...reads(0, 9), ...Array(10).fill(small), ...reads(9, 11)], (request) =>
    wentOn.then(() => down(request)),
  );
  const { seen, turn } = await startOpenCode(context, (request) => {
    if (request.kind === "agent" && ofKind(seen, "ours").length > 0) resolve();
    return script(request);
  });
  await turn(RULE, { options: LOW_THRESHOLD });

  assert.equal(ofKind(seen, "hosts").length, 0);
  assert.ok(roundOf(lastStep(seen)) > 0 && lastStep(seen).includes("Scripted notes"));
});

test("OpenCode's newest turns are in a request once", async (context) => {
  const { seen, turn } = await startOpenCode(context, scripted(reads(0, 14)));
  await turn(RULE, { options: LOW_THRESHOLD });
  const next = ofKind(seen, "agent").find(({ text }) => roundOf(text) === 1)?.text ?? "";
  const lines = next.match(/Line \d+ of chapter \d+ /g) ?? [];

  assert.ok(lines.length > 10 && new Set(lines).size === lines.length, next.slice(-6000));
});

test("OpenCode's interrupt stops the summary call, and the threshold still works", async (context) => {
  const { promise: called, resolve } = Promise.withResolvers<Seen>();
  let hangs = true;
  const summarise: Script = (request) => {
    resolve(request);
    return hangs ? new Promise(() => {}) : { text: SUMMARY };
  };
  const script = scripted([...reads(0, 4), { text: "Read." }, ...reads(4, 18)], summarise);
  const { seen, turn, api, serve } = await startOpenCode(context, script);
  const setup = { options: LOW_THRESHOLD };
  await serve(setup);
  await turn(RULE, setup);
  await api(setup, "POST", "compact", "--data={}");
  const call = await called;
  await api(setup, "POST", "interrupt");
  assert.equal(
    await Promise.race([call.closed.then(() => "closed"), sleep(30_000, "open", { ref: false })]),
    "closed",
  );
  assert.equal(seen.at(-1), call);

  hangs = false;
  await turn("Go on.", setup);
  assert.ok(roundOf(lastStep(seen)) > 0 && ofKind(seen, "hosts").length === 0);
});

test("OpenCode's compaction model is asked with its variant, then without, then the session's", async (context) => {
  const summarise: Script = ({ model }) => ({ text: model === "main" ? SUMMARY : "No headings here." });
  const { seen, turn } = await startOpenCode(context, scripted(reads(0, 12), summarise));
  await turn(RULE, {
    options: LOW_THRESHOLD,
    config: { agents: { compaction: { model: "local/scribe#high" } } },
  });

  const ladder = new Set(ofKind(seen, "ours").map(({ model, effort }) => `${model} ${effort ?? "default"}`));
  assert.deepEqual([...ladder], ["scribe high", "scribe default", "main default"]);
  assert.equal(roundOf(lastStep(seen)), 1);
});

test("OpenCode compacts by itself after a refused key, and we take over its checkpoint", async (context) => {
  const summarise: Script = () =>
    ofKind(seen, "hosts").length === 0
      ? { status: 401, message: "Incorrect API key provided" }
      : { text: SUMMARY };
  const { seen, turn, api, serve } = await startOpenCode(context, scripted(reads(0, CHAPTERS), summarise));
  const setup = { options: LOW_THRESHOLD };
  await serve(setup);
  await turn(RULE, setup);
  assert.equal(ofKind(seen, "agent").length, CHAPTERS + 1, "the warning costs no step");
  await turn("Go on.", setup);

  assert.match(
    await api(setup, "GET", "message?limit=200"),
    /compaction was left to OpenCode: no model wrote a summary/,
  );
  assert.equal(ofKind(seen, "hosts").length, 1);
  assert.ok(ofKind(seen, "ours").some(({ text }) => text.includes("The host wrote this summary")));
  assert.ok(roundOf(lastStep(seen)) > 0);
});

for (const [name, binary] of [
  ["is missing", "no-such-command"],
  ["crashes", "false"],
]) {
  test(`OpenCode compacts by itself when the command ${name}`, async (context) => {
    const { seen, turn } = await startOpenCode(context, scripted(reads(0, 12)));
    const log = await turn(RULE, { window: 48_000, binary });

    assert.match(log, /compaction is left to OpenCode/);
    assert.ok(lastStep(seen).includes(HOST_SUMMARY));
  });
}

test("OpenCode names a bad option and runs without the plugin", async (context) => {
  const { seen, turn } = await startOpenCode(context, scripted([]), "packed");
  assert.match(
    await turn(RULE, { options: { thresholdPercent: 120 } }),
    /thresholdPercent must be a whole number from 1 to 100/,
  );
  assert.ok(lastStep(seen).includes(RULE));
});

test("OpenCode, installed as documented, recalls after two compactions, a restart and a fork, in that session only", async (context) => {
  const steps = [
    ...reads(0, CHAPTERS),
    { text: "Read." },
    ...Array(3)
      .fill([RECALL, { text: "Done." }])
      .flat(),
  ];
  const { seen, turn } = await startOpenCode(context, scripted(steps), "documented");
  await turn(RULE, { options: LOW_THRESHOLD });
  assert.ok(roundOf(lastStep(seen)) >= 2 && !lastStep(seen).includes(FACT));
  await turn("Who signed?", { flags: ["--session=ses_test", "--fork"] });
  assert.ok(lastStep(seen).includes(FACT) && lastStep(seen).includes(RULE), lastStep(seen).slice(-2000));
  await turn("Who signed?", {});
  assert.ok(lastStep(seen).includes(FACT), lastStep(seen).slice(-2000));
  await turn("Who signed?", { flags: ["--session=ses_other"] });
  assert.match(lastStep(seen), /No earlier message matches/);
});
