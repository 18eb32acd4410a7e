#!/usr/bin/env bash
# Times Pi and this project on the same Pi log, from file to summary request, in one run.
#
#   benches/versus-pi.sh NODE_MODULES [LOG [TIME_PI]]
#
# NODE_MODULES holds @earendil-works/pi-coding-agent. TIME_PI is a script that times Pi's own code and prints
# file_to_prompt_ms and prompt_bytes as JSON. Pi needs Node 22.19 or later: set NODE if `node` is older.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
modules=${1:?usage: benches/versus-pi.sh NODE_MODULES [LOG [TIME_PI]]}
log=$(realpath "${2:-$root/../shared/transcripts/pi/pi-mono-large-session.jsonl}")
time_pi=${3:-$root/../shared/tools/time_pi.mjs}
node=${NODE:-node}
command=${CARGO_TARGET_DIR:-$root/target}/release/smart-compaction

cargo build --quiet --release --manifest-path "$root/Cargo.toml" -p smart-compaction-cli
ours=$(cargo bench --quiet --manifest-path "$root/Cargo.toml" --bench speed -- prompt "$log")
pi=$("$node" "$time_pi" "$modules" "$log")

"$node" - "$pi" "$ours" "$command" "$log" <<'JS'
const { execFileSync } = require("node:child_process");
const [pi, ours] = process.argv.slice(2, 4).map((json) => JSON.parse(json));
const [command, log] = process.argv.slice(4);

function medianMs(...args) {
  const times = Array.from({ length: 101 }, () => {
    const start = performance.now();
    execFileSync(command, args, { stdio: "ignore" });
    return performance.now() - start;
  });
  return times.sort((a, b) => a - b)[50];
}

const cold = medianMs("compact", log, "--emit", "prompt") - medianMs("--version");
console.log("| From file to request | ours | Pi, warm | ratio | target |\n|---|--:|--:|--:|--:|");
for (const [name, own, theirs, target] of [
  ["warm, ms", ours.file_to_prompt_ms, pi.file_to_prompt_ms, 0.7],
  ["cold command less process start, ms", cold, pi.file_to_prompt_ms, 1.5],
  ["request, KB", ours.prompt_bytes / 1000, pi.prompt_bytes / 1000, 0.5],
]) {
  console.log(`| ${name} | ${own.toFixed(1)} | ${theirs.toFixed(1)} | ${(own / theirs).toFixed(2)} | ${target} |`);
}
JS
