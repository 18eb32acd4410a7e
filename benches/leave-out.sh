#!/usr/bin/env bash
# Measures each half of the logs with weights fitted on the other half, in a copy of the repository.
set -euo pipefail
logs=$(realpath "${1:?usage: benches/leave-out.sh LOGS LOCALES}")
locales=$(realpath "${2:?usage: benches/leave-out.sh LOGS LOCALES}")
cd "$(dirname "$0")/.."
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target/leave-out}
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git ls-files -z | tar --null -T - -cf - | tar -xmf - -C "$copy"
cd "$copy"

for half in 0 1; do
    mapfile -t left_out < <(find "$logs" -name '*.json*' ! -name '*sampler*' | LC_ALL=C sort | awk "NR % 2 == $half")
    cargo bench -q --bench fit -- "$logs" "$locales" "${left_out[@]}" > weights.rs
    mv weights.rs overflow/src/weights.rs
    cargo bench -q --bench accuracy -- "${left_out[@]}"
    echo
done
