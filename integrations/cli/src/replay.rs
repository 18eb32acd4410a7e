//! `smart-compaction replay`.

use serde::Serialize;
use smart_compaction::transcript::Round;
use smart_compaction::{Compactor, Role};

use crate::arguments::Measure;
use crate::console::{self, grouped};
use crate::failure::Failure;
use crate::input::Input;

/// One request: what was forecast from the messages before the reply, and what the provider then reported.
#[derive(Serialize)]
struct Step {
    message: usize,
    expected: u64,
    at_most: u64,
    reported: u64,
}

pub(crate) fn run(arguments: &Measure) -> Result<String, Failure> {
    let input = Input::open(arguments.file.as_deref(), arguments.last)?;
    let log = input.log()?;
    let compactor = arguments.limits.settings(log.window_tokens())?.compactor(|config| config)?;
    let steps: Vec<Step> = log.rounds().flat_map(|round| steps(&compactor, round)).collect();
    account(&steps);
    let lines: Vec<String> = if arguments.json {
        steps.iter().map(serde_json::to_string).collect::<Result<_, _>>()?
    } else {
        let header = row(["message", "expected", "at most", "reported", "error"].map(String::from));
        std::iter::once(header).chain(steps.iter().map(Step::row)).collect()
    };
    Ok(lines.join("\n"))
}

/// Works from the last reply to the first, so that each step truncates one view and none copies it.
fn steps(compactor: &Compactor, round: Round<'_>) -> Vec<Step> {
    let positions =
        round.indices().iter().copied().enumerate().skip(round.first_new()).rev().collect::<Vec<_>>();
    let mut view = round.into_view();
    let mut steps = Vec::new();
    for (position, message) in positions {
        let Some(reply) = view.messages().get(position).filter(|reply| reply.role() == Role::Assistant)
        else {
            continue;
        };
        let Some(reported) = reply.usage().map(|usage| usage.prompt_tokens()).filter(|&tokens| tokens > 0)
        else {
            continue;
        };
        if let Some(model) = reply.model().map(str::to_owned) {
            view = view.with_model(model);
        }
        view.truncate(position);
        let forecast = compactor.forecast(&view);
        steps.push(Step { message, expected: forecast.expected(), at_most: forecast.at_most(), reported });
    }
    steps.reverse();
    steps
}

fn account(steps: &[Step]) {
    let mut errors: Vec<u64> = steps.iter().map(|step| step.expected.abs_diff(step.reported)).collect();
    errors.sort_unstable();
    let Some(&median) = errors.get(errors.len() / 2) else {
        return console::note("no reply in this file has reported usage");
    };
    let (count, held) = (steps.len(), steps.iter().filter(|step| step.at_most >= step.reported).count());
    console::note(format_args!(
        "{count} requests: median error {} tokens, upper bound held in {held}",
        grouped(median)
    ));
}

impl Step {
    fn row(&self) -> String {
        let sign = if self.expected < self.reported { '-' } else { '+' };
        let error = format!("{sign}{}", grouped(self.expected.abs_diff(self.reported)));
        row([
            self.message.to_string(),
            grouped(self.expected),
            grouped(self.at_most),
            grouped(self.reported),
            error,
        ])
    }
}

fn row(cells: [String; 5]) -> String {
    cells.map(|cell| format!("{cell:>9}")).join(" ")
}
