//! An inspection for a terminal of 80 columns or more.

use super::{Group, Inspection, Point, name};
use crate::console::grouped;
use crate::limits::Window;

const BAR_CELLS: u64 = 28;
const GRAPH_COLUMNS: usize = 60;
const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const MAX_PARTS: usize = 10;
const NAME_CHARS: usize = 30;
const CALL_CHARS: usize = 56;

pub(super) fn of(inspection: &Inspection, window: Window) -> String {
    let expected = inspection.forecast.expected();
    let mut lines = vec![match window.tokens {
        0 => format!("{} tokens", grouped(expected)),
        tokens => {
            format!("{} tokens, {}% of the window ({window})", grouped(expected), percent(expected, tokens))
        }
    }];
    lines.push(String::new());
    let (shown, rest) = inspection.parts.split_at(inspection.parts.len().min(MAX_PARTS));
    let rest = Group {
        name: format!("{} more", rest.len()),
        count: 0,
        tokens: rest.iter().map(|part| part.tokens).sum(),
    };
    let most = shown.first().map_or(0, |part| part.tokens).max(rest.tokens).max(1);
    for Group { name, tokens, .. } in shown.iter().chain([&rest]).filter(|part| part.tokens > 0) {
        let bar = "█".repeat(((tokens.saturating_mul(BAR_CELLS) + most / 2) / most) as usize);
        let (name, share) = (short(name, NAME_CHARS), percent(*tokens, expected));
        lines.push(
            format!("  {name:NAME_CHARS$} {:>8} {share:>3}% {bar}", grouped(*tokens)).trim_end().to_owned(),
        );
    }

    lines.push("\nLargest".to_owned());
    lines.extend(inspection.largest.iter().map(|item| {
        let what = short(&item.call().map_or_else(|| name(item), str::to_owned), CALL_CHARS);
        format!("  {:>8}  #{:<5} {what}", grouped(item.tokens()), item.message())
    }));
    if !inspection.repeated_reads.is_empty() {
        lines.push("\nRead again".to_owned());
    }
    lines.extend(inspection.repeated_reads.iter().map(|Group { name, count, tokens }| {
        format!("  {:>8}  {:<6} {}", grouped(*tokens), format!("{count}x"), short(name, CALL_CHARS))
    }));
    lines.extend(graph(&inspection.growth));
    lines.push(match inspection.tokens_after_compaction {
        Some(after) => format!(
            "\nCompacting now would leave about {} tokens, and save {}.",
            grouped(after),
            grouped(expected.saturating_sub(after))
        ),
        None => "\nCompacting now would save nothing.".to_owned(),
    });
    lines.join("\n")
}

fn graph(points: &[Point]) -> Vec<String> {
    let Some(peak) = points.iter().map(|point| point.tokens).max().filter(|_| points.len() > 1) else {
        return Vec::new();
    };
    let columns = || points.chunks(points.len().div_ceil(GRAPH_COLUMNS));
    let level = |column: &[Point]| {
        let tokens = column.last().map_or(0, |point| point.tokens);
        LEVELS[((u128::from(tokens) * 8 / u128::from(peak.max(1))) as usize).min(7)]
    };
    let mark = |column: &[Point]| if column.iter().any(|point| point.follows_compaction) { '^' } else { ' ' };
    let marks: String = columns().map(mark).collect();
    let mut lines = vec![
        format!("\nGrowth, up to {} tokens", grouped(peak)),
        format!("  {}", columns().map(level).collect::<String>()),
    ];
    lines.extend(marks.contains('^').then(|| format!("  {} compacted", marks.trim_end())));
    lines
}

fn percent(part: u64, whole: u64) -> u64 {
    part.saturating_mul(100).saturating_add(whole / 2) / whole.max(1)
}

/// Names come from the log, so none may hold a terminal's control codes.
fn short(text: &str, max_chars: usize) -> String {
    let letters: Vec<char> =
        text.chars().map(|letter| if letter.is_control() { ' ' } else { letter }).collect();
    if letters.len() <= max_chars {
        return letters.into_iter().collect();
    }
    // The end of a path says more than its middle.
    let (head, tail) = (max_chars / 3, max_chars - max_chars / 3 - 1);
    letters[..head].iter().chain(&['…']).chain(&letters[letters.len() - tail..]).collect()
}
