//! `smart-compaction inspect`: what fills the context.

mod text;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use smart_compaction::{Compactor, Error, Forecast, Item, Role, Session, View};

use crate::arguments::Measure;
use crate::failure::Failure;
use crate::input::Input;
use crate::limits::WindowSource;

const MAX_LISTED: usize = 5;

#[derive(Serialize)]
struct Inspection {
    forecast: Forecast,
    window: u64,
    window_source: WindowSource,
    /// Largest first. They add up to the forecast's expected size.
    parts: Vec<Group>,
    largest: Vec<Item>,
    repeated_reads: Vec<Group>,
    growth: Vec<Point>,
    /// Measured with no model. `None` where there is nothing to compact.
    tokens_after_compaction: Option<u64>,
}

#[derive(Serialize)]
struct Group {
    name: String,
    count: usize,
    tokens: u64,
}

/// One request's reported size or, in a file with no reports, its estimate.
#[derive(Serialize)]
struct Point {
    message: usize,
    tokens: u64,
    follows_compaction: bool,
}

pub(crate) fn run(arguments: &Measure) -> Result<String, Failure> {
    let input = Input::open(arguments.file.as_deref(), arguments.last)?;
    let log = input.log()?;
    let (settings, view) = (arguments.limits.settings(log.window_tokens())?, log.view());
    let compactor = settings.compactor(|config| config)?;
    arguments.limits.check(settings.window, &compactor, &view);

    let mut items = compactor.items(&view);
    let forecast = compactor.forecast(&view);
    let parts = parts(&compactor, &view, &items)?;
    let growth = Some(reported_growth(&log.whole())).filter(|points| !points.is_empty());
    let growth = growth.unwrap_or_else(|| estimated_growth(&items));
    let repeats = items.iter().filter(|item| item.is_repeated_read());
    let mut repeated_reads =
        groups(repeats.map(|item| (item.call().unwrap_or_default().to_owned(), item.tokens())));
    repeated_reads.truncate(MAX_LISTED);
    items.sort_by_key(|item| Reverse(item.tokens()));
    items.truncate(MAX_LISTED);
    let tokens_after_compaction = match compactor.job(&view).and_then(|job| job.finish()) {
        Err(Error::NothingToCompact | Error::NoRoom { .. }) => None,
        compaction => Some(compaction?.report().tokens_after()),
    };
    let inspection = Inspection {
        forecast,
        window: settings.window.tokens,
        window_source: settings.window.source,
        parts,
        largest: items,
        repeated_reads,
        growth,
        tokens_after_compaction,
    };
    Ok(if arguments.json {
        serde_json::to_string(&inspection)?
    } else {
        text::of(&inspection, settings.window)
    })
}

fn parts(compactor: &Compactor, view: &View<'_>, items: &[Item]) -> Result<Vec<Group>, Failure> {
    let meter = Session::new().breakdown(compactor, view)?;
    let fixed = [("system prompt", meter.system_tokens()), ("tool definitions", meter.tools_tokens())];
    let is_prompt = |item: &&Item| {
        item.kind() == "system" && item.message() < view.number(view.start()).unwrap_or(usize::MAX)
    };
    let listed = items.iter().filter(|item| !is_prompt(item)).map(|item| (name(item), item.tokens()));
    let mut parts = groups(listed.chain(fixed.map(|(name, tokens)| (name.to_owned(), tokens))));
    let (expected, sum) = (meter.forecast().expected(), parts.iter().map(|part| part.tokens).sum::<u64>());
    // The provider's count is the true one, so estimates above it shrink alike.
    for part in parts.iter_mut().filter(|_| sum > expected) {
        part.tokens = (u128::from(part.tokens) * u128::from(expected) / u128::from(sum)) as u64;
    }
    let rest = expected - parts.iter().map(|part| part.tokens).sum::<u64>();
    let name = if meter.tools_tokens() == 0 { "not in the file, such as tools" } else { "framing" };
    parts.push(Group { name: name.to_owned(), count: 1, tokens: rest });
    parts.retain(|part| part.tokens > 0);
    parts.sort_by_key(|part| Reverse(part.tokens));
    Ok(parts)
}

fn name(item: &Item) -> String {
    match (item.kind(), item.tool()) {
        ("result", Some(tool)) => return format!("results of {tool}"),
        ("result", None) => "other results",
        ("call", _) => "the agent's calls",
        ("agent", _) => "the agent's replies",
        ("user", _) => "the user",
        ("injected" | "system", _) => "added by the host",
        ("media", _) => "images and files",
        (kind, _) => kind,
    }
    .to_owned()
}

fn groups(sizes: impl Iterator<Item = (String, u64)>) -> Vec<Group> {
    let mut sums = BTreeMap::<String, (usize, u64)>::new();
    for (name, tokens) in sizes {
        let sum = sums.entry(name).or_default();
        *sum = (sum.0 + 1, sum.1 + tokens);
    }
    let mut groups: Vec<_> =
        sums.into_iter().map(|(name, (count, tokens))| Group { name, count, tokens }).collect();
    groups.sort_by_key(|group| Reverse(group.tokens));
    groups
}

fn reported_growth(whole: &View<'_>) -> Vec<Point> {
    let (mut points, mut compacted) = (Vec::new(), false);
    for (index, message) in whole.messages().iter().enumerate() {
        compacted |= message.role() == Role::Checkpoint;
        if let Some(tokens) = message.usage().map(|usage| usage.prompt_tokens()).filter(|&tokens| tokens > 0)
        {
            let message = whole.number(index).unwrap_or(index);
            points.push(Point { message, tokens, follows_compaction: std::mem::take(&mut compacted) });
        }
    }
    points
}

fn estimated_growth(items: &[Item]) -> Vec<Point> {
    let messages = items.chunk_by(|a, b| a.message() == b.message());
    let point = |total: &mut u64, items: &[Item]| {
        *total += items.iter().map(Item::tokens).sum::<u64>();
        let follows_compaction = items.iter().any(|item| item.kind() == "checkpoint");
        Some(Point { message: items.first()?.message(), tokens: *total, follows_compaction })
    };
    messages.scan(0, point).collect()
}
