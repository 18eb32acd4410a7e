import assert from "node:assert/strict";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runIn, useRegistry } from "./registry.ts";
import { FACT, INTEGRATIONS, RECALL, RULE, type Sandbox, sandbox, write } from "./sandbox.ts";
import { type Step, startWire } from "./wire.ts";

const CLAUDE = join(INTEGRATIONS, `node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`);
const CODEX = join(INTEGRATIONS, "node_modules/@openai/codex/bin/codex.js");
const PLUGIN = "smart-compaction@smart-compaction";

interface Host {
  name: string;
  shell(command: string): Step;
  recall: Step;
  install(box: Sandbox, url: string, marketplace: string): Promise<void>;
  ask(box: Sandbox, prompt: string): Promise<string>;
}

const HOSTS: Host[] = [
  {
    name: "Claude Code",
    shell: (command) => ({ tool: "Bash", input: { command } }),
    recall: { ...RECALL, tool: "mcp__plugin_smart-compaction_smart-compaction__recall" },
    async install(box, url, marketplace) {
      Object.assign(box.env, {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: "none",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        CLAUDE_CODE_AUTO_COMPACT_WINDOW: "100000",
      });
      await runIn(box, CLAUDE, "plugin", "marketplace", "add", marketplace);
      await runIn(box, CLAUDE, "plugin", "install", PLUGIN);
    },
    ask: (box, prompt) =>
      runIn(box, CLAUDE, "-p", prompt, "--output-format=stream-json", "--verbose", "--allowedTools", "Bash"),
  },
  {
    name: "Codex",
    shell: (cmd) => ({ tool: "exec_command", input: { cmd } }),
    recall: { ...RECALL, namespace: "mcp__smart_compaction" },
    async install(box, url, marketplace) {
      box.env.MOCK_KEY = "none";
      const config = [
        'model = "gpt-5.5"',
        'model_provider = "mock"',
        "model_auto_compact_token_limit = 50000",
        "[model_providers.mock]",
        'name = "mock"',
        `base_url = "${url}/v1"`,
        'env_key = "MOCK_KEY"',
        'wire_api = "responses"',
      ];
      write(join(box.home, ".codex/config.toml"), `${config.join("\n")}\n`);
      await runIn(box, process.execPath, CODEX, "plugin", "marketplace", "add", marketplace);
      await runIn(box, process.execPath, CODEX, "plugin", "add", PLUGIN);
    },
    // The test's namespace is the sandbox, and there is nobody to trust the hooks by hand.
    ask: (box, prompt) =>
      runIn(
        box,
        process.execPath,
        CODEX,
        "exec",
        "--sandbox=danger-full-access",
        "--dangerously-bypass-hook-trust",
        prompt,
      ),
  },
];

for (const host of HOSTS) {
  test(`${host.name} keeps the rule over two compactions, and recalls in that conversation only`, async (context) => {
    const fill = (round: number) => [
      host.shell(`echo ${round}`),
      host.shell(`echo more ${round}`),
      { ...host.shell(`echo full ${round}`), full: true },
    ];
    const steps = [
      host.shell("cat chapter-0.txt"),
      ...fill(1),
      host.shell("echo a"),
      host.shell("echo b"),
      ...fill(2),
      host.recall,
      { say: "Found." },
      host.recall,
    ];
    const { url, seen } = await startWire(context, steps);
    const box = sandbox(context);
    const marketplace = join(box.home, "checkout");
    for (const folder of [".claude-plugin", "integrations/claude-codex"]) {
      cpSync(join(INTEGRATIONS, "..", folder), join(marketplace, folder), { recursive: true });
    }
    await useRegistry(context, box);
    await runIn(box, "npm", "install", "--global", "smart-compaction");
    await host.install(box, url, marketplace);

    const output = await host.ask(box, `Read the first chapter. ${RULE}`);
    assert.equal(seen.filter((request) => request === "summary").length, 2, output.slice(-3000));
    const next = seen[seen.lastIndexOf("summary") + 1] ?? "";
    assert.ok(next.split("<user-words>").at(1)?.includes(RULE) && !next.includes(FACT), next.slice(-3000));
    assert.ok(seen.at(-1)?.includes(FACT), seen.at(-1)?.slice(-3000));
    assert.match(await runIn(box, "smart-compaction", "inspect", "--last"), /% of the window/);

    await host.ask(box, "Who signed?");
    assert.match(seen.at(-1) ?? "", /No earlier message matches/);

    rmSync(join(box.home, "bin/smart-compaction"));
    const withoutCommand = await host.ask(box, "Go on.");
    // `codex exec` prints no hook's message.
    assert.match(withoutCommand, host.name === "Codex" ? /Done\./ : /the command is missing/);
  });
}
