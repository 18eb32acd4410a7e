import { createRequire } from "node:module";

/** The command that the user named, or else this platform's package, or else whatever `PATH` holds. */
export function findBinary(): string {
  if (process.env.SMART_COMPACTION_BIN) return process.env.SMART_COMPACTION_BIN;
  const file = process.platform === "win32" ? "smart-compaction.exe" : "smart-compaction";
  try {
    return createRequire(import.meta.url).resolve(
      `smart-compaction-${process.platform}-${process.arch}/${file}`,
    );
  } catch {
    return "smart-compaction";
  }
}
