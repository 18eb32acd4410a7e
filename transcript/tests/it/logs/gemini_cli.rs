use serde_json::{Value, json};

use super::{lines, next_request};

const EXPECTED: [&str; 5] = [
    "User: Explain @a.rs",
    "Injected: --- Content from referenced files --- fn main() {}",
    "Assistant: (Free: Plan\nRead it.) Reading. c1=read_file{} c2=read_file{} @100+12",
    "Tool: c1>text",
    "Tool: c2!missing",
];

fn messages() -> [Value; 3] {
    let call = |id, status, response| {
        json!({"id": id, "name": "read_file", "args": {}, "status": status, "resultDisplay": "shown",
               "result": [{"functionResponse": {"id": id, "response": response}}]})
    };
    let content = json!([{"text": "Explain @a.rs"}, {"text": "--- Content from referenced files ---"}, {"text": "fn main() {}"}]);
    [
        json!({"id": "1", "type": "user", "content": content}),
        json!({"id": "2", "type": "info", "content": "An update is available."}),
        json!({"id": "3", "type": "gemini", "content": "Reading.", "model": "m", "tokens": {"input": 100, "output": 5, "thoughts": 7},
               "thoughts": [{"subject": "Plan", "description": "Read it."}],
               "toolCalls": [call("c1", "success", json!({"output": "text"})), call("c2", "error", json!({"error": "missing"}))]}),
    ]
}

pub(super) fn sample() -> String {
    format!("{:#}\n", json!({"sessionId": "s", "projectHash": "p", "messages": messages()}))
}

#[test]
fn a_chat_is_read_with_its_calls() {
    assert_eq!(next_request(&sample()), EXPECTED);
}

#[test]
fn a_message_written_again_replaces_the_first_and_a_rewind_takes_one_back() {
    let [user, info, reply] = messages();
    let log = lines(&[
        json!({"sessionId": "s", "projectHash": "p"}),
        user,
        info,
        json!({"id": "3", "type": "gemini", "content": "Reading."}),
        json!({"$set": {"lastUpdated": "now"}}),
        reply,
        json!({"id": "4", "type": "user", "content": "Never mind."}),
        json!({"$rewindTo": "4"}),
    ]);
    assert_eq!(next_request(&log), EXPECTED);
}
