//! Ridge regression with lower bounds, by coordinate descent.

use crate::COUNT;

pub(crate) type Weights = [f64; COUNT];

/// How often each feature occurs in a text, and the tokens that the text made.
pub(crate) struct Row {
    pub(crate) counts: Weights,
    pub(crate) tokens: f64,
    pub(crate) importance: f64,
}

pub(crate) fn dot(counts: &Weights, weights: &Weights) -> f64 {
    counts.iter().zip(weights).map(|(count, weight)| count * weight).sum()
}

/// The weights that explain `rows` best, at or above `floor`, and drawn to `prior` with strength `ridge`.
///
/// `emphasis` reweights each row between passes, from its miss (true less estimated) and its true size.
pub(crate) fn solve(
    rows: &[Row],
    prior: &Weights,
    floor: &Weights,
    ridge: f64,
    emphasis: impl Fn(f64, f64) -> f64,
) -> Weights {
    let mut weights = *prior;
    for _ in 0..30 {
        let mut gram = [[0.0; COUNT]; COUNT];
        let mut target = [0.0; COUNT];
        for at in 0..COUNT {
            gram[at][at] = ridge / (prior[at] / 2.0 + 0.3).powi(2);
            target[at] = gram[at][at] * prior[at];
        }
        for row in rows {
            let importance = row.importance * emphasis(row.tokens - dot(&row.counts, &weights), row.tokens);
            for (at, count) in row.counts.iter().enumerate().filter(|(_, count)| **count > 0.0) {
                target[at] += importance * count * row.tokens;
                gram[at]
                    .iter_mut()
                    .zip(&row.counts)
                    .for_each(|(cell, other)| *cell += importance * count * other);
            }
        }
        for at in (0..COUNT).cycle().take(COUNT * 2_000) {
            weights[at] =
                (weights[at] + (target[at] - dot(&gram[at], &weights)) / gram[at][at]).max(floor[at]);
        }
    }
    weights
}
