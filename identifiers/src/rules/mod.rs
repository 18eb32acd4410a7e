//! Tells a standing instruction from talk, with no model at hand.
//!
//! The score is a linear model of a sentence's words, pairs of words and pieces of words, which are hashed into
//! a table of one byte per weight. `examples/learn_rules` holds the model-written and model-labelled sentences
//! that the table is learnt from, and the recipe. Each language has about as many rules as other sentences, so
//! that a language is no signal in itself.

mod features;
mod passage;
mod sentences;

use features::{SLOTS, score};
pub use passage::Passage;
pub use sentences::sentences;

static WEIGHTS: &[u8; SLOTS] = include_bytes!("weights.bin");

/// How much a sentence reads as something that goes on binding an assistant, roughly as log-odds times 100.
///
/// Rules, constraints, preferences, facts that act as rules, and the lifting of a rule tend to score above
/// 0. Talk, questions, one-off requests and pastes tend to score below. This is a guess from the wording:
/// rank by it, and do not filter by it. Score a longer text by the best of its [`sentences`].
///
/// ```
/// use smart_compaction_identifiers::rule_score;
///
/// assert!(rule_score("Invoices go out only after Dana has approved them.") > 0);
/// assert!(rule_score("I never could get the hang of skiing.") < 0);
/// ```
pub fn rule_score(sentence: &str) -> i32 {
    score(WEIGHTS, sentence)
}
