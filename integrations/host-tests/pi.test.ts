import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { on, once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type TestContext, test } from "node:test";
import { HOSTS, installAsDocumented } from "./install.ts";
import { downFor, HOST_SUMMARY, type Script, type Seen, SUMMARY, scripted, startModel } from "./model.ts";
import { runIn, useRegistry } from "./registry.ts";
import { CHAPTERS, FACT, INTEGRATIONS, RECALL, RULE, reads, roundOf, sandbox, write } from "./sandbox.ts";

interface Setup {
  binary?: string;
  /** By the README's command, or by name from the packed tarball. */
  install?: "documented" | "packed";
  provider?: string;
  settings?: object;
}

/** Leaves no summary in the background, so that each call is that of `/compact`. */
const MANUAL = { smartCompaction: { thresholdMode: "off" } };

/** Starts Pi in RPC mode. It compacts by itself at 24,000 tokens. */
async function startPi(
  context: TestContext,
  script: Script,
  { binary, install, provider = "local", settings }: Setup = {},
) {
  const box = sandbox(context);
  const { home, project, env } = box;
  const { url, seen } = await startModel(context, script);
  const models = [{ id: "main", contextWindow: 40_000, maxTokens: 4000 }];
  write(join(home, ".pi/agent/models.json"), {
    providers: { [provider]: { baseUrl: url, api: "openai-completions", apiKey: "none", models } },
  });
  write(join(home, ".pi/agent/settings.json"), {
    packages: install ? [] : [join(INTEGRATIONS, "pi")],
    compaction: { reserveTokens: 16_000, keepRecentTokens: 4000 },
    ...settings,
  });
  if (install === "documented") await installAsDocumented(box, "pi", "pi");
  if (install === "packed") {
    await useRegistry(context, box);
    await runIn(box, process.execPath, HOSTS.pi, "install", "npm:smart-compaction-pi");
  }
  const pi = spawn(process.execPath, [HOSTS.pi, "--mode", "rpc", "--model", `${provider}/main`], {
    cwd: project,
    stdio: ["pipe", "pipe", "inherit"],
    env: { ...env, SMART_COMPACTION_BIN: binary ?? env.SMART_COMPACTION_BIN, PI_OFFLINE: "1" },
  });
  const ended = once(pi, "close");
  context.after(() => pi.kill() && ended);
  const lines = createInterface({ input: pi.stdout });
  const warnings: string[] = [];
  const notes: string[] = [];
  lines.on("line", (line) => {
    const event = JSON.parse(line);
    if (event.method === "setWidget") warnings.push(...(event.widgetLines ?? []));
    if (event.method === "setStatus") notes.push(event.statusText);
  });

  const send = (command: object) => pi.stdin.write(`${JSON.stringify(command)}\n`);
  const run = async (command: object, until: string) => {
    const events = on(lines, "line", { close: ["close"], signal: AbortSignal.timeout(120_000) });
    send(command);
    for await (const [line] of events) {
      const event = JSON.parse(line);
      if (event.type === until || event.command === until) return event;
    }
    throw new Error(`Pi ended before ${until}`);
  };
  return {
    seen,
    project,
    warnings,
    notes,
    send,
    stats: async () => (await run({ type: "get_session_stats" }, "get_session_stats")).data,
    prompt: (message: string) => run({ type: "prompt", message }, "agent_settled"),
    compact: (customInstructions?: string) => run({ type: "compact", customInstructions }, "compaction_end"),
  };
}

const ofKind = (seen: Seen[], kind: Seen["kind"]) => seen.filter((request) => request.kind === kind);

test("Pi, installed as documented, compacts twice inside one turn, keeps the rule and recalls", async (context) => {
  const { seen, warnings, notes, prompt } = await startPi(
    context,
    scripted([...reads(0, CHAPTERS), RECALL]),
    { install: "documented" },
  );
  await prompt(`Read every chapter. ${RULE}`);

  assert.deepEqual(warnings, []);
  assert.equal(ofKind(seen, "hosts").length, 0);
  const [first, second] = ofKind(seen, "ours");
  assert.ok(first?.text.includes(RULE), "the start of the split turn is summarised");
  assert.match(second?.text ?? "", /<previous-summary>.*Scripted notes, part 1/s);
  const next = seen.find(({ text }) => roundOf(text) === 2)?.text ?? "";
  assert.match(notes[0] ?? "", /[\d,]+ -> [\d,]+ tokens/);
  assert.deepEqual(
    ofKind(seen, "agent")
      .slice(-2)
      .map(({ text }) => text.includes(FACT)),
    [false, true],
  );
  for (const kept of [RULE, "Scripted notes, part 5", "chapter-0.txt", "draft.txt"])
    assert.ok(next.includes(kept), kept);
});

test("Pi, with the packed plugin, takes /compact's text as the focus, and records the call's usage", async (context) => {
  const { seen, prompt, compact, stats } = await startPi(context, scripted(reads(0, 4)), {
    install: "packed",
    settings: MANUAL,
  });
  await prompt(RULE);
  const before = await stats();
  const { result } = await compact("Dwell on the flood marks.");

  assert.match(ofKind(seen, "ours")[0]?.text ?? "", /Dwell on the flood marks\./);
  assert.equal(roundOf(result.summary), 1);
  assert.equal((await stats()).tokens.output, before.tokens.output + 20);
});

