#!/usr/bin/env bash
# Times Pi and this project on the same Pi log, from file to summary request, in one run.
#
#   benches/versus-pi.sh NODE_MODULES [LOG [TIME_PI]]
#
# NODE_MODULES holds @earendil-works/pi-coding-agent. TIME_PI is a script that times Pi's own code and prints
# file_to_prompt_ms and prompt_bytes as JSON. Pi needs Node 22.19 or later: set NODE if `node` is older.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
modules=$(realpath "${1:?usage: benches/versus-pi.sh NODE_MODULES [LOG [TIME_PI]]}")
log=$(realpath "${2:-$root/../shared/transcripts/pi/pi-mono-large-session.jsonl}")
time_pi=$(realpath "${3:-$root/../shared/tools/time_pi.mjs}")

cd "$root"
cargo build --quiet --release -p smart-compaction-cli

"${NODE:-node}" - "${CARGO_TARGET_DIR:-target}/release/smart-compaction" "$modules" "$log" "$time_pi" <<'JS'
const { execFileSync } = require("node:child_process");
const [command, modules, log, timePi] = process.argv.slice(2);

const json = (program, ...args) => JSON.parse(execFileSync(program, args));
const sorted = (values) => values.toSorted((a, b) => a - b);
const median = (values) => sorted(values)[values.length >> 1];

function commandMs(...args) {
  const start = performance.now();
  execFileSync(command, args, { stdio: "ignore" });
  return performance.now() - start;
}

// A shared machine has fast and slow phases, so the two sides take turns.
const rounds = Array.from({ length: 15 }, () => {
  const ours = json("cargo", "bench", "--quiet", "--bench", "speed", "--", "prompt", log);
  const pi = json(process.execPath, timePi, modules, log);
  const cold = Array.from({ length: 51 }, () => commandMs("compact", log, "--emit", "prompt") - commandMs("--version"));
  return {
    "warm, ms": [ours.file_to_prompt_ms, pi.file_to_prompt_ms],
    "cold command less process start, ms": [median(cold), pi.file_to_prompt_ms],
    "request, KB": [ours.prompt_bytes / 1000, pi.prompt_bytes / 1000],
  };
});

console.log("| From file to request | Ours | Pi, warm | Ratio | Range of the ratio |\n|---|--:|--:|--:|--:|");
for (const name of Object.keys(rounds[0])) {
  const pairs = rounds.map((round) => round[name]);
  const [ours, pi] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])).toFixed(1));
  const ratios = sorted(pairs.map(([own, theirs]) => own / theirs));
  const [middle, low, high] = [median(ratios), ratios[0], ratios.at(-1)].map((ratio) => ratio.toFixed(2));
  console.log(`| ${name} | ${ours} | ${pi} | ${middle} | ${low} to ${high} |`);
}
JS
