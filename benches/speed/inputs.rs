//! Generated inputs: an invented agent log in Pi's format, and the worst cases in the same format.

use std::io::{self, Write};

use serde_json::{Value, json};

/// What fills a log.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
    /// Requests, reads, edits and builds.
    Work,
    /// About 100 bytes of log for each message.
    TinyMessages,
    /// One tool result: an opening, and then one text repeated.
    Result(&'static str, &'static str),
    /// One user message of one text repeated.
    Paste(&'static str),
}

/// Writes a log of about `bytes`, with enough work at its end that all of the shape is summarised.
pub(crate) fn write_log(out: impl Write, shape: Shape, bytes: usize) -> io::Result<()> {
    let mut log = Log { out, bytes: 0 };
    log.line(&json!({"type": "session", "id": "bench", "timestamp": "2026-01-01T00:00:00Z", "cwd": "/app"}))?;
    log.say("user", "Port the importer. Never edit the generated files.")?;
    match shape {
        Shape::Work => {}
        Shape::TinyMessages => {
            while log.bytes < bytes {
                log.say("assistant", "Done with that one.")?;
                log.say("user", "Good, now the next one.")?;
            }
        }
        Shape::Result(opening, unit) => {
            let output = opening.to_owned() + &unit.repeat(bytes / (json!(unit).to_string().len() - 2));
            log.step("bash", json!({"command": "make"}), &output, true)?;
        }
        Shape::Paste(unit) => log.say("user", &unit.repeat(bytes / unit.len()))?,
    }
    let mut turn = 0;
    while log.bytes < bytes || turn < 12 {
        log.turn(turn)?;
        turn += 1;
    }
    log.out.flush()
}

/// Coloured build output with progress redraws, identifiers and one error.
pub(crate) fn build_output(seed: usize) -> String {
    let hash = (seed as u128 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835);
    let unit =
        |n| format!("\x1b[32m   Compiling\x1b[0m importer_part{n} v0.{seed}.0 (crates/part{n}/src/lib.rs)\n");
    let (before, after): (String, String) = ((0..20).map(unit).collect(), (20..40).map(unit).collect());
    format!(
        "10%\r55%\r100%\nfetched https://example.com/importer/{seed} at {hash:040x}\n{before}\
         error[E0308]: mismatched types\n --> src/import/table{seed}.rs:14:9\n{after}"
    )
}

fn source(seed: usize, functions: usize) -> String {
    let function = |n| {
        format!(
            "fn parse_column{n}(row: &Row) -> Result<Cell, Error> {{\n    row.field(\"c{seed}\")?.parse()\n}}\n\n"
        )
    };
    (0..functions).map(function).collect()
}

struct Log<W> {
    out: W,
    bytes: usize,
}

impl<W: Write> Log<W> {
    fn turn(&mut self, turn: usize) -> io::Result<()> {
        let path = format!("src/import/table{}.rs", turn % 500);
        self.say("user", &format!("Now table {turn}. Keep the column order."))?;
        self.step("read", json!({"path": path}), &source(turn, 80), false)?;
        let edit = json!({"path": path, "oldText": source(turn, 8), "newText": source(turn, 10)});
        self.step("edit", edit, "Replaced the text.", false)?;
        let command = json!({"command": format!("cargo test table{turn}")});
        self.step("bash", command, &build_output(turn), turn.is_multiple_of(4))?;
        self.say("assistant", &format!("Table {turn} is ported in {path}, with two more columns."))
    }

    fn step(&mut self, name: &str, arguments: Value, output: &str, is_error: bool) -> io::Result<()> {
        let id = format!("call{}", self.bytes);
        let call = json!({"type": "toolCall", "id": id, "name": name, "arguments": arguments});
        self.message(json!({"role": "assistant", "content": [call], "stopReason": "toolUse"}))?;
        self.message(json!({"role": "toolResult", "toolCallId": id, "toolName": name, "isError": is_error,
            "content": [{"type": "text", "text": output}]}))
    }

    fn say(&mut self, role: &str, text: &str) -> io::Result<()> {
        self.message(json!({"role": role, "content": [{"type": "text", "text": text}]}))
    }

    fn message(&mut self, message: Value) -> io::Result<()> {
        self.line(&json!({"type": "message", "message": message}))
    }

    fn line(&mut self, entry: &Value) -> io::Result<()> {
        let line = entry.to_string();
        self.bytes += line.len() + 1;
        writeln!(self.out, "{line}")
    }
}
