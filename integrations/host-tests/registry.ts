import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { delimiter, dirname, join } from "node:path";
import type { TestContext } from "node:test";
import { promisify } from "node:util";
import type { Sandbox } from "./sandbox.ts";

/** Serves the packed tarballs on loopback, and leaves the sandbox with nothing else of ours, and no Rust. */
export async function useRegistry(test: TestContext, { env, home }: Sandbox): Promise<void> {
  const folder = process.env.SMART_COMPACTION_PACKAGES ?? "";
  const tarballs = readdirSync(folder).filter((name) => name.endsWith(".tgz"));
  const manifests = tarballs.map((file) => ({
    file,
    ...JSON.parse(
      execFileSync("tar", ["-xOf", join(folder, file), "package/package.json"], { encoding: "utf8" }),
    ),
  }));
  const server = createServer((request, response) => {
    const path = request.url?.slice(1) ?? "";
    if (tarballs.includes(path)) return void response.end(readFileSync(join(folder, path)));
    const manifest = manifests.find(({ name }) => name === path);
    if (!manifest) return void response.writeHead(404).end("{}");
    const { name, version, file } = manifest;
    const versions = { [version]: { ...manifest, dist: { tarball: `${env.npm_config_registry}${file}` } } };
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify({ name, "dist-tags": { latest: version }, versions }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  Object.assign(env, {
    SMART_COMPACTION_BIN: undefined,
    PATH: [join(home, "bin"), dirname(process.execPath), "/usr/bin", "/bin"].join(delimiter),
    npm_config_registry: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    npm_config_prefix: home,
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
  });
}

/** Runs a program in the sandbox's project, and gives all that it printed. */
export async function runIn({ project, env }: Sandbox, program: string, ...args: string[]): Promise<string> {
  const run = promisify(execFile)(program, args, {
    cwd: project,
    env,
    timeout: 180_000,
    maxBuffer: 64 << 20,
  });
  run.child.stdin?.end();
  const { stdout, stderr } = await run;
  return stdout + stderr;
}
