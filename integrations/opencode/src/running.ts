import type { Plugin } from "@opencode/plugin";
import type { RunningWork } from "../../client/index.ts";

/** The shells and subagents that a session is waiting for. */
export class Running {
  readonly #context: Plugin.Context;
  readonly #shells = new Map<string, { sessionID: unknown; command: string }>();

  constructor(context: Plugin.Context) {
    this.#context = context;
  }

  /** Follows the shells until `signal` aborts: a plugin cannot list them. */
  async watch(signal: AbortSignal): Promise<void> {
    for await (const event of this.#context.event.subscribe({ signal })) {
      if (event.type === "shell.created" && event.data.info.status === "running") {
        const { id, command, metadata } = event.data.info;
        this.#shells.set(id, { sessionID: metadata.sessionID, command });
      } else if (event.type === "shell.exited" || event.type === "shell.deleted") {
        this.#shells.delete(event.data.id);
      }
    }
  }

  async list(sessionID: string): Promise<RunningWork[]> {
    const children = await this.#context.session.list({ parentID: sessionID, limit: 1000 });
    const subagents = children.data
      .filter(({ time }) => (time.busy ?? 0) > (time.idle ?? 0))
      .map(({ id, title }): RunningWork => ({ type: "subagent", id, task: title ?? "" }));
    const shells = [...this.#shells]
      .filter(([, shell]) => shell.sessionID === sessionID)
      .map(([id, { command }]): RunningWork => ({ type: "shell", id, command }));
    return [...shells, ...subagents];
  }
}
