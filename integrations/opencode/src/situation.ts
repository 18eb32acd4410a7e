import type { Plugin } from "@opencode/plugin";
import type { SessionContext } from "@opencode/plugin/promise/session";
import type { Config, RunningWork } from "../../client/index.ts";
import { archive } from "./archive.ts";
import { type ModelRef, modelName, toConversation } from "./messages.ts";
import { asker, type Host } from "./model.ts";

export interface Loaded {
  context: Plugin.Context;
  host: Host;
  options: Config;
}

/** What the library's session needs to know of a request, and the way to its summariser. */
export async function situation({ context, host, options }: Loaded, request: SessionContext) {
  const { sessionID } = request;
  const info = await context.session.get({ sessionID });
  const stored = await context.session.context({ sessionID });
  const own =
    info.model ?? stored.findLast((message) => message.type === "assistant")?.model ?? request.model;
  const chosen = (await context.agent.get({ agentID: "compaction" })).data.model ?? own;
  const { data: models } = await context.model.list();
  const limitOf = (model: ModelRef) => models.find((known) => modelName(known) === modelName(model))?.limit;
  const [window, input] = [limitOf(own)?.context ?? 0, limitOf(own)?.input || undefined];
  // Where OpenCode's own trigger is by default, so that a summary is ready by then.
  const most = input ?? window;
  const trigger = Math.min(most * 0.85, most >= 32_000 ? most - 16_000 : most);
  const config: Config = {
    ...options,
    agent: "opencode",
    percent: options.percent ?? (window ? Math.floor((100 * trigger) / window) : undefined),
    window,
    input_limit: input,
    model_window: limitOf(chosen)?.input || limitOf(chosen)?.context || undefined,
    recent_turns: "text",
    on_failure: "error",
    recall: true,
  };
  const earlier = await archive(context, sessionID).before(stored[0]);
  const current = toConversation(request, stored, own);
  const numbers = current.messages.map((_, index) => earlier.length + index);
  const params = {
    config,
    conversation: { ...current, earlier, numbers },
    repo: info.location.directory,
    other_conversation_model: modelName(own) !== modelName(chosen),
  };
  return { params, start: stored[0], ask: asker(host, sessionID, chosen, own) };
}

export async function runningSubagents(context: Plugin.Context, parentID: string): Promise<RunningWork[]> {
  const { data } = await context.session.list({ parentID, limit: 1000 });
  const busy = data.filter(({ time }) => (time.busy ?? 0) > (time.idle ?? 0));
  return busy.map(({ id, title }) => ({ type: "subagent", id, task: title ?? "" }));
}
