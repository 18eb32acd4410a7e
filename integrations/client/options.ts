import type { Config } from "./protocol.ts";

const MODES = ["hybrid", "percent", "hard", "off"] as const;

/** The plugin's options under the library's names. An unknown or bad option is an error that names it. */
export function readOptions(options: Record<string, unknown>): Config {
  const { thresholdMode, thresholdPercent, hardLimitTokens, maxRecentTokens, ...rest } = options;
  const [unknown] = Object.keys(rest);
  if (unknown !== undefined) throw new Error(`smart-compaction: unknown option ${unknown}`);
  const mode = MODES.find((known) => known === thresholdMode);
  if (thresholdMode !== undefined && mode === undefined) {
    throw new Error(`smart-compaction: thresholdMode must be one of ${MODES.join(", ")}`);
  }
  return {
    mode,
    percent: whole("thresholdPercent", thresholdPercent, 1, 100),
    hard_limit_tokens: whole("hardLimitTokens", hardLimitTokens, 1),
    max_recent_tokens: whole("maxRecentTokens", maxRecentTokens, 0) || undefined,
  };
}

function whole(name: string, value: unknown, min: number, max?: number): number | undefined {
  if (value === undefined) return undefined;
  if (typeof value === "number" && Number.isSafeInteger(value) && value >= min && value <= (max ?? value))
    return value;
  const range = max === undefined ? `of at least ${min}` : `from ${min} to ${max}`;
  throw new Error(`smart-compaction: ${name} must be a whole number ${range}`);
}
