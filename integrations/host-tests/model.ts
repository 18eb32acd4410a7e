import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { TestContext } from "node:test";

interface Body {
  model: string;
  reasoning_effort?: string;
  messages: { role: string; content: string | { text?: string }[] | null }[];
  tools?: unknown[];
}

/** A request that the model got. `ours` and `hosts` ask for a summary; `agent` is a step of the conversation. */
export interface Seen {
  kind: "agent" | "ours" | "hosts" | "other";
  model: string;
  effort?: string;
  text: string;
  headers: IncomingHttpHeaders;
  /** Settles when the reply is complete, or the caller has hung up. */
  closed: Promise<unknown>;
}

export type Move = { text: string } | { tool: string; input: object } | { status: number; message: string };
export type Script = (request: Seen) => Move | Promise<Move>;

/** A summary that forgets everything, so that whatever survives was carried by code. */
export const SUMMARY = [
  "Primary Goal",
  "Progress Ledger",
  "Code Changes",
  "Errors",
  "Key Decisions",
  "Resume Anchor",
]
  .map((title, index) => `## ${index + 1}. ${title}\nScripted notes, part ${index + 1}: the reading goes on.`)
  .join("\n\n");
const HOSTS_PROMPT = /<template>|context summarization assistant/;
export const HOST_SUMMARY = "## Objective\n- The host wrote this summary.";

/** Serves streamed Chat Completions on loopback until the test ends. */
export async function startModel(test: TestContext, script: Script): Promise<{ url: string; seen: Seen[] }> {
  const seen: Seen[] = [];
  const server = createServer(async (request, response) => {
    const body = (await json(request)) as Body;
    const current = { ...classify(body), headers: request.headers, closed: once(response, "close") };
    const id = `call_${seen.push(current)}`;
    const move = await script(current);
    if ("status" in move) {
      if (move.status === 0) return void response.destroy();
      response.writeHead(move.status, { "content-type": "application/json" });
      response.end(JSON.stringify({ error: { message: move.message } }));
      return;
    }
    const delta =
      "text" in move
        ? { content: move.text }
        : {
            tool_calls: [
              {
                index: 0,
                id,
                type: "function",
                function: { name: move.tool, arguments: JSON.stringify(move.input) },
              },
            ],
          };
    const prompt_tokens = Math.ceil(JSON.stringify(body).length / 4);
    const chunks = [
      { choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
      {
        choices: [{ index: 0, delta: {}, finish_reason: "text" in move ? "stop" : "tool_calls" }],
        usage: { prompt_tokens, completion_tokens: 20, total_tokens: prompt_tokens + 20 },
      },
    ];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("")}data: [DONE]\n\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, seen };
}

function classify(body: Body): Omit<Seen, "headers" | "closed"> {
  const texts = body.messages.map(({ content }) =>
    typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("\n"),
  );
  const last = texts.at(-1) ?? "";
  const request = { model: body.model, effort: body.reasoning_effort, text: texts.join("\n") };
  if (HOSTS_PROMPT.test(request.text)) return { kind: "hosts", ...request };
  if (body.tools?.length) return { kind: "agent", ...request };
  return { kind: last.includes("Resume Anchor") ? "ours" : "other", ...request };
}

/** Plays `steps` in order and then stops; answers requests for a summary with `summarise`. */
export function scripted(steps: Move[], summarise: Script = () => ({ text: SUMMARY })): Script {
  const remaining = [...steps];
  return (request) => {
    if (request.kind === "agent") return remaining.shift() ?? { text: "All read." };
    return request.kind === "ours" ? summarise(request) : { text: HOST_SUMMARY };
  };
}

/** Fails for the first seconds, and then summarises. Status 0 drops the connection. */
export function downFor(ms: number, status = 500): Script {
  let until: number | undefined;
  return () => {
    until ??= Date.now() + ms;
    return Date.now() < until ? { status, message: "Internal server error" } : { text: SUMMARY };
  };
}
