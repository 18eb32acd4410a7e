// A scripted model that speaks Anthropic Messages and OpenAI Responses, for Claude Code and Codex.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { TestContext } from "node:test";

/** `full` reports a nearly full window, which makes the host compact before its next request. */
export type Step = { say: string } | { tool: string; namespace?: string; input: object; full?: boolean };

const ASKS_FOR_SUMMARY = /CONTEXT CHECKPOINT COMPACTION|create a detailed summary of the conversation/;

/** Plays `steps` in order. `seen` gets the body of each request for a step, and "summary" for each summary. */
export async function startWire(test: TestContext, steps: Step[]): Promise<{ url: string; seen: string[] }> {
  const [seen, remaining] = [[] as string[], [...steps]];
  let count = 0;
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const write = request.url?.includes("/responses") ? responses : messages;
    if (request.method !== "POST" || request.url?.includes("count_tokens"))
      return void response.writeHead(404).end();
    let step: Step = { say: "Done." };
    if (ASKS_FOR_SUMMARY.test(body)) {
      seen.push("summary");
      step = { say: "<summary>Some reading was done.</summary>" };
    } else if (JSON.parse(body).tools?.length) {
      seen.push(body);
      step = remaining.shift() ?? step;
    }
    const events = write(step, `${count++}`, "full" in step && step.full ? 90_000 : 1000);
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, seen };
}

function messages(step: Step, id: string, input_tokens: number) {
  const usage = { input_tokens, output_tokens: 20 };
  const [content_block, delta, stop_reason] =
    "say" in step
      ? [{ type: "text", text: "" }, { type: "text_delta", text: step.say }, "end_turn"]
      : [
          { type: "tool_use", id: `toolu_${id}`, name: step.tool, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(step.input) },
          "tool_use",
        ];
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
    { type: "content_block_start", index: 0, content_block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason }, usage },
    { type: "message_stop" },
  ];
}

function responses(step: Step, id: string, input_tokens: number) {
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
