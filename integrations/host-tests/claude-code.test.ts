import assert from "node:assert/strict";
import { chmodSync, cpSync, readdirSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type TestContext, test } from "node:test";
import { HOSTS, installAsDocumented } from "./install.ts";
import { SUMMARY } from "./model.ts";
import { runIn } from "./registry.ts";
import { FACT, INTEGRATIONS, RECALL, RULE, roundOf, sandbox, write } from "./sandbox.ts";
import { type Asked, type Step, startWire } from "./wire.ts";

const PLUGIN = join(INTEGRATIONS, "claude-codex");
const RECALL_TOOL = "mcp__plugin_smart-compaction_smart-compaction__recall";
const RECORD = "Code copied the record";

const shell = (command: string, full = false): Step => ({ tool: "Bash", input: { command }, full });
const recall = (input = {}): Step => ({ tool: RECALL_TOOL, input: { ...RECALL.input, ...input } });
/** Reads enough to be worth a compaction, and then reports a full window. */
const round = (first: number): Step[] => [
  ...[0, 1, 2].map((step) => shell(`cat chapter-${first + step}.txt`)),
  {
    tool: "Bash",
    input: { command: "echo" },
    parallel: [{ command: `cat chapter-${first + 3}.txt` }],
    full: true,
  },
];

interface Setup {
  asDocumented?: boolean;
  withoutMod?: boolean;
  summarise?: () => Step;
  /** Shell code that runs before the command, with its arguments. */
  before?: string;
}

async function startClaude(
  context: TestContext,
  steps: Step[],
  { asDocumented, withoutMod, summarise, before = "" }: Setup = {},
) {
  const box = sandbox(context);
  const { url, seen } = await startWire(context, steps, summarise);
  Object.assign(box.env, {
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: "none",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_AUTO_COMPACT_WINDOW: "100000",
    CLAUDE_CODE_TMPDIR: box.home,
  });
  const flags = ["--output-format=stream-json", "--verbose", "--allowedTools=Bash,Skill,Read,Agent"];
  if (asDocumented) {
    await installAsDocumented(box, "claude-codex", "claude");
  } else {
    const command = join(box.home, "bin/smart-compaction");
    write(command, `#!/bin/sh\n${before}\nexec "$SMART_COMPACTION_BIN" "$@"\n`);
    chmodSync(command, 0o755);
    box.env.PATH = join(box.home, "bin") + delimiter + box.env.PATH;
    const plugin = join(box.home, "plugin");
    cpSync(PLUGIN, plugin, { recursive: true });
    if (withoutMod) write(join(plugin, "hooks/mod.json"), { hooks: {} });
    flags.push("--plugin-dir", plugin);
  }
  const ask = async (prompt: string, ...more: string[]) => {
    const output = await runIn(box, HOSTS.claude, ...flags, "-p", prompt, ...more);
    const notices = output.match(/"subtype":"ui_log".*?"uuid"/g)?.join("\n") ?? "";
    return { output, notices, session: /"session_id":"(.*?)"/.exec(output)?.[1] ?? "" };
  };
  const count = (kind: Asked["kind"]) => seen.filter((request) => request.kind === kind).length;
  return { box, seen, ask, count, last: () => seen.at(-1)?.body ?? "" };
}

/** Checks that each call is answered by the next message, and that there is no other result. Gives the calls' inputs. */
function pairedCalls(body: string): string[] {
  type Block = { type: string; id?: string; tool_use_id?: string; input?: object };
  const messages: { role: string; content: string | Block[] }[] = JSON.parse(body).messages;
  const blocks = messages
    .filter(({ role }) => role !== "system")
    .map(({ content }) => (Array.isArray(content) ? content : []));
  for (const [index, content] of [...blocks, []].entries()) {
    const calls = (blocks[index - 1] ?? []).flatMap(({ id }) => id ?? []);
    assert.deepEqual(content.flatMap(({ tool_use_id }) => tool_use_id ?? []).sort(), calls.sort());
  }
  return blocks.flat().flatMap(({ input }) => (input ? [JSON.stringify(input)] : []));
}

test("Claude Code accepts the plugin, and the mod's types and tests pass", async (context) => {
  const box = sandbox(context);
  await runIn(box, HOSTS.claude, "plugin", "validate", "--strict", PLUGIN);
  await runIn(box, HOSTS.claude, "plugin", "test", PLUGIN);
});

test("Claude Code, installed as documented, keeps the rule over three compactions, a resume and a fork", async (context) => {
  const steps = [
    { tool: "Skill", input: { skill: "gauging" } },
    ...[0, 4, 8].flatMap(round),
    { say: "Read." },
    { say: "Resumed." },
    ...round(12),
    recall(),
  ];
  const { box, seen, ask, count, last } = await startClaude(context, steps, { asDocumented: true });
  write(
    join(box.project, ".claude/skills/gauging/SKILL.md"),
    "---\ndescription: Gauging\n---\nRead gauges at dawn.\n",
  );
  const holdsAll = (body: string, round: number) => {
    assert.equal(roundOf(body), round);
    assert.ok(body.includes(RULE) && body.includes("Scripted notes, part 6") && body.includes("draft.txt"));
    assert.ok(!body.includes(FACT) && !body.includes(RECORD));
    assert.equal(body.split("gauging\\n\\nRead gauges at dawn.").length, 2);
  };

  const { session, notices } = await ask(`Read the chapters. ${RULE}`);
  assert.match(notices, /[\d,]+ -> [\d,]+ tokens/);
  assert.deepEqual([count("ours"), count("hosts")], [3, 0], notices);
  holdsAll(last(), 3);
  const kept = pairedCalls(last());
  assert.ok(!last().includes("signed-"), "thinking that was signed for the old history is gone");
  assert.match(kept.at(-1) ?? "", /chapter-11/);
  assert.ok(last().includes("Line 149 of chapter 11 "));

  await ask("Go on.", "--resume", session);
  holdsAll(last(), 3);
  assert.deepEqual(pairedCalls(last()), kept);

  const fork = await ask("Read more.", "--resume", session, "--fork-session");
  assert.notEqual(fork.session, session);
  holdsAll(seen.at(-2)?.body ?? "", 4);
  assert.ok(last().includes(FACT), last().slice(-3000));

  const manual = await ask("/compact Dwell on the flood marks.", "--resume", fork.session);
  assert.ok(last().includes("Dwell on the flood marks."), manual.notices);
  await ask("Go on.", "--resume", fork.session);
  assert.ok(roundOf(last()) === 5 && last().includes(RULE));
  assert.equal(count("hosts"), 0);
  for (const { kind, body } of seen) if (kind === "agent") pairedCalls(body);

  rmSync(join(box.home, ".cargo/bin/smart-compaction"));
  assert.match(
    (await ask("Go on.")).output,
    /the command is missing.*cargo install --locked --path integrations\/cli/,
  );
});

