// Makes the npm packages: node pack.ts OUT [PLATFORM[=BINARY]]...
// A platform with no binary is built with cargo, which needs that target's toolchain.

import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

const TARGETS: Record<string, string> = {
  "linux-x64": "x86_64-unknown-linux-musl",
  "linux-arm64": "aarch64-unknown-linux-musl",
  "darwin-x64": "x86_64-apple-darwin",
  "darwin-arm64": "aarch64-apple-darwin",
  "win32-x64": "x86_64-pc-windows-msvc",
};
const INTEGRATIONS = dirname(import.meta.dirname);
const ROOT = dirname(INTEGRATIONS);

const [out, ...platforms] = process.argv.slice(2);
if (out === undefined) throw new Error("usage: node pack.ts OUT [PLATFORM[=BINARY]]...");
const destination = resolve(out);
const manifestOf = (plugin: string) =>
  JSON.parse(readFileSync(join(INTEGRATIONS, plugin, "package.json"), "utf8"));
const { version, license } = manifestOf("pi");
const optionalDependencies = Object.fromEntries(
  Object.keys(TARGETS).map((name) => [`smart-compaction-${name}`, version]),
);

/** `files` maps a place in the package to its source. */
function pack(manifest: object, files: Record<string, string>, executable?: string): void {
  const folder = mkdtempSync(join(tmpdir(), "smart-compaction-pack-"));
  const licences = ["LICENSE-MIT", "LICENSE-APACHE"].map((name) => [name, join(ROOT, name)] as const);
  for (const [place, source] of [...Object.entries(files), ...licences]) {
    cpSync(source, join(folder, place), { recursive: true, dereference: true });
  }
  if (executable) chmodSync(join(folder, executable), 0o755);
  writeFileSync(join(folder, "package.json"), JSON.stringify({ version, license, ...manifest }, null, 2));
  execFileSync("npm", ["pack", "--silent", "--pack-destination", destination], {
    cwd: folder,
    stdio: "inherit",
  });
  rmSync(folder, { recursive: true });
}

function build(target: string, file: string): string {
  const folder = join(ROOT, "target");
  const flags = [
    "--release",
    "--locked",
    "--package=smart-compaction-cli",
    `--target=${target}`,
    `--target-dir=${folder}`,
  ];
  execFileSync("cargo", ["build", ...flags], { cwd: ROOT, stdio: "inherit" });
  return join(folder, target, "release", file);
}

mkdirSync(destination, { recursive: true });
for (const [platform = "", binary] of platforms.map((argument) => argument.split("="))) {
  const target = TARGETS[platform];
  if (!target) throw new Error(`${platform} is not one of ${Object.keys(TARGETS).join(", ")}`);
  const [os, cpu] = platform.split("-");
  const file = os === "win32" ? "smart-compaction.exe" : "smart-compaction";
  const description = `The smart-compaction command for ${platform}`;
  pack(
    { name: `smart-compaction-${platform}`, description, os: [os], cpu: [cpu] },
    { [file]: binary ?? build(target, file) },
    file,
  );
}
pack(
  {
    name: "smart-compaction",
    description: "Inspects, compacts and searches the conversations of LLM agents",
    type: "module",
    bin: "command.js",
    optionalDependencies,
  },
  { "command.js": join(INTEGRATIONS, "npm/command.js"), "README.md": join(INTEGRATIONS, "cli/README.md") },
  "command.js",
);
// A package has the repository's layout, so the plugins' imports of the client hold in both.
for (const [plugin, entry] of [
  ["pi", { pi: { extensions: ["./pi/smart-compaction.ts"] } }],
  ["opencode", { exports: { ".": "./opencode/src/index.ts" } }],
] as const) {
  const folders = ["client", `${plugin}/src`, ...(plugin === "pi" ? ["pi/smart-compaction.ts"] : [])];
  pack(
    { ...manifestOf(plugin), private: undefined, scripts: undefined, ...entry, optionalDependencies },
    {
      ...Object.fromEntries(folders.map((folder) => [folder, join(INTEGRATIONS, folder)])),
      "README.md": join(INTEGRATIONS, plugin, "README.md"),
    },
  );
}
// Node strips no types under node_modules, so this one is compiled.
const compiled = mkdtempSync(join(tmpdir(), "smart-compaction-compiled-"));
const tsc = join(INTEGRATIONS, "node_modules/.bin/tsc");
execFileSync(tsc, ["--project", join(INTEGRATIONS, "ai-sdk"), "--outDir", compiled], { stdio: "inherit" });
pack(
  { ...manifestOf("ai-sdk"), scripts: undefined, devDependencies: undefined, optionalDependencies },
  { dist: compiled, "README.md": join(INTEGRATIONS, "ai-sdk/README.md") },
);
rmSync(compiled, { recursive: true });
