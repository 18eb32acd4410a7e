#!/usr/bin/env bash
# Lints, type-checks and packs the plugins. Then runs them in the four real hosts against a scripted model, installed
# by their READMEs' commands. OpenCode's command installs what is committed.
# Needs Linux, unshare, ip, git and cargo, and either Node 22.19 or later, or micromamba to install it.
# Arguments go to `node --test`, for example --test-name-pattern=Pi.
set -euo pipefail
cd "$(dirname "$0")"

# The hosts take over a gigabyte, so they are shared between checkouts.
cache=${SMART_COMPACTION_HOSTS:-${XDG_CACHE_HOME:-$HOME/.cache}/smart-compaction-hosts}
mkdir -p "$cache"
PATH=$cache/node/bin:$PATH

if ! printf '%s\n' v22.19.0 "$(node --version 2>/dev/null)" | sort --version-sort --check=quiet; then
    micromamba create --yes --quiet --prefix "$cache/node" --override-channels --channel conda-forge 'nodejs>=22.19'
    hash -r
fi
if ! cmp --silent package-lock.json "$cache/installed-lock.json"; then
    rm -f "$cache/installed-lock.json"
    cp package.json package-lock.json "$cache"
    # No install scripts, so that no host's code runs while the network is reachable.
    # Not `npm ci`, which refuses a lockfile that lacks an optional binary for another platform.
    (cd "$cache" && npm install --no-save --ignore-scripts --no-audit --no-fund)
    cp package-lock.json "$cache/installed-lock.json"
fi
ln -sfT "$cache/node_modules" node_modules

node_modules/.bin/biome ci --colors=off --error-on-warnings .
node_modules/.bin/tsc

if [ -z "${SMART_COMPACTION_BIN:-}" ]; then
    cargo build --locked --package smart-compaction-cli
    target=$(cargo metadata --no-deps --format-version 1 | node -p 'JSON.parse(fs.readFileSync(0)).target_directory')
    export SMART_COMPACTION_BIN=$target/debug/smart-compaction
fi

packages=$(mktemp -d)
trap 'rm -r "$packages"' EXIT
strip -o "$packages/command" "$SMART_COMPACTION_BIN"
node npm/pack.ts "$packages" "linux-$(node -p process.arch)=$packages/command"
export SMART_COMPACTION_PACKAGES=$packages

# The READMEs' `cargo install` runs as written, but unoptimised, and with one build folder for all tests.
export CARGO_HOME=${CARGO_HOME:-$HOME/.cargo} RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup} CARGO_NET_OFFLINE=true
export CARGO_TARGET_DIR=$(dirname "$SMART_COMPACTION_BIN")/../install
export CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16

# Only loopback is reachable, and whatever a host leaves running ends with the namespace.
unshare --map-root-user --net --pid --fork --mount-proc --kill-child \
    sh -c 'ip link set lo up && node --test --test-concurrency=1 "$@" host-tests/*.test.ts' sh "$@"
