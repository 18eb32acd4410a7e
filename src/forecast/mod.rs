//! The size of the next request: the last report that can be trusted, plus an estimate of what followed.

mod correction;
mod history;
mod learnt;
pub(crate) mod meter;
mod model;
mod reasoning;
pub(crate) mod size;
mod step;
pub(crate) mod stub;
mod truncation;

pub(crate) use self::correction::Correction;
pub(crate) use self::history::History;
use self::history::Report;
pub(crate) use self::learnt::Learnt;
use self::step::Step;
use crate::overflow::{Basis, Estimate, Estimator, Forecast, Limits};
use crate::transcript::{Role, View};

/// The limits as they hold for this request: its own output reserve, and a lower window learnt from an error.
pub(crate) fn limits_for(limits: &Limits, view: &View<'_>) -> Limits {
    let limits = limits.lowered_to(History::new(&Estimator::default(), view).carried.limit_tokens);
    view.max_output_tokens().map_or(limits, |tokens| limits.with_max_output_tokens(tokens))
}

pub(crate) fn forecast(limits: &Limits, history: &History<'_>, correction: &Correction) -> Forecast {
    let view = history.view;
    let limits = limits_for(limits, view);
    let report = history.report_before(view.messages().len());
    let (size, basis) = match report {
        Ok(report) if !truncation::is_cut(history, &report) => {
            (from_report(history, correction, report), Basis::Reported)
        }
        _ => (whole(history, correction, &limits), report.err().unwrap_or(Basis::Truncated)),
    };
    let forecast = Forecast::new(&limits, size.expected(), size.at_most(), basis);
    let last =
        view.messages().iter().rfind(|message| !matches!(message.role(), Role::System | Role::Injected));
    if last.is_some_and(|last| last.role() == Role::User) { forecast } else { forecast.mid_turn() }
}

fn from_report(history: &History<'_>, correction: &Correction, report: Report) -> Estimate {
    let step = Step::new(history, report, history.view.messages().len());
    if !history.estimator.is_kilo() {
        return correction.predict(&step);
    }
    let preamble = size::preamble(&history.estimator, history.view);
    Estimate::new(step.counted.max(preamble.expected()), 0) + step.estimated
}

fn whole(history: &History<'_>, correction: &Correction, limits: &Limits) -> Estimate {
    let History { view, estimator, .. } = history;
    let messages = size::messages(estimator, &view.messages()[view.start()..]);
    let hidden = history.learnt(correction.scale).within(limits.threshold()).hidden_tokens;
    correction.scale.apply(size::preamble(estimator, view) + messages) + Estimate::new(hidden, hidden)
}
