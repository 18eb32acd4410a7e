import type { Plugin as EffectPlugin } from "@opencode/plugin/effect";
import type { SessionGenerate } from "@opencode/plugin/promise/session";
import { Effect } from "effect";
import type { Ask } from "../../client/index.ts";
import { type ModelRef, modelName } from "./messages.ts";

/** OpenCode's API in its Effect form. Only there can a call be stopped. */
export type Host = EffectPlugin.Context;

/** Opens our prompts, so that the `generate` hook can tell them from other callers'. */
const MARK = "[smart-compaction]\n";

/** The session's own model is asked through the session, so that the call has its id, headers and options. */
export function asker(
  host: Host,
  sessionID: SessionGenerate["sessionID"],
  chosen: ModelRef,
  own: ModelRef,
): Ask {
  const models = { chosen, chosen_with_defaults: { ...chosen, variant: undefined }, conversation: own };
  return async (request, signal) => {
    const [model, prompt] = [models[request.model], `${request.system}\n\n${request.prompt}`];
    const isOwn = modelName(model) === modelName(own) && (!model.variant || model.variant === own.variant);
    const call = isOwn
      ? host.session.generate({ sessionID, prompt: MARK + prompt })
      : host.experimental.generate.text({ prompt, model: model as SessionGenerate["model"] });
    return { reply: { text: (await Effect.runPromise(call, { signal })).text } };
  };
}

/** Our prompt holds the conversation already, so it is sent without the session's messages and tools. */
export function isolate(request: SessionGenerate): void {
  const last = request.messages.at(-1);
  if (!last?.content.some((part) => part.type === "text" && part.text.startsWith(MARK))) return;
  Object.assign(request, { messages: [last], tools: {} });
}
