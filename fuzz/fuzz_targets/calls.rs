//! Any text, as a command, a script, a patch or a result, leaves a record that keeps the user's words.
#![no_main]

use smart_compaction::{Compactor, JobOptions, Limits, Message, Part, Role, View, recall};

const REQUEST: &str = "Mend the parser.";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let command = serde_json::json!({ "command": text }).to_string();
    let calls = [("bash", &*command), ("powershell", &command), ("exec", text), ("apply_patch", text)];
    let steps = calls.into_iter().flat_map(|(name, arguments)| {
        [
            Message::new(Role::Assistant, vec![Part::tool_call(name, name, arguments)]),
            Message::new(Role::Tool, vec![Part::tool_result(name, text, false)]),
        ]
    });
    let view = View::new(std::iter::once(Message::text(Role::User, REQUEST)).chain(steps));
    let carried = Compactor::new(Limits::window(200_000)).carried(&view, JobOptions::new());
    assert!(carried.is_ok_and(|carried| carried.contains(REQUEST)));
    assert!(recall::search(&view, text.lines().next().unwrap_or_default(), 2_000).len() <= 2_000);
});
