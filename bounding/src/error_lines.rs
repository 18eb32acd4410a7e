use std::collections::{HashSet, VecDeque};
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};
use memchr::{memchr, memrchr};

/// Literals, with a bar between them.
const SIGNS: &str = "error|Error|ERR|fail|Fail|FAIL|panic|PANIC|fatal|Fatal|FATAL|xception|Traceback|ssert|denied|\
    refused|not found|No such|annot |nable to|ould not|imed out|ndefined ref|egmentation|Killed|Aborted|not ok|\
    xpected|Received|✗|✘|✕|× |❌|●|错误|失败|エラー|失敗|오류|шибка|Fehler|rreur";

/// The search itself is done with SIMD, so the automaton that is quickest to build will do.
#[allow(clippy::expect_used, reason = "the signs are a constant, and the tests use them")]
static SIGN: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostFirst).kind(Some(AhoCorasickKind::NoncontiguousNFA));
    builder.build(SIGNS.split('|')).expect("a few short literals fit")
});

/// How much of a long line is kept before and after the sign in it.
const BEFORE_BYTES: usize = 160;
const AFTER_BYTES: usize = 240;

/// How many lines of one strength are remembered from each end.
const LINES_PER_END: usize = 48;
const MAX_SHAPES: usize = 4096;

/// The distinct lines within `region` that tell of an error, best first: reports before mere mentions, and within
/// each the first, the last, the second and so on, since causes come early and verdicts late. A report that differs
/// from an earlier one only in its numbers comes after those that say something new.
pub(crate) fn error_lines(text: &str, region: Range<usize>) -> Vec<Range<usize>> {
    let [mut reports, mut echoes, mut mentions] = [(); 3].map(|()| Ends::default());
    let mut shapes = HashSet::new();
    let mut at = region.start;
    while let Some(sign) = SIGN.find(Input::new(text).range(at..region.end)) {
        let line = line_around(text, sign.range());
        at = sign.end();
        match strength(&text[line.start..sign.start()], &text[sign.range()], &text[sign.end()..line.end]) {
            Strength::None => {}
            Strength::Mention => mentions.push(line),
            Strength::Report => {
                at = line.end.min(region.end);
                if shapes.len() == MAX_SHAPES {
                    shapes.clear();
                }
                let is_new = shapes.insert(shape(&text[line.clone()]));
                if is_new { reports.push(line) } else { echoes.push(line) }
            }
        }
    }
    let mut seen = HashSet::new();
    let lines = [reports, echoes, mentions].into_iter().flat_map(Ends::outside_in);
    lines.filter(|line| seen.insert(&text[line.clone()])).collect()
}

/// A hash of a line without its digits. A collision only lowers the line's rank.
fn shape(line: &str) -> u64 {
    let letters = line.bytes().filter(|byte| !byte.is_ascii_digit());
    letters.fold(0, |hash: u64, byte| hash.wrapping_mul(31).wrapping_add(byte.into()))
}

/// The line that holds `inner`, with its line break; of a long line, the part near `inner`.
pub(crate) fn line_around(text: &str, inner: Range<usize>) -> Range<usize> {
    let from = text.ceil_char_boundary(inner.start.saturating_sub(BEFORE_BYTES));
    let to = text.floor_char_boundary(inner.end + AFTER_BYTES);
    let start = memrchr(b'\n', &text.as_bytes()[from..inner.start]).map_or(from, |at| from + at + 1);
    start..memchr(b'\n', &text.as_bytes()[inner.end..to]).map_or(to, |at| inner.end + at + 1)
}

enum Strength {
    /// Part of a name, a count of zero, or a test that passed.
    None,
    Mention,
    /// Worded as tools word their errors: `error:`, `TypeError:`, `FAILED`, `panicked at`.
    Report,
}

fn strength(before: &str, sign: &str, after: &str) -> Strength {
    let lead = before.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let rest = after.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let in_name = lead.ends_with(['_', '/', '-']) || rest.starts_with(['_', '/', '-']);
    let none_counted = lead == "0 " || lead.ends_with(" 0 ") || matches!(rest.trim_end(), ": 0" | "=0");
    let passed = before.trim_start().starts_with(['✓', '✔', '√'])
        || [" ok", " PASSED"].iter().any(|end| rest.trim_end().ends_with(end));
    if in_name || none_counted || passed {
        return Strength::None;
    }
    let shouted = !sign.bytes().any(|byte| byte.is_ascii_lowercase());
    let labelled = rest.starts_with([':', '[']) || rest.starts_with(" TS") || rest.starts_with(" CS");
    let unmistakable =
        matches!(sign, "Traceback" | "egmentation" | "ndefined ref" | "not ok" | "No such" | "denied")
            || (sign == "panic" && after.starts_with("ked"));
    if shouted || labelled || unmistakable { Strength::Report } else { Strength::Mention }
}

/// The first and the last few of any number of lines.
#[derive(Default)]
struct Ends {
    first: Vec<Range<usize>>,
    last: VecDeque<Range<usize>>,
}

impl Ends {
    fn push(&mut self, line: Range<usize>) {
        if self.first.len() < LINES_PER_END {
            return self.first.push(line);
        }
        if self.last.len() == LINES_PER_END {
            self.last.pop_front();
        }
        self.last.push_back(line);
    }

    fn outside_in(self) -> impl Iterator<Item = Range<usize>> {
        let mut lines = self.first.into_iter().chain(self.last);
        (0..).map_while(move |turn| if turn % 2 == 0 { lines.next() } else { lines.next_back() })
    }
}
