//! `smart-compaction forecast`.

use smart_compaction::Forecast;

use crate::arguments::Measure;
use crate::console::grouped;
use crate::failure::Failure;
use crate::input::Input;
use crate::limits;

const BAR_CELLS: u64 = 50;

pub(crate) fn run(arguments: &Measure) -> Result<String, Failure> {
    let input = Input::open(arguments.file.as_deref(), arguments.last)?;
    let log = input.log()?;
    let (settings, view) = (arguments.limits.settings(log.window_tokens())?, log.view());
    let compactor = settings.compactor(|config| config)?;
    arguments.limits.check(settings.window, &compactor, &view);
    let forecast = compactor.forecast(&view);
    Ok(if arguments.json { serde_json::to_string(&forecast)? } else { describe(&forecast) })
}

fn describe(forecast: &Forecast) -> String {
    let (expected, threshold) = (forecast.expected(), forecast.threshold());
    let size = format!("expected   {} tokens, at most {}", grouped(expected), grouped(forecast.at_most()));
    let basis = format!("based on   {}", forecast.basis());
    let Some(limit) = limits::describe(forecast.limited_by()) else {
        return format!("{size}\n{basis}\nnot due: compaction is off, or no limit is known");
    };
    let verdict = match threshold.checked_sub(expected) {
        _ if forecast.is_due() => "compaction is due".to_owned(),
        Some(room) => format!("not due: {} tokens to go", grouped(room)),
        None => "not due: waiting for the next user message".to_owned(),
    };
    let percent = expected.saturating_mul(100) / threshold.max(1);
    format!(
        "{} {percent}% of the threshold\n{size}\nthreshold  {} tokens\nlimited by {limit}\n{basis}\n{verdict}",
        bar(forecast),
        grouped(threshold),
    )
}

/// A bar that ends at the threshold: `#` up to the expected size, and `+` up to the upper bound.
fn bar(forecast: &Forecast) -> String {
    let cells = |tokens: u64| tokens.saturating_mul(BAR_CELLS) / forecast.threshold().max(1);
    let cell = |at| match at {
        _ if at < cells(forecast.expected()) => '#',
        _ if at < cells(forecast.at_most()) => '+',
        _ => '.',
    };
    format!("[{}]", (0..BAR_CELLS).map(cell).collect::<String>())
}
