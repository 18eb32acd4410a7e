//! Time and peak memory of each crate and of the pipeline.
//!
//! ```text
//! cargo bench --bench speed                  all tables, on generated input
//! cargo bench --bench speed -- crates        one table: crates, scaling or worst
//! cargo bench --bench speed -- prompt LOG    warm medians for one log, as JSON
//! ```
//!
//! Every row runs in a process of its own, so that its peak memory is its own. Peaks need Linux.

mod inputs;

use std::fs::{self, File};
use std::hint::black_box;
use std::io::BufWriter;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use inputs::Shape;
use smart_compaction::checkpoint::{Block, Checkpoint, Entry, Sections, Summary};
use smart_compaction::overflow::Estimator;
use smart_compaction::transcript::Log;
use smart_compaction::{Compactor, Limits, bounding, identifiers};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
/// Returns a size, so that the work cannot be optimised away.
type Work = fn(&str) -> Result<usize>;

const MB: usize = 1_000_000;

/// These read 10 MB of build output.
const ON_TEXT: [(&str, Work); 7] = [
    ("overflow: estimate", |text| Ok(Estimator::default().tokens(text) as usize)),
    ("bounding: clean", |text| Ok(bounding::clean(text).len())),
    ("bounding: excerpt", |text| Ok(bounding::excerpt(text, 4000).len())),
    ("identifiers: find", |text| Ok(identifiers::find(text).count())),
    ("identifiers: names", |text| Ok(identifiers::names(text).count())),
    ("identifiers: redact", |text| Ok(identifiers::redact(text).text().len())),
    ("checkpoint: write and read back", write_and_read_back),
];

/// These read a log.
const ON_LOG: [(&str, Work); 4] = [
    ("transcript: read", read),
    ("pipeline: forecast", |log| Ok(compactor().forecast(&Log::read(log)?.view()).expected() as usize)),
    ("pipeline: prompt", prompt),
    ("pipeline: checkpoint", |log| {
        Ok(compactor().job(&Log::read(log)?.view())?.finish()?.checkpoint().len())
    }),
];

const WORST: [(&str, Shape); 7] = [
    ("one line", Shape::Result("", "x")),
    ("tiny messages", Shape::TinyMessages),
    ("an unclosed escape sequence", Shape::Result("\x1b]0;", "title ")),
    ("only unclosed escape sequences", Shape::Result("", "\x1b]")),
    ("only error lines", Shape::Result("", "error: a\nerror: b\n")),
    ("http:// as output", Shape::Result("", "http://")),
    ("http:// as a paste", Shape::Paste("http://")),
];

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => crates().and_then(|()| scaling()).and_then(|()| worst()),
        ["crates"] => crates(),
        ["scaling"] => scaling(),
        ["worst"] => worst(),
        ["prompt", log] => one_log(log),
        ["row", name, input] => row(name, input),
        _ => Err("usage: speed [crates | scaling | worst | prompt LOG]".into()),
    }
}

fn compactor() -> Compactor {
    Compactor::new(Limits::window(200_000))
}

fn read(log: &str) -> Result<usize> {
    Ok(Log::read(log)?.view().messages().len())
}

/// The bytes of the first summary request.
fn prompt(log: &str) -> Result<usize> {
    let (log, compactor) = (Log::read(log)?, compactor());
    let view = log.view();
    let request = compactor.job(&view)?.request().ok_or("the job asks for no summary")?;
    Ok(request.system().len() + request.prompt().len())
}

fn write_and_read_back(text: &str) -> Result<usize> {
    let mut checkpoint = Checkpoint::new(1, Summary::new(&Sections::default(), vec!["Done.".to_owned(); 6]));
    checkpoint.set_block(Block::Recent, text.split("10%").map(|text| Entry::new("User", text)).collect(), 0);
    Ok(Checkpoint::read(&checkpoint.to_string())?.entries(Block::Recent).len())
}

fn crates() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (text, log) = (folder.path().join("text"), folder.path().join("log"));
    fs::write(
        &text,
        (0..10 * MB / inputs::build_output(1000).len()).map(inputs::build_output).collect::<String>(),
    )?;
    write_log(&log, Shape::Work, 10 * MB)?;

    println!("\n| On 10 MB, from the file | ms | MB/s | peak MB |\n|---|--:|--:|--:|");
    for (cases, input) in [(&ON_TEXT[..], &text), (&ON_LOG[..], &log)] {
        for (name, _) in cases {
            let Figures { ms, file_mb, peak_mb } = measure(name, input)?;
            println!("| {name} | {ms:.1} | {:.0} | {peak_mb:.0} |", file_mb / ms * 1000.0);
        }
    }
    #[cfg(feature = "worktree")]
    {
        let Figures { ms, peak_mb, .. } = measure("worktree", Path::new(env!("CARGO_MANIFEST_DIR")))?;
        println!("| worktree: capture this repository | {ms:.1} | | {peak_mb:.0} |");
    }
    Ok(())
}

