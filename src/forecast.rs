//! The size of the next request.

use crate::meter::Meter;
use crate::overflow::{Basis, Estimator, Forecast, Limits};
use crate::transcript::View;

/// The limits as they hold for this request.
pub(crate) fn limits_for(limits: &Limits, view: &View) -> Limits {
    view.max_output_tokens().map_or(*limits, |tokens| limits.with_max_output(tokens))
}

pub(crate) fn forecast(limits: &Limits, estimator: &Estimator, view: &View) -> Forecast {
    let meter = Meter::new(estimator, view);
    let messages: u64 = view.messages()[view.start()..].iter().map(|message| meter.message(message)).sum();
    let at_most = meter.overhead(view) + messages;
    Forecast::new(&limits_for(limits, view), at_most / 6 * 5, at_most, Basis::NoReport)
}
