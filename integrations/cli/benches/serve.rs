//! Times one request to a fresh `serve`, on Chat Completions bodies of 1, 10 and 100 MB.
//!
//! `cargo bench -p smart-compaction-cli --bench serve`

use std::error::Error;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

const TURNS: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    println!("| `op` | 1 MB, ms | 10 MB, ms | 100 MB, ms |\n|---|--:|--:|--:|");
    for op in ["forecast", "prepare", "compact"] {
        let requests = [1, 10, 100].map(|megabytes| {
            json!({"v": 1, "id": 1, "op": op, "params": {"body": body(megabytes)}}).to_string()
        });
        let mut best = [f64::INFINITY; 3];
        for _ in 0..TURNS {
            for (request, best) in requests.iter().zip(&mut best) {
                *best = best.min(milliseconds(request)?);
            }
        }
        println!("| `{op}` | {:.1} | {:.0} | {:.0} |", best[0], best[1], best[2]);
    }
    Ok(())
}

/// An agent that runs tests, in steps of about 2,000 bytes.
fn body(megabytes: usize) -> Value {
    let step = |step: usize| {
        let arguments = json!({"command": format!("cargo test case_{step}")}).to_string();
        let call = json!({"id": format!("c{step}"), "function": {"name": "bash", "arguments": arguments}});
        let output: String =
            (0..40).map(|line| format!("test case_{step:05}::input_{line} parses as expected\n")).collect();
        [
            json!({"role": "assistant", "content": "Next case.", "tool_calls": [call]}),
            json!({"role": "tool", "tool_call_id": call["id"], "content": output}),
        ]
    };
    let request = json!({"role": "user", "content": "Mend the parser."});
    std::iter::once(request).chain((0..megabytes * 500).flat_map(step)).collect()
}

fn milliseconds(request: &str) -> Result<f64, Box<dyn Error>> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_smart-compaction"));
    let mut server = command.arg("serve").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut input = server.stdin.take().ok_or("no input")?;
    let mut output = BufReader::new(server.stdout.take().ok_or("no output")?);
    let mut ask = |request: &str| {
        let (start, mut response) = (Instant::now(), String::new());
        writeln!(input, "{request}")?;
        output.read_line(&mut response)?;
        let elapsed = start.elapsed().as_secs_f64() * 1e3;
        let error = &serde_json::from_str::<Value>(&response)?["error"];
        if error.is_null() { Ok::<_, Box<dyn Error>>(elapsed) } else { Err(error.to_string().into()) }
    };
    // The first answer leaves the start of the process out of the time.
    let time = ask(r#"{"v":1,"id":0,"op":"version"}"#).and_then(|_| ask(request));
    drop(input);
    server.wait()?;
    time
}
