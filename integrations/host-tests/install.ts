import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { INTEGRATIONS, type Sandbox } from "./sandbox.ts";

export const HOSTS = {
  claude: join(INTEGRATIONS, `node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`),
  codex: join(INTEGRATIONS, "node_modules/@openai/codex/bin/codex.js"),
  opencode: join(INTEGRATIONS, `node_modules/@opencode/cli-linux-${process.arch}/bin/opencode`),
  pi: join(INTEGRATIONS, "node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js"),
};

/** Runs the README's install command for this host, as written, in this checkout and with the sandbox's home. */
export async function installAsDocumented(
  box: Sandbox,
  folder: string,
  host: keyof typeof HOSTS,
): Promise<void> {
  const readme = readFileSync(join(INTEGRATIONS, folder, "README.md"), "utf8");
  const blocks = [...readme.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block = ""]) => block);
  const command = blocks.find((block) => block.includes(`${host} `));
  assert.ok(command, `${folder}/README.md has no command for ${host}`);

  const bin = join(box.home, ".cargo/bin");
  mkdirSync(bin, { recursive: true });
  symlinkSync(HOSTS[host], join(bin, host));
  Object.assign(box.env, { SMART_COMPACTION_BIN: undefined, PATH: bin + delimiter + box.env.PATH });
  const rust = Object.entries(process.env).filter(([name]) => /^(CARGO|RUSTUP)_/.test(name));
  const env = { ...box.env, ...Object.fromEntries(rust), CARGO_INSTALL_ROOT: dirname(bin) };
  const run = promisify(execFile)("sh", ["-ec", command], {
    cwd: dirname(INTEGRATIONS),
    env,
    timeout: 900_000,
  });
  run.child.stdin?.end();
  await run;
}
