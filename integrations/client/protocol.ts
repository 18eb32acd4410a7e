// The part of the `smart-compaction serve` protocol that the plugins use. See docs/serve.md.

export const VERSION = 1;

export type Part =
  | { type: "text"; text: string }
  | { type: "reasoning"; text: string }
  | { type: "tool_call"; id: string; name: string; arguments: string }
  | { type: "tool_result"; id: string; text: string; is_error: boolean }
  | { type: "media"; media_type: string }
  | { type: "opaque"; kind: string };

/** The prompt includes cached tokens, and the output includes reasoning. */
export interface Usage {
  prompt_tokens: number;
  output_tokens: number;
  reasoning_tokens: number;
  cached_tokens: number;
}

export interface Message {
  role: "system" | "user" | "injected" | "assistant" | "tool" | "checkpoint";
  parts: Part[];
  usage?: Usage;
  model?: string;
  aborted?: boolean;
}

export interface Conversation {
  messages: Message[];
  system?: string;
  tools?: unknown;
  model?: string;
  /** For each message, the number by which recall opens it. */
  numbers?: number[];
  /** The messages of earlier rounds. */
  earlier?: Message[];
}

export interface Config {
  agent?: string;
  window?: number;
  input_limit?: number;
  max_output_tokens?: number;
  model_window?: number;
  mode?: "hybrid" | "percent" | "hard" | "off";
  percent?: number;
  hard_limit_tokens?: number;
  keep_tokens?: number;
  max_recent_tokens?: number;
  recent_turns?: "messages" | "text";
  recall?: boolean;
  on_failure?: "extract" | "error";
}

export type RunningWork =
  { type: "shell"; id: string; command: string } | { type: "subagent"; id: string; task: string };

/** The messages, in the protocol's own shape or as a provider's request body. */
export type Source = { conversation: Conversation } | { body: unknown };

export type PrepareParams = Source & {
  config: Config;
  idle_ms?: number;
  usage?: Usage;
  refused?: { message: string; status?: number };
  compact?: { focus?: string };
  running?: RunningWork[];
  repo?: string;
  other_conversation_model?: boolean;
};

export interface Prepared {
  session: unknown;
  edits?: Edit[];
  history?: unknown[];
  wait: boolean;
  request: ModelRequest | null;
  job: number | null;
  meter: { forecast: { due: boolean } };
  events: { type: string; message: string; report?: Report }[];
}

export interface ModelRequest {
  system: string;
  prompt: string;
  max_output_tokens: number;
  model: "chosen" | "chosen_with_defaults" | "conversation";
  delay_ms: number;
}

export type Answer =
  | { reply: { text: string; stop_reason?: string; usage?: Usage; tool_call?: boolean } }
  | { error: { message: string; status?: number; retry_after_ms?: number } }
  | { timeout: Record<string, never> };

export interface Report {
  method: string;
  tokens_before: number;
  tokens_after: number;
  warnings: string[];
}

export type Edit =
  | { op: "set_text"; message: number; part: number; text: string }
  | { op: "remove_part"; message: number; part: number }
  | { op: "remove"; range: { start: number; end: number } }
  | { op: "insert"; at: number; role: Message["role"]; text: string };

export interface ToolDefinition {
  name: string;
  description: string;
  parameters: { type: "object" };
}

/** Beside its id, a response has exactly one of these. */
export interface Response {
  prepared?: Prepared;
  request?: ModelRequest;
  recall?: string;
  recall_tool?: ToolDefinition;
  error?: { code: string; message: string };
}
