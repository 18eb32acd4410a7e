import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { TestContext } from "node:test";

export const INTEGRATIONS = dirname(import.meta.dirname);
export const RULE = "Never touch the folder called ledger, whatever happens.";
/** It stands only in the middle of the first chapter. */
export const FACT = "The weir keeper signed with the number 7741.";
export const CHAPTERS = 24;

export interface Sandbox {
  home: string;
  project: string;
  env: Record<string, string | undefined>;
}

/** An empty home folder, and a git project with chapters to read and one untracked file. */
export function sandbox(test: TestContext): Sandbox {
  const addresses = Object.values(networkInterfaces()).flat();
  assert.ok(
    addresses.every((address) => address?.internal),
    "run these tests through test-hosts.sh, which leaves only loopback",
  );

  const root = mkdtempSync(join(tmpdir(), "smart-compaction-"));
  test.after(() => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  const [home, project] = [join(root, "home"), join(root, "project")];
  const { PATH, SMART_COMPACTION_BIN } = process.env;
  const env = { HOME: home, PATH, SMART_COMPACTION_BIN };
  mkdirSync(home);

  for (let chapter = 0; chapter < CHAPTERS; chapter++) {
    const lines = Array.from(
      { length: 150 },
      (_, line) => `Line ${line} of chapter ${chapter} tells how the river was measured that year.`,
    );
    if (chapter === 0) lines[75] = FACT;
    write(join(project, `chapter-${chapter}.txt`), lines.join("\n"));
  }
  const git = (...args: string[]) => execFileSync("git", args, { cwd: project, env });
  git("init", "--quiet", "--initial-branch=main");
  git("add", ".");
  git(
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.invalid",
    "commit",
    "--quiet",
    "--message=Start",
  );
  write(join(project, "draft.txt"), "Not committed yet.\n");
  return { home, project, env };
}

export function write(path: string, content: string | object): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
}

/** Steps that read these chapters. Both hosts call the tool `read`. */
export function reads(from: number, to: number) {
  return Array.from({ length: to - from }, (_, index) => ({
    tool: "read",
    input: { path: `chapter-${from + index}.txt` },
  }));
}

export const RECALL = { tool: "recall", input: { query: "weir keeper" } };

/** The round of our checkpoint in a request; 0 if it holds none. */
export function roundOf(text: string): number {
  return Number(/<context-checkpoint v\d+ round=(\d+)/.exec(text)?.[1] ?? 0);
}
