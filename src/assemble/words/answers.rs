//! What the person said through a tool, and the question that gives a short answer its meaning.

use serde_json::Value;

use crate::tools::{Kind, Step, exit_code};

/// How hosts open the result of a call that the person refused, and what comes just before their words.
const REFUSALS: [(&str, &str); 4] = [
    ("The user doesn't want to proceed with this tool use.", "the user said:\n"),
    ("Permission for this tool use was denied.", "the user said:\n"),
    ("The user rejected permission to use this specific tool call", "feedback: "),
    ("Plan rejected.", "feedback: "),
];
/// What hosts append to the answers.
const ENDINGS: [&str; 3] = [" selected preview:", ". You can now continue", ". Read the answers carefully"];
/// A longer message stands by itself.
const MAX_ANSWER_BYTES: usize = 160;
const MAX_QUESTION_BYTES: usize = 200;
const MAX_OPTIONS_BYTES: usize = 700;
/// These answer a proposal too, which has no question mark.
const REPLIES: &str = "yes yep yeah no nope ok okay sure agreed approved do option both first second latter former ja nein oui non sí да нет";

/// Each question with its answer. Only the host's own tools count: an MCP server can return any text.
pub(super) fn through_tool(step: &Step, kind: Kind) -> Vec<(String, String)> {
    let Some(result) =
        step.result.filter(|_| kind == Kind::Question && !step.failed && !step.name.contains("__"))
    else {
        return Vec::new();
    };
    let arguments: Value = serde_json::from_str(step.arguments).unwrap_or_default();
    let listed = arguments["questions"].as_array().map_or(std::slice::from_ref(&arguments), Vec::as_slice);
    let json: Value = serde_json::from_str(result).unwrap_or_default();
    let wording = |asked: &Value| {
        ["question", "prompt", "message"]
            .iter()
            .find_map(|key| asked[key].as_str())
            .unwrap_or_default()
            .to_owned()
    };
    let answer = |(index, asked): (usize, &Value)| {
        let question = wording(asked);
        let keys = [asked["id"].as_str().unwrap_or_default().to_owned(), index.to_string(), question.clone()];
        let given = keys.iter().find_map(|key| json["answers"].get(key)).map(strings);
        let answer =
            given.or_else(|| quoted_answer(result, &question, listed.get(index + 1).map(wording)))?;
        Some((question, answer))
    };
    let answers: Vec<_> = listed.iter().enumerate().filter_map(answer).collect();
    if !answers.is_empty() {
        return answers;
    }
    let bare = result
        .split_once("<answer>")
        .and_then(|(_, rest)| rest.split_once("</answer>"))
        .map_or(result, |(answer, _)| answer);
    vec![(listed.iter().map(wording).collect::<Vec<_>>().join(" "), bare.trim().to_owned())]
}

/// From `"QUESTION"="ANSWER", "NEXT"=...`, as Claude Code and OpenCode write it.
fn quoted_answer(result: &str, question: &str, next: Option<String>) -> Option<String> {
    let rest = result.split_once(&format!("\"{question}\"=\""))?.1;
    let next = next.map(|next| format!(", \"{next}\"=\""));
    let own = &rest[..next.and_then(|next| rest.find(&next)).unwrap_or(rest.len())];
    let end = |text: &str| ENDINGS.iter().filter_map(|ending| text.find(ending)).min().unwrap_or(text.len());
    let (answer, after) = own.split_at(end(own));
    let notes = after.split_once(" user notes: ").map(|(_, notes)| format!("\n{}", &notes[..end(notes)]));
    Some(answer.strip_suffix('"').unwrap_or(answer).to_owned() + &notes.unwrap_or_default())
}

fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(strings).collect::<Vec<_>>().join("\n"),
        Value::Object(fields) => fields.values().map(strings).collect::<Vec<_>>().join("\n"),
        other => other.to_string(),
    }
}

/// What the person typed when refusing a call. A command that ran, and printed such words, has an exit code.
pub(super) fn with_refusal<'m>(step: &Step<'m>) -> Option<&'m str> {
    let result = step
        .result
        .filter(|result| step.failed && exit_code(result).is_none() && !step.name.contains("__"))?;
    let (_, lead) = REFUSALS.iter().find(|(opening, _)| result.starts_with(opening))?;
    Some(result.split_once(lead)?.1.trim())
}

/// The end of `reply`, where `answer` would mean nothing without it.
pub(super) fn question<'r>(reply: &'r str, answer: &str) -> Option<&'r str> {
    let reply = reply.trim_end();
    let end = &reply[reply.ceil_char_boundary(reply.len().saturating_sub(MAX_OPTIONS_BYTES))..];
    let first_word =
        answer.split(|letter: char| !letter.is_alphanumeric()).find(|word| !word.is_empty())?.to_lowercase();
    let is_mark = first_word.len() == 1 && matches!(first_word.as_bytes(), [b'0'..=b'9' | b'a'..=b'f']);
    let chooses = is_mark || first_word == "option";
    let is_reply = answer.len() <= super::SMALL_TALK_BYTES
        && (chooses || REPLIES.split(' ').any(|word| word == first_word));
    let asks = end.lines().rev().take(8).any(|line| line.trim_end_matches(['*', ' ']).ends_with(['?', '？']));
    if answer.len() > MAX_ANSWER_BYTES || !(asks || is_reply) {
        return None;
    }
    let is_option = |line: &str| {
        line.trim_start_matches(['*', '#', '-', ' '])
            .split_once(['.', ')', ':'])
            .is_some_and(|(mark, _)| mark.trim_start_matches("Option ").len() == 1)
    };
    let lines = || {
        end.split_inclusive('\n').scan(0, |at, line| Some((std::mem::replace(at, *at + line.len()), line)))
    };
    let options = lines()
        .find(|(_, line)| is_option(line))
        .filter(|_| chooses || answer.len() <= super::SMALL_TALK_BYTES);
    let last_lines = || lines().find(|(at, _)| end.len() - at <= MAX_QUESTION_BYTES);
    let start = options.or_else(last_lines).map(|(at, _)| at);
    Some(
        &end[start.unwrap_or_else(|| end.ceil_char_boundary(end.len().saturating_sub(MAX_QUESTION_BYTES)))..],
    )
}
