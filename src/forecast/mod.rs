//! Turns a history into the numbers that `overflow` predicts from.

mod history;
mod learnt;
pub(crate) mod meter;
mod model;
pub(crate) mod native;
mod reasoning;
pub(crate) mod size;
mod steps;
pub(crate) mod stub;
mod totals;

pub(crate) use self::history::ACKNOWLEDGEMENT;
use self::history::{History, RECENT_MESSAGES};
use self::learnt::Learnt;
use self::meter::Meter;
use self::totals::Totals;
use crate::overflow::{Estimator, Forecast, Limits, Predictor};
use crate::transcript::{Message, Part, Role, View};

/// A number for the model that this request goes to; 0 where none is named.
pub(crate) fn model_of(view: &View<'_>) -> u64 {
    History::new(&Estimator::default(), view).model.map_or(0, model::fingerprint)
}

/// What one history's reports have shown.
pub(crate) struct Forecaster<'v> {
    totals: Totals<'v>,
    predictor: Predictor,
}

impl<'v> Forecaster<'v> {
    pub(crate) fn new(estimator: &Estimator, view: &'v View<'v>) -> Self {
        let history = History::new(estimator, view);
        let (steps, last_report) = steps::recent(&history);
        let recent = &view.messages()[view.messages().len().saturating_sub(RECENT_MESSAGES)..];
        let retention = reasoning::usual_retention(history.model.unwrap_or_default(), recent);
        let prior = history.carried.correction.with_retention(retention);
        let predictor = Predictor::new(&history.estimator, prior, &steps);
        Self { totals: Totals { history, last_report }, predictor }
    }

    pub(crate) fn forecast(&self, limits: &Limits) -> Forecast {
        let history = &self.totals.history;
        let forecast = self.predictor.forecast(&history.limits(limits), &self.totals);
        let messages = history.view.messages();
        let last = messages.iter().rfind(|message| !matches!(message.role(), Role::System | Role::Injected));
        if last.is_some_and(is_persons) { forecast } else { forecast.mid_turn() }
    }

    /// The limits as they hold for this request: its own output reserve, and a lower window learnt from an error.
    pub(crate) fn limits(&self, limits: &Limits) -> Limits {
        self.totals.history.limits(limits)
    }

    /// The size of the last request that this model reported on.
    pub(crate) fn accepted_tokens(&self) -> u64 {
        let Totals { history, last_report } = &self.totals;
        last_report
            .and_then(|index| history.view.messages()[index].usage())
            .map_or(0, |usage| usage.prompt_tokens())
    }

    /// Counts text as a forecast of this history would.
    pub(crate) fn meter(&self) -> Meter {
        let History { estimator, carried, .. } = &self.totals.history;
        Meter::new(
            estimator.clone(),
            Learnt { correction: self.predictor.correction(&self.totals), ..*carried },
        )
    }
}

/// Some hosts put tool results under the user role.
fn is_persons(message: &Message<'_>) -> bool {
    let has_result = message.parts().iter().any(|part| matches!(part, Part::ToolResult { .. }));
    message.role() == Role::User && (!has_result || message.typed().next().is_some())
}
