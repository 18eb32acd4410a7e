// A scripted model that speaks Anthropic Messages and OpenAI Responses, for Claude Code and Codex.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { TestContext } from "node:test";
import { SUMMARY } from "./model.ts";

/** `full` reports a nearly full window, which makes the host compact before its next request. */
export type Step =
  | { say: string }
  | { status: number }
  | { tool: string; namespace?: string; input: object; full?: boolean; parallel?: object[] };

/** A request that the model got. `ours` and `hosts` ask for a summary; `agent` is a step of the conversation. */
export interface Asked {
  kind: "agent" | "ours" | "hosts";
  body: string;
}

const HOSTS_PROMPT = /CONTEXT CHECKPOINT COMPACTION|create a detailed summary of the conversation/;

/** Plays `steps` in order, and answers our requests for a summary with `summarise`. */
export async function startWire(
  test: TestContext,
  steps: Step[],
  summarise: () => Step = () => ({ say: SUMMARY }),
): Promise<{ url: string; seen: Asked[] }> {
  const [seen, remaining] = [[] as Asked[], [...steps]];
  let count = 0;
  const server = createServer(async (request, response) => {
    const body = await text(request);
    if (request.method !== "POST" || request.url?.includes("count_tokens"))
      return void response.writeHead(404).end();
    const parsed = JSON.parse(body);
    const { content = "" } = parsed.messages?.findLast(({ role }: { role: string }) => role === "user") ?? {};
    const prompt: string = typeof content === "string" ? content : (content.at(-1).text ?? "");
    let step: Step = { say: "Done." };
    if (HOSTS_PROMPT.test(body)) {
      seen.push({ kind: "hosts", body });
      step = { say: "<summary>Some reading was done.</summary>" };
    } else if (prompt.includes("Resume Anchor") && !prompt.startsWith("<context-checkpoint")) {
      seen.push({ kind: "ours", body });
      step = summarise();
    } else if (parsed.tools?.length) {
      seen.push({ kind: "agent", body });
      step = remaining.shift() ?? step;
    }
    if ("status" in step) return void response.writeHead(step.status).end("{}");
    const write = request.url?.includes("/responses") ? responses : messages;
    const events = write(step, `${count++}`, "full" in step && step.full ? 90_000 : 1000);
    if (!parsed.stream && "say" in step) {
      const message = { ...Object(events[0]).message, content: [{ type: "text", text: step.say }] };
      response.writeHead(200, { "content-type": "application/json" });
      return void response.end(JSON.stringify({ ...message, stop_reason: "end_turn" }));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, seen };
}

type Reply = Exclude<Step, { status: number }>;

function messages(step: Reply, id: string, input_tokens: number) {
  const usage = { input_tokens, output_tokens: 20 };
  const blocks =
    "say" in step
      ? [
          [
            { type: "text", text: "" },
            { type: "text_delta", text: step.say },
          ],
        ]
      : [step.input, ...(step.parallel ?? [])].map((input, index) => [
          { type: "tool_use", id: `toolu_${id}_${index}`, name: step.tool, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(input) },
        ]);
  const thinking = [
    { type: "thinking", thinking: "" },
    { type: "signature_delta", signature: `signed-${id}` },
  ];
  const stop_reason = "say" in step ? "end_turn" : "tool_use";
  const message = {
    id: `msg_${id}`,
    type: "message",
    role: "assistant",
    model: "claude-sonnet-4-5",
    content: [],
    usage,
  };
  return [
    { type: "message_start", message },
    ...[thinking, ...blocks].flatMap(([content_block, delta], index) => [
      { type: "content_block_start", index, content_block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason }, usage },
    { type: "message_stop" },
  ];
}

function responses(step: Reply, id: string, input_tokens: number) {
  const item =
    "say" in step
      ? {
          type: "message",
          role: "assistant",
          id: `msg_${id}`,
          content: [{ type: "output_text", text: step.say }],
        }
      : {
          type: "function_call",
          call_id: `call_${id}`,
          name: step.tool,
          namespace: step.namespace,
          arguments: JSON.stringify(step.input),
        };
  const usage = { input_tokens, output_tokens: 20, total_tokens: input_tokens + 20 };
  return [
    { type: "response.created", response: { id: `resp_${id}` } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: `resp_${id}`, usage } },
  ];
}
