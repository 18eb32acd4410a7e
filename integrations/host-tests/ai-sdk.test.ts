import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { modelMessageSchema } from "ai";

const call = (toolCallId: string) => ({ type: "tool-call", toolCallId, toolName: "read", input: {} });
const result = (toolCallId: string, output: object) => ({
  type: "tool-result",
  toolCallId,
  toolName: "read",
  output,
});
const long = "The reading is in order.\n".repeat(2000);
const file = { data: "AAAA", mediaType: "image/png" };
const OUTPUTS = [
  ...["text", "json", "error-text", "error-json"].map((type) => ({ type, value: long })),
  { type: "execution-denied", reason: long },
  {
    type: "content",
    value: [
      { type: "text", text: long },
      { type: "image-data", ...file },
    ],
  },
];

function round(id: string, output: object) {
  const reply = [
    { type: "reasoning", text: "Read it." },
    { type: "reasoning-file", ...file },
    { type: "custom", kind: "vendor.mark" },
    { type: "text", text: "Reading." },
    call(id),
    { type: "tool-approval-request", approvalId: id, toolCallId: id },
  ];
  return [
    {
      role: "user",
      content: [
        { type: "text", text: "Read." },
        { type: "image", image: "AAAA" },
        { type: "file", ...file },
      ],
    },
    { role: "assistant", content: reply },
    {
      role: "tool",
      content: [{ type: "tool-approval-response", approvalId: id, approved: true }, result(id, output)],
    },
  ];
}

/** The `type` of each part that a message of this zod schema may hold. */
function partTypes(schema: unknown): string[] {
  const { options = [], element, shape, values = [] } = Object(schema)._zod?.def ?? {};
  return [
    ...values,
    ...[...options, element, shape?.type ?? shape?.content].filter(Boolean).flatMap(partTypes),
  ];
}

test("the sample has every part type of the AI SDK", () => {
  const held = round("a", {}).flatMap(({ content }) => content.map(({ type }) => type));
  assert.deepEqual([...new Set(partTypes(modelMessageSchema))].sort(), [...new Set(held)].sort());
});

test("the AI SDK accepts a compacted request, with each kind of output shortened", () => {
  for (const output of OUTPUTS) {
    const input = JSON.stringify({ messages: ["a", "b", "c"].flatMap((id) => round(id, output)) });
    const flags = ["compact", "-", "--emit", "history", "--target", "12000"];
    const { stdout, stderr } = spawnSync(process.env.SMART_COMPACTION_BIN ?? "", flags, {
      input,
      encoding: "utf8",
    });
    assert.doesNotMatch(stderr, /unknown type|error/);
    assert.ok(stdout.includes("context-checkpoint") && stdout.length < long.length);
    for (const message of JSON.parse(stdout)) modelMessageSchema.parse(message);
  }
});
