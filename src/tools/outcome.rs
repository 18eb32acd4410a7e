use std::borrow::Cow;

use super::readable;
use crate::transcript::Part;

/// How hosts introduce an exit code, in lower case.
const LEADS: [&str; 8] = [
    "exit code",
    "<returncode>",
    "<exit_code>",
    "process exited with code",
    "command exited with code",
    "command finished with exit code",
    "the command completed with exit code",
    "command failed with exit code",
];
/// Hosts put the code in a header or a footer. Further in, such words are the program's own output.
const EDGE_LINES: usize = 5;
const EDGE_BYTES: usize = 400;

/// Whether a result is flagged as an error or reports a non-zero exit code.
pub(crate) fn failed(result: &Part) -> bool {
    match result {
        Part::ToolResult { text, is_error, .. } => *is_error || exit_code(text).is_some_and(|code| code != 0),
        Part::Hosted { is_error, .. } => *is_error,
        _ => false,
    }
}

/// The exit code that the host wrote around a command's output.
pub(crate) fn exit_code(result: &str) -> Option<i64> {
    let head = &result[..result.floor_char_boundary(EDGE_BYTES)];
    let tail = &result[result.ceil_char_boundary(result.len().saturating_sub(EDGE_BYTES))..];
    if head.starts_with("Script failed") {
        return Some(1);
    }
    if head.starts_with("Script completed") {
        // Codex's script prints what its calls returned, and any of them may have failed.
        let codes = || result.split("\"exit_code\":").skip(1).filter_map(number);
        return codes().find(|&code| code != 0).or(codes().next());
    }
    if head.starts_with("{\"") {
        return [tail, head].iter().find_map(|edge| number(edge.rsplit_once("\"exit_code\":")?.1));
    }
    head.lines().take(EDGE_LINES).chain(tail.lines().rev().take(EDGE_LINES)).find_map(|line| {
        let line = line.trim_start_matches(['[', '(']);
        let lead = LEADS
            .iter()
            .find(|lead| line.get(..lead.len()).is_some_and(|start| start.eq_ignore_ascii_case(lead)))?;
        number(line.get(lead.len()..)?)
    })
}

/// What the program printed, without the lines that the host wrote above it.
pub(crate) fn program_output(result: &str) -> Cow<'_, str> {
    let head = &result[..result.floor_char_boundary(EDGE_BYTES)];
    let has_header = ["Chunk ID:", "Exit code:", "Wall time", "Script ", "Command: "]
        .iter()
        .any(|lead| head.starts_with(lead));
    match head.find("\nOutput:").filter(|_| has_header) {
        Some(at) => readable(result[at + "\nOutput:".len()..].trim_start()),
        None => readable(result),
    }
}

/// Whether a host's notice brings the report of a subagent that ran in the background.
pub(crate) fn is_report(text: &str) -> bool {
    let opening = &text[..text.floor_char_boundary(EDGE_BYTES)];
    ["<task-notification>", "<subagent", "<teammate-message", "[Internal task completion event]"]
        .iter()
        .any(|mark| opening.contains(mark))
}

/// Whether a failed command got as far as its last part: it was not refused, and no earlier part complained.
pub(super) fn ran(result: &str) -> bool {
    const STOPS: [&str; 8] = [
        "The user ",
        "denied",
        "rejected",
        "Script failed",
        "sed: ",
        "cd: ",
        "No such file or directory\n",
        "syntax error near",
    ];
    let head = &result[..result.floor_char_boundary(EDGE_BYTES)];
    !STOPS.iter().any(|words| head.contains(words))
}

fn number(text: &str) -> Option<i64> {
    let text = text.trim_start_matches([':', ' ']);
    text.split(|letter: char| !letter.is_ascii_digit() && letter != '-').next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_hosts_exit_code() {
        for text in [
            "Exit code 2\nno rule",
            "Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code 2\nOutput:\nExit code 0",
            "no rule\n\nCommand exited with code 2",
            "Output: no rule\nError: (none)\nExit Code: 2\nSignal: 0\nBackground PIDs: (none)\nProcess Group PGID: 7",
            "<returncode>2</returncode>\n<output>\n</output>",
            "no rule\n[Command finished with exit code 2]",
            r#"{"output":"\"exit_code\":0","metadata":{"exit_code":2,"duration_seconds":0.0}}"#,
        ] {
            assert_eq!(exit_code(text), Some(2), "{text}");
            assert!(failed(&Part::tool_result("1", text, false)));
        }
    }

    #[test]
    fn output_that_mentions_a_code_is_no_failure() {
        assert!(!failed(&Part::tool_result("1", "test.go:4: expected exit code 1, got 0", false)));
        assert!(!failed(&Part::tool_result("1", "Exit code: 0\nOutput:\nExit code 1", false)));
        assert!(failed(&Part::tool_result("1", "no such file", true)));
    }
}