test("Pi's abort ends a compaction whose model hangs, and stores nothing", async (context) => {
  const hang: Script = () => {
    pi.send({ type: "abort" });
    return new Promise(() => {});
  };
  const pi = await startPi(context, scripted(reads(0, 4), hang), { settings: MANUAL });
  await pi.prompt(RULE);
  assert.equal((await pi.compact()).aborted, true);
  await pi.seen.at(-1)?.closed;
  await pi.prompt("Go on.");

  assert.deepEqual(
    pi.seen.slice(-2).map(({ kind }) => kind),
    ["ours", "agent"],
  );
  assert.match(pi.seen.at(-1)?.text ?? "", /Line 149 of chapter 0 /);
});

test("Pi gets a checkpoint made without a model when every attempt fails", async (context) => {
  const { warnings, prompt, compact } = await startPi(
    context,
    scripted(reads(0, 4), () => ({ text: "No headings here." })),
  );
  await prompt(RULE);
  const { result } = await compact();

  assert.ok(result.summary.includes(RULE));
  assert.equal(result.details.smartCompaction.method, "extract");
  assert.match(warnings.join(), /no model wrote/);
});

test("Pi compacts by itself when the command is missing", async (context) => {
  const { warnings, prompt, compact } = await startPi(context, scripted(reads(0, 4)), {
    binary: "no-such-command",
  });
  await prompt(RULE);
  const { result } = await compact();

  assert.ok(result.summary.includes(HOST_SUMMARY));
  assert.match(warnings.join(), /left to Pi: cannot run no-such-command.*cargo install/);
});

test("Pi uses the plugin's threshold, and the conversation goes on while the summary is written", async (context) => {
  const settings = {
    compaction: { reserveTokens: 1000 },
    smartCompaction: { thresholdMode: "hard", hardLimitTokens: 30_000 },
  };
  const { promise: wentOn, resolve } = Promise.withResolvers<void>();
  const script = scripted(
    [...reads(0, 8), ...Array(5).fill({ tool: "read", input: { path: "draft.txt" } }), ...reads(8, 12)],
    async () => {
      await wentOn;
      return { text: SUMMARY };
    },
  );
  const pi = await startPi(
    context,
    (request) => {
      if (request.kind === "agent" && ofKind(pi.seen, "ours").length > 0) resolve();
      return script(request);
    },
    { settings },
  );
  await pi.prompt(RULE);

  assert.deepEqual(pi.warnings, []);
  assert.equal(ofKind(pi.seen, "ours").length, 1);
  assert.equal(roundOf(pi.seen.at(-1)?.text ?? ""), 1);
  assert.ok(ofKind(pi.seen, "agent").every(({ text }) => text.length / 4 < 34_000));
});

test("Pi's kept result is shortened in the request where it would not fit", async (context) => {
  const settings = { compaction: { reserveTokens: 28_000 } };
  const pi = await startPi(
    context,
    scripted([...reads(0, 1), { tool: "read", input: { path: "long.txt" } }]),
    { settings },
  );
  write(join(pi.project, "long.txt"), "The level was read at six, and at noon.\n".repeat(1200));
  await pi.prompt(RULE);

  const last = pi.seen.at(-1)?.text ?? "";
  assert.ok(
    roundOf(last) === 1 && last.includes("The level was read") && last.length / 4 < 12_000,
    `${pi.warnings} ${pi.notes} ${pi.seen.map(({ kind, text }) => kind + text.length)}`,
  );
});

test("Pi's summary call has the headers of Pi's own, the session's id among them", async (context) => {
  const headersWith = async (binary?: string) => {
    const pi = await startPi(context, scripted(reads(0, 4)), { provider: "opencode-go", binary });
    await pi.prompt(RULE);
    await pi.compact();
    const {
      host: _,
      "content-length": __,
      "x-opencode-session": session,
      ...rest
    } = pi.seen.at(-1)?.headers ?? {};
    assert.ok(session);
    return rest;
  };
  assert.deepEqual(await headersWith(), await headersWith("no-such-command"));
});

for (const [name, status] of Object.entries({ "server errors": 500, "dropped connections": 0 })) {
  test(`Pi's /compact waits out three seconds of ${name}`, async (context) => {
    const { warnings, prompt, compact } = await startPi(
      context,
      scripted(reads(0, 4), downFor(3000, status)),
      {
        settings: MANUAL,
      },
    );
    await prompt(RULE);

    assert.match((await compact()).result.summary, /Scripted notes/);
    assert.deepEqual(warnings, []);
  });
}

test("Pi's final answer does not wait for a summary, and /compact uses that summary", async (context) => {
  const { promise: isBack, resolve } = Promise.withResolvers<void>();
  const answer = { text: "The river was measured. ".repeat(3000) };
  const pi = await startPi(
    context,
    scripted([...reads(0, 3), answer], () => isBack.then(() => ({ text: SUMMARY }))),
  );
  await pi.prompt(RULE);
  resolve();
  const { result } = await pi.compact();

  assert.match(result.summary, /Scripted notes/);
  assert.deepEqual(
    pi.seen.map(({ kind }) => kind).filter((kind) => kind !== "agent"),
    ["ours"],
  );
});
