//! A host with its own message type: make a view, then follow the edits.

use smart_compaction::{Compactor, Edit, Limits, Message, Part, Role, View};

enum Turn {
    User(String),
    Assistant(String),
    Call { id: String, command: String },
    Output { id: String, text: String },
}

fn view(history: &[Turn]) -> View<'_> {
    View::new(history.iter().map(|turn| match turn {
        Turn::User(text) => Message::text(Role::User, text),
        Turn::Assistant(text) => Message::text(Role::Assistant, text),
        Turn::Call { id, command } => {
            let arguments = serde_json::json!({"command": command}).to_string();
            Message::new(Role::Assistant, [Part::tool_call(id, "bash", arguments)])
        }
        Turn::Output { id, text } => Message::new(Role::Tool, [Part::tool_result(id, text, false)]),
    }))
}

fn apply(history: &mut Vec<Turn>, edit: Edit) {
    match edit {
        Edit::Remove { range } => drop(history.drain(range)),
        Edit::Insert { at, role: Role::Assistant, text } => history.insert(at, Turn::Assistant(text)),
        Edit::Insert { at, text, .. } => history.insert(at, Turn::User(text)),
        Edit::SetText { message, text: short, .. } => {
            if let Turn::User(text) | Turn::Output { text, .. } = &mut history[message] {
                *text = short;
            }
        }
        // Only reasoning is removed, and this host keeps none.
        Edit::RemovePart { .. } => {}
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let compactor = Compactor::new(Limits::window(16_000));
    let mut history = vec![Turn::User("Check every shard. Never restart one.".to_owned())];
    for shard in 0..100 {
        let id = format!("call-{shard}");
        history.push(Turn::Call { id: id.clone(), command: format!("shardctl status {shard}") });
        history.push(Turn::Output { id, text: format!("shard {shard}: replica in sync\n").repeat(40) });

        let view = view(&history);
        if compactor.forecast(&view).is_due() {
            let compaction = compactor.job(&view)?.finish()?;
            let report = compaction.report();
            println!(
                "round {}: {} to {} tokens",
                report.round(),
                report.tokens_before(),
                report.tokens_after()
            );
            compaction.edits(&view)?.into_iter().for_each(|edit| apply(&mut history, edit));
        }
    }
    assert!(matches!(&history[0], Turn::User(checkpoint) if checkpoint.contains("Never restart one.")));
    Ok(())
}
