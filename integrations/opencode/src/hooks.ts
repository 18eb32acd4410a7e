import type { SessionCompaction, SessionContext } from "@opencode/plugin/promise/session";
import { account, describe, type Message, type RunningWork, recall, Session } from "../../client/index.ts";
import { archive } from "./archive.ts";
import { type Loaded, runningSubagents, situation } from "./situation.ts";

/** What the plugin knows of one of OpenCode's sessions. */
class Open {
  readonly session = new Session();
  /** A plugin cannot list the shells, so it follows their events. */
  readonly shells = new Map<string, RunningWork>();
  /** While the agent works: all messages up to its last request, for recall. */
  messages: Message[] = [];
  /** Whether OpenCode was asked to compact at this crossing of the threshold. */
  hasAsked = false;
  /** Ends the compaction that OpenCode was waiting for when it was interrupted. */
  stop = new AbortController();
  warnings: string[] = [];
}

export function hooks(loaded: Loaded) {
  const { context, options } = loaded;
  const sessions = new Map<unknown, Open>();
  const open = (id: unknown) => sessions.get(id) ?? (sessions.set(id, new Open()).get(id) as Open);

  async function watch(signal: AbortSignal): Promise<void> {
    for await (const { type, data } of context.event.subscribe({ signal })) {
      if (type === "session.deleted") await archive(context, data.sessionID).forget();
      if (type.startsWith("session.execution.") && type !== "session.execution.started") {
        await rest(Object(data).sessionID);
      } else if (type === "shell.created" && data.info.status === "running") {
        const { id, command, metadata } = data.info;
        open(metadata.sessionID).shells.set(id, { type: "shell", id, command });
      } else if (type === "shell.exited" || type === "shell.deleted") {
        for (const { shells } of sessions.values()) shells.delete(data.id);
      }
    }
    for (const { session } of sessions.values()) session.close();
  }

  /** A server plugin can only warn by a message. While the agent works, one would cost a step of the model. */
  async function rest(sessionID: string): Promise<void> {
    const { stop, warnings } = open(sessionID);
    stop.abort();
    Object.assign(open(sessionID), { messages: [], hasAsked: false, stop: new AbortController() });
    if (warnings.length === 0) return;
    const description = `smart-compaction: ${warnings.splice(0).join("; ")}`;
    const text = "The user was shown a warning about a compaction. It needs no reply.";
    await context.session.synthetic({ sessionID, text, description, resume: false }).catch(console.warn);
  }

  /** Starts a summary near the threshold. Past it, once the summary is there, has OpenCode compact after this step. */
  async function beforeRequest(request: SessionContext): Promise<void> {
    const { params, ask } = await situation(loaded, request);
    const own = open(request.sessionID);
    own.messages = [...params.conversation.earlier, ...params.conversation.messages];
    if (options.mode === "off") return;
    const { meter, job } = await own.session.step("end_turn", params, ask);
    const asks = meter.forecast.due && job === null && !own.hasAsked;
    own.hasAsked = meter.forecast.due && (asks || own.hasAsked);
    if (asks) await context.session.compact({ sessionID: request.sessionID, delivery: "steer" });
  }

  /** Without a result, OpenCode compacts in its own way. */
  async function compact(request: SessionCompaction): Promise<void> {
    const { session, shells, stop, warnings } = open(request.sessionID);
    try {
      const { params, ask, start } = await situation(loaded, request);
      const { earlier, messages } = params.conversation;
      await archive(context, request.sessionID).keep(start, earlier.length, messages);
      const running = [...shells.values(), ...(await runningSubagents(context, request.sessionID))];
      const { checkpoint, report, kept } = await session.compact({ ...params, running }, ask, stop.signal);
      // The checkpoint holds the newest turns, so OpenCode need only keep a prompt that awaits its answer.
      const texts = kept.flatMap(({ parts }) => parts.flatMap((part) => ("text" in part ? [part.text] : [])));
      const recent = texts.length > 0 ? `[User]: ${texts.join("\n")}` : "";
      request.result = { summary: checkpoint, metadata: { smartCompaction: report, keepID: null, recent } };
      console.warn(account(report).size);
      warnings.push(...account(report).warnings);
    } catch (error) {
      if (!stop.signal.aborted) warnings.push(`compaction was left to OpenCode: ${describe(error)}`);
    }
  }

  const search = (sessionID: string, call: unknown) =>
    recall({ conversation: { messages: open(sessionID).messages } }, call);
  return { watch, beforeRequest, compact, search };
}
