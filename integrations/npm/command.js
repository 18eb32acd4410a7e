#!/usr/bin/env node
import { spawn } from "node:child_process";
import { createRequire } from "node:module";

/** @param {unknown} error */
function fail(error) {
  console.error(`smart-compaction: no command for ${process.platform}-${process.arch} runs: ${error}`);
  console.error("Install again with optional dependencies, or set SMART_COMPACTION_BIN.");
  // To a host, any other status of a hook is an error or an order.
  process.exitCode = process.argv[2] === "hook" ? 0 : 1;
}

try {
  const file = process.platform === "win32" ? "smart-compaction.exe" : "smart-compaction";
  const binary =
    process.env.SMART_COMPACTION_BIN ||
    createRequire(import.meta.url).resolve(`smart-compaction-${process.platform}-${process.arch}/${file}`);
  // If the variable names this launcher, the next one goes on to the package.
  const env = { ...process.env, SMART_COMPACTION_BIN: "" };
  const child = spawn(binary, process.argv.slice(2), { stdio: "inherit", env });
  child.on("error", fail).on("exit", (code) => process.exit(code ?? 1));
  process.on("SIGTERM", () => child.kill());
} catch (error) {
  fail(error);
}
