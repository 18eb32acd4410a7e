//! What the user said through a question tool.

use serde_json::Value;

use super::{Call, Fact};

/// What hosts append to a quoted answer.
const ENDINGS: [&str; 3] = [" selected preview:", ". You can now continue", ". Read the answers carefully"];

/// Each question with its answer.
pub(super) fn of(call: &Call<'_>, result: &str) -> Vec<Fact<'static>> {
    let asked = call.arguments.value(&call.argument);
    let listed = asked.as_array().map_or(std::slice::from_ref(&asked), Vec::as_slice);
    let json: Value = serde_json::from_str(result).unwrap_or_default();
    let wording =
        |asked: &Value| asked.get("question").unwrap_or(asked).as_str().unwrap_or_default().to_owned();
    let answer = |(index, asked): (usize, &Value)| {
        let question = wording(asked);
        let keys = [asked["id"].as_str().unwrap_or_default().to_owned(), index.to_string(), question.clone()];
        let given = keys.iter().find_map(|key| json["answers"].get(key)).or(json.get("user_response"));
        let answer =
            given.map(strings).or_else(|| quoted(result, &question, listed.get(index + 1).map(wording)))?;
        // The label of a chosen option may mean nothing without its description.
        let chosen =
            asked["options"].as_array().into_iter().flatten().find(|option| option["label"] == answer);
        let meaning = chosen
            .and_then(|option| option["description"].as_str())
            .map(|text| format!(" ({answer}: {text})"));
        Some(Fact::Answered(question + &meaning.unwrap_or_default(), answer))
    };
    let answers: Vec<_> = listed.iter().enumerate().filter_map(answer).collect();
    if !answers.is_empty() {
        return answers;
    }
    let tagged = result.split_once("<answer>").and_then(|(_, rest)| rest.rsplit_once("</answer>"));
    let questions = listed.iter().map(wording).collect::<Vec<_>>().join(" ");
    vec![Fact::Answered(questions, tagged.map_or(result, |(answer, _)| answer).trim().to_owned())]
}

/// From `"QUESTION"="ANSWER", "NEXT"=...`.
fn quoted(result: &str, question: &str, next: Option<String>) -> Option<String> {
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
