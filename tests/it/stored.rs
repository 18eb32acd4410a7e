//! What users stored with version 1 opens for ever. The fixtures are never edited.

use serde_json::Value;
use smart_compaction::checkpoint::Checkpoint;
use smart_compaction::transcript::openai_chat;
use smart_compaction::{Compaction, Compactor, Config, Session, UsageLog};

const HISTORY: &str = include_str!("fixtures/history.json");
const COMPACTION: &str = include_str!("fixtures/compaction-v1.json");
const CONFIG: &str = include_str!("fixtures/config-v1.json");
const SESSION: &str = include_str!("fixtures/session-v1.json");
const ANCHORED_SESSION: &str = include_str!("fixtures/session-v1-anchored.json");
const USAGE: &str = include_str!("fixtures/usage-v1.json");

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// Later releases may add keys, and must lose none.
fn holds(new: &Value, old: &Value) -> bool {
    match old {
        Value::Object(fields) => fields.iter().all(|(key, old)| holds(&new[key], old)),
        Value::Array(items) => items.iter().enumerate().all(|(index, old)| holds(&new[index], old)),
        _ => new == old,
    }
}

#[test]
fn a_stored_compaction_opens_whole_and_still_applies() {
    let compaction: Compaction = serde_json::from_str(COMPACTION).unwrap();
    assert!(holds(&serde_json::to_value(&compaction).unwrap(), &json(COMPACTION)));
    assert_eq!(Checkpoint::read(compaction.checkpoint()).unwrap().round(), 1);

    let mut history = json(HISTORY);
    assert_eq!(openai_chat::apply(&mut history, &compaction).unwrap().len(), 3);
    assert!(history[0]["content"].as_str().unwrap().contains("Never restart a shard."));
    assert_eq!(history[1], json(HISTORY)[3]);
    assert!(history[2]["content"].as_str().unwrap().contains("omitted]"));
}

#[test]
fn a_compaction_from_a_later_release_is_refused_by_name() {
    let mut stored = json(COMPACTION);
    stored["version"] = 2.into();
    assert!(
        serde_json::from_value::<Compaction>(stored).unwrap_err().to_string().contains("format version 2")
    );
}

#[test]
fn a_stored_config_opens_whole() {
    let config: Config = serde_json::from_str(CONFIG).unwrap();
    assert!(holds(&serde_json::to_value(&config).unwrap(), &json(CONFIG)));
    let (compactor, history) = (Compactor::from_config(config).unwrap(), json(HISTORY));
    assert_eq!(compactor.forecast(&openai_chat::view(&history).unwrap()).threshold(), 240_000);
}

#[test]
fn a_stored_usage_log_still_matches_its_history() {
    let (usage, history): (UsageLog, _) = (serde_json::from_str(USAGE).unwrap(), json(HISTORY));
    let view = openai_chat::view(&history).unwrap().with_usage(&usage);
    assert_eq!(view.messages()[3].usage().map(|usage| usage.prompt_tokens()), Some(90));
}

#[test]
fn a_stored_session_opens_whole_and_needs_no_new_summary() {
    let mut session: Session = serde_json::from_str(SESSION).unwrap();
    assert!(holds(&serde_json::to_value(&session).unwrap(), &json(SESSION)));
    let (compactor, history) = (Compactor::from_config(Config::default()).unwrap(), json(HISTORY));
    let outgoing = session
        .prepare(&compactor, &openai_chat::view(&history).unwrap(), |_| panic!("a new summary"))
        .unwrap();
    assert!(outgoing.compaction().unwrap().checkpoint().contains("Never restart a shard."));
}

#[test]
fn a_stored_session_with_anchors_still_knows_an_edited_history() {
    let mut session: Session = serde_json::from_str(ANCHORED_SESSION).unwrap();
    assert!(holds(&serde_json::to_value(&session).unwrap(), &json(ANCHORED_SESSION)));
    let (compactor, mut history) = (Compactor::from_config(Config::default()).unwrap(), json(HISTORY));
    history[2]["content"] = "[cleared]".into();
    let outgoing =
        session.prepare(&compactor, &openai_chat::view(&history).unwrap(), |_| panic!("a new summary"));
    assert!(outgoing.unwrap().compaction().unwrap().checkpoint().contains("Never restart a shard."));
}
