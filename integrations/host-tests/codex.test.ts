import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { installAsDocumented } from "./install.ts";
import { runIn } from "./registry.ts";
import { FACT, RECALL, RULE, sandbox, write } from "./sandbox.ts";
import { startWire } from "./wire.ts";

const shell = (cmd: string, full = false) => ({ tool: "exec_command", input: { cmd }, full });
const recall = { ...RECALL, namespace: "mcp__smart_compaction" };

test("Codex, installed as documented, keeps the rule over two compactions, and recalls in that conversation only", async (context) => {
  const steps = [shell("cat chapter-0.txt"), shell("echo 1", true), shell("echo 2"), shell("echo 3", true)];
  const { url, seen } = await startWire(context, [...steps, recall, { say: "Found." }, recall]);
  const box = sandbox(context);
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
  await installAsDocumented(box, "claude-codex", "codex");
  // The test's namespace is the sandbox, and there is nobody to trust the hooks by hand.
  const ask = (prompt: string) =>
    runIn(box, "codex", "exec", "--sandbox=danger-full-access", "--dangerously-bypass-hook-trust", prompt);
  const last = () => seen.at(-1)?.body ?? "";

  const output = await ask(`Read the first chapter. ${RULE}`);
  assert.equal(seen.filter(({ kind }) => kind === "hosts").length, 2, output.slice(-3000));
  const next = seen[seen.findLastIndex(({ kind }) => kind === "hosts") + 1]?.body ?? "";
  assert.ok(
    next.split("Code copied the record").at(1)?.includes(RULE) && !next.includes(FACT),
    output + next.slice(-3000),
  );
  assert.ok(last().includes(FACT), last().slice(-3000));
  assert.match(await runIn(box, "smart-compaction", "inspect", "--last"), /% of the window/);

  await ask("Who signed?");
  assert.match(last(), /No earlier message matches/);

  rmSync(join(box.home, ".cargo/bin/smart-compaction"));
  assert.match(await ask("Go on."), /Done\./);
});