test("Claude Code's subagent is compacted from its own log, and recalls from it", async (context) => {
  const task = "Count the ferries, and never count a barge.";
  const input = {
    description: "census",
    prompt: task,
    subagent_type: "general-purpose",
    run_in_background: false,
  };
  const steps = [{ tool: "Agent", input }, ...round(0), recall(), { say: "Two." }];
  const { seen, ask, count } = await startClaude(context, steps);
  const { notices } = await ask(RULE);

  assert.deepEqual([count("ours"), count("hosts")], [1, 0], notices);
  const [next = "", found = ""] = seen.map(({ body }) => body).filter((body) => roundOf(body) === 1);
  assert.ok(next.includes(task) && !next.includes(RULE) && !next.includes(FACT) && !next.includes(RECORD));
  assert.ok(found.includes(FACT), found.slice(-2000));
});

test("Claude Code waits out server errors, and can read a file again afterwards", async (context) => {
  const read = { tool: "Read", input: { file_path: "chapter-0.txt" } };
  let failsUntil: number | undefined;
  const summarise = (): Step => {
    failsUntil ??= Date.now() + 11_000;
    return Date.now() < failsUntil ? { status: 500 } : { say: SUMMARY };
  };
  const { seen, ask, count, last } = await startClaude(context, [read, ...round(1), read], { summarise });
  const { notices } = await ask(RULE);

  assert.equal(count("hosts"), 0, notices);
  assert.ok(!seen.at(-2)?.body.includes(FACT) && roundOf(last()) === 1 && last().includes(FACT));
});

test("Claude Code's kept result is shortened where it would fill the window", async (context) => {
  const steps = [
    ...round(0).slice(0, 3),
    { tool: "Read", input: { file_path: "long.txt" }, parallel: [{ file_path: "longer.txt" }], full: true },
  ];
  const { box, ask, count, last } = await startClaude(context, steps);
  for (const name of ["long.txt", "longer.txt"])
    write(join(box.project, name), "The level was read at six, and at noon, and at dusk.\n".repeat(1500));
  const { notices } = await ask(RULE);

  assert.equal(count("hosts"), 0, notices);
  assert.match(pairedCalls(last()).join(), /long\.txt.*longer\.txt/);
  const lines = last().split("at dusk").length;
  assert.ok(lines > 100 && lines < 1500, `${lines}`);
});

test("Claude Code compacts by itself when the command crashes, and a fork's record reaches its parent", async (context) => {
  const before = `[ "$1" = serve ] && read -r line && kill -SEGV $$`;
  const steps = [...round(0), { say: "Read." }, shell("echo"), ...round(4), recall()];
  const { seen, ask, count, last } = await startClaude(context, steps, { before });
  const { session, notices } = await ask(RULE);
  assert.match(notices, /compaction is left to Claude Code: .*the command ended/);
  assert.ok(last().includes("Some reading was done.") && last().includes(RULE));

  await ask("Read more.", "--resume", session, "--fork-session");
  assert.equal(count("hosts"), 2);
  const [, record, ...more] = seen.at(-2)?.body.split(RECORD) ?? [];
  assert.ok(record?.includes(RULE) && more.length === 0);
  assert.ok(last().includes(FACT), last().slice(-2000));
});

test("Claude Code's own summary gets the record where the mod is not loaded", async (context) => {
  const { ask, count, last } = await startClaude(context, round(0), { withoutMod: true });
  await ask(RULE);

  assert.deepEqual([count("ours"), count("hosts")], [0, 1]);
  assert.ok(last().split(RECORD).length === 2 && last().includes(RULE));
});

test("Claude Code's recall stays in its own conversation when no hook runs", async (context) => {
  const path = { transcript_path: "" };
  const steps = [
    shell("cat chapter-0.txt"),
    { say: "Read." },
    { tool: RECALL_TOOL, input: Object.assign(path, RECALL.input) },
    { say: "None." },
    shell("cat chapter-0.txt"),
    recall(),
  ];
  const { box, ask, last } = await startClaude(context, steps);
  write(join(box.home, ".claude/settings.json"), {
    disableAllHooks: true,
    permissions: { allow: [RECALL_TOOL] },
  });
  const { session } = await ask("Read.");
  const projects = join(box.home, ".claude/projects");
  path.transcript_path = join(projects, readdirSync(projects)[0] ?? "", `${session}.jsonl`);

  await ask("Who signed?");
  assert.match(last(), /No earlier message matches/);
  await ask("Look again.", "--continue");
  assert.equal(last().split(FACT).length, 3, last().slice(-2000));
});