fn scaling() -> Result<()> {
    println!(
        "\n| Log MB | to | ms | times the size before | peak MB | peak / file |\n|--:|---|--:|--:|--:|--:|"
    );
    for goal in ["prompt", "checkpoint"] {
        let mut before = None;
        for Figures { ms, file_mb, peak_mb } in at_sizes(goal, Shape::Work, [1, 10, 100])? {
            let growth = before.replace(ms).map(|before| format!("{:.1}", ms / before)).unwrap_or_default();
            println!(
                "| {file_mb:.0} | {goal} | {ms:.1} | {growth} | {peak_mb:.0} | {:.1} |",
                peak_mb / file_mb
            );
        }
    }
    Ok(())
}

fn worst() -> Result<()> {
    println!(
        "\n| Worst case | to | ms at 10 MB | ms at 100 MB | times | peak / file |\n|---|---|--:|--:|--:|--:|"
    );
    for (name, shape) in WORST {
        for goal in ["prompt", "checkpoint"] {
            let [Figures { ms: before, .. }, Figures { ms, file_mb, peak_mb }] =
                at_sizes(goal, shape, [10, 100])?;
            println!(
                "| {name} | {goal} | {before:.0} | {ms:.0} | {:.1} | {:.1} |",
                ms / before,
                peak_mb / file_mb
            );
        }
    }
    Ok(())
}

/// A shared machine has slow phases, so the sizes take turns and each keeps the best of three.
fn at_sizes<const N: usize>(goal: &str, shape: Shape, sizes_mb: [usize; N]) -> Result<[Figures; N]> {
    let log = tempfile::NamedTempFile::new()?;
    let mut best = sizes_mb.map(|_| Figures { ms: f64::INFINITY, file_mb: 0.0, peak_mb: 0.0 });
    for _ in 0..3 {
        for (size, best) in sizes_mb.iter().zip(&mut best) {
            write_log(log.path(), shape, size * MB)?;
            let figures = measure(&format!("pipeline: {goal}"), log.path())?;
            if figures.ms < best.ms {
                *best = figures;
            }
        }
    }
    Ok(best)
}

/// Measures as Pi is measured: the median of 101 runs after 10, each of which reads the file.
fn one_log(log: &str) -> Result<()> {
    let warm = |work: Work| -> Result<f64> {
        let times = (0..111).map(|_| time(|| work(&fs::read_to_string(log)?))).collect::<Result<Vec<_>>>()?;
        Ok(median_ms(times[10..].to_vec()))
    };
    let (read_ms, prompt_ms, bytes) = (warm(read)?, warm(prompt)?, prompt(&fs::read_to_string(log)?)?);
    println!(r#"{{"read_ms":{read_ms:.3},"file_to_prompt_ms":{prompt_ms:.3},"prompt_bytes":{bytes}}}"#);
    Ok(())
}

fn write_log(path: &Path, shape: Shape, bytes: usize) -> Result<()> {
    Ok(inputs::write_log(BufWriter::new(File::create(path)?), shape, bytes)?)
}

struct Figures {
    ms: f64,
    file_mb: f64,
    peak_mb: f64,
}

fn measure(name: &str, input: &Path) -> Result<Figures> {
    let child = Command::new(std::env::current_exe()?).args(["row", name]).arg(input).output()?;
    let printed = String::from_utf8(child.stdout)?;
    let failure = || format!("{name}: {}", String::from_utf8_lossy(&child.stderr));
    let (ms, peak_mb) = printed.trim().split_once(' ').ok_or_else(failure)?;
    Ok(Figures {
        ms: ms.parse()?,
        file_mb: fs::metadata(input)?.len() as f64 / MB as f64,
        peak_mb: peak_mb.parse()?,
    })
}

/// The child's side of [`measure`]: the peak of the first run, and the median of the runs in about a second after it.
fn row(name: &str, input: &str) -> Result<()> {
    let run = || match ON_TEXT.iter().chain(&ON_LOG).find(|case| case.0 == name) {
        Some((_, work)) => work(&fs::read_to_string(input)?),
        #[cfg(feature = "worktree")]
        None if name == "worktree" => {
            Ok(smart_compaction::worktree::Worktree::at(input).capture(&[]).render(8000).len())
        }
        None => Err(format!("no case is named {name}").into()),
    };
    time(run)?;
    let peak_mb = peak_mb().unwrap_or(f64::NAN);
    let mut times = Vec::new();
    while times.iter().sum::<Duration>() < Duration::from_secs(1) {
        times.push(time(run)?);
    }
    println!("{} {peak_mb}", median_ms(times));
    Ok(())
}

fn time(work: impl Fn() -> Result<usize>) -> Result<Duration> {
    let start = Instant::now();
    black_box(work()?);
    Ok(start.elapsed())
}

fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}

fn peak_mb() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kib: f64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kib * 1024.0 / MB as f64)
}
