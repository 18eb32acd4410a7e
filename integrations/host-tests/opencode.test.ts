import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { promisify } from "node:util";
import { HOST_SUMMARY, type Script, type Seen, SUMMARY, scripted, startModel } from "./model.ts";
import { useRegistry } from "./registry.ts";
import { CHAPTERS, FACT, INTEGRATIONS, RECALL, RULE, reads, roundOf, sandbox, write } from "./sandbox.ts";

const OPENCODE = join(INTEGRATIONS, `node_modules/@opencode/cli-linux-${process.arch}/bin/opencode`);
/** Far below the window, so that only the plugin can have asked for a compaction. */
const LOW_THRESHOLD = { thresholdMode: "hard", hardLimitTokens: 30_000 };

interface Setup {
  options?: object;
  config?: object;
  window?: number;
  binary?: string;
  session?: string;
}

/** Returns the model's requests, and a function that runs one more turn of the session and gives the log. */
async function startOpenCode(context: TestContext, script: Script, { packed = false } = {}) {
  const box = sandbox(context);
  const { home, project, env } = box;
  if (packed) await useRegistry(context, box);
  const { url, seen } = await startModel(context, script);
  const turn = async (
    prompt: string,
    { options, config, window = 200_000, binary, session = "ses_test" }: Setup,
  ) => {
    const model = {
      limit: { context: window, output: 4000 },
      variants: [{ id: "high", body: { reasoning_effort: "high" } }],
    };
    write(join(home, ".config/opencode/opencode.json"), {
      model: "local/main",
      snapshots: false,
      providers: {
        local: {
          package: "@opencode/ai/providers/openai-compatible",
          settings: { baseURL: url, apiKey: "none" },
          models: { main: model, scribe: model },
        },
      },
      plugins: [{ package: packed ? "smart-compaction-opencode" : join(INTEGRATIONS, "opencode"), options }],
      ...config,
    });
    const args = ["run", "--standalone", "--auto", "--print-logs", "--title=test", `--session=${session}`];
    const run = promisify(execFile)(OPENCODE, args, {
      cwd: project,
      timeout: 300_000,
      maxBuffer: 64 << 20,
      env: {
        ...env,
        SMART_COMPACTION_BIN: binary ?? env.SMART_COMPACTION_BIN,
        OPENCODE_DISABLE_AUTOUPDATE: "1",
        OPENCODE_DISABLE_MODELS_FETCH: "1",
      },
    });
    run.child.stdin?.end(prompt);
    return (await run).stderr;
  };
  return { seen, turn };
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
  const second = seen.indexOf(ofKind(seen, "ours")[1] as Seen);
  const next = seen[second + 1]?.text ?? "";
  assert.equal(roundOf(next), 2);
  for (const kept of [RULE, "Scripted notes, part 6", "chapter-0.txt", "draft.txt"])
    assert.ok(next.includes(kept), kept);
  const running = /<running-work[^>]*>(.*)<\/running-work>/s.exec(next)?.[1] ?? "";
  assert.match(running, /sleep 600/);
  assert.match(running, /bridge census/);
  assert.doesNotMatch(running, /echo over|ferry census/);
  assert.ok(lastStep(seen).includes(`of chapter ${CHAPTERS - 1} `) || roundOf(lastStep(seen)) > 2);
});

test("OpenCode's requests get a bounded recent block, and its stored one stays whole", async (context) => {
  const { seen, turn } = await startOpenCode(context, scripted([{ text: "Noted." }, ...reads(0, 12)]));
  const recent = () => /<recent-context>\n(.*)\n<\/recent-context>/s.exec(lastStep(seen))?.[1] ?? "";
  await turn(RULE, { options: LOW_THRESHOLD });
  await turn("Read twelve chapters.", { options: { ...LOW_THRESHOLD, maxRecentTokens: 1000 } });
  const trimmed = recent();
  await turn("Thanks.", { options: { thresholdMode: "off", maxRecentTokens: 0 } });
  const whole = recent();

  assert.ok(whole.startsWith("[User]: Read twelve chapters.") && whole.length > 10_000, whole);
  assert.ok(trimmed.length > 1000 && trimmed.length <= 5000, trimmed);
  assert.ok(whole.endsWith(trimmed.slice(-500)));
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
  let refuse = true;
  const summarise: Script = () => {
    const move = refuse ? { status: 401, message: "Incorrect API key provided" } : { text: SUMMARY };
    refuse = false;
    return move;
  };
  const { seen, turn } = await startOpenCode(context, scripted(reads(0, CHAPTERS), summarise));
  const log = await turn(RULE, { options: LOW_THRESHOLD });

  assert.match(log, /compaction is left to OpenCode: no model wrote a summary/);
  const summaries = seen.filter(({ kind }) => kind !== "agent");
  assert.deepEqual(
    summaries.slice(0, 3).map(({ kind }) => kind),
    ["ours", "hosts", "ours"],
  );
  assert.match(summaries[2]?.text ?? "", /The host wrote this summary/);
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
  const { seen, turn } = await startOpenCode(context, scripted([]));
  assert.match(
    await turn(RULE, { options: { thresholdPercent: 120 } }),
    /thresholdPercent must be a whole number from 1 to 100/,
  );
  assert.ok(lastStep(seen).includes(RULE));
});

test("OpenCode, with the plugin by name, recalls after two compactions and a restart, in that session only", async (context) => {
  const steps = [...reads(0, CHAPTERS), { text: "Read." }, RECALL, { text: "Found." }, RECALL];
  const { seen, turn } = await startOpenCode(context, scripted(steps), { packed: true });
  await turn(RULE, { options: LOW_THRESHOLD });
  assert.ok(roundOf(lastStep(seen)) >= 2 && !lastStep(seen).includes(FACT));
  await turn("Who signed?", {});
  assert.ok(lastStep(seen).includes(FACT), lastStep(seen).slice(-2000));
  await turn("Who signed?", { session: "ses_other" });
  assert.match(lastStep(seen), /No earlier message matches/);
});
