//! How a summariser points at the user's messages that still bind the agent.
//!
//! A message's number comes from its text, so it holds in every request and round. The reply lists numbers on two
//! last lines, which stay with the summary until the checkpoint is written.

use std::collections::BTreeSet;

use crate::{Sections, Summary};

/// The numbers of the user's messages that a summariser pointed at.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    binding: BTreeSet<u32>,
    lifted: BTreeSet<u32>,
}

impl Marks {
    /// Follows the first word of the label of a message that was pointed at.
    pub const LABEL: &str = ", may bind";

    /// The number of a text. Five digits are few enough to copy, and enough that two texts seldom share them.
    pub fn number(text: &str) -> u32 {
        let hash = text
            .bytes()
            .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        10_000 + hash % 90_000
    }

    /// Whether the message of this number binds now, given whether it did before.
    pub fn binds(&self, number: u32, did: bool) -> bool {
        (did || self.binding.contains(&number)) && !self.lifted.contains(&number)
    }

    /// The summary without the lines of numbers, whose marks are added to these.
    pub fn take(&mut self, summary: &Summary, sections: &Sections) -> Summary {
        let mut is_prose = |line: &&str| {
            let Some((name, list)) = line.split_once([':', '：']) else { return true };
            let marks = match name.trim_matches(['*', '#', '-', ' ', '`']) {
                "BINDING" => &mut self.binding,
                "LIFTED" => &mut self.lifted,
                _ => return true,
            };
            marks.extend(list.split(|letter: char| !letter.is_ascii_digit()).flat_map(str::parse::<u32>));
            false
        };
        let bodies = summary
            .bodies()
            .iter()
            .map(|body| body.lines().filter(&mut is_prose).collect::<Vec<_>>().join("\n"));
        Summary::new(sections, bodies.collect())
    }

    /// The summary with the lines of numbers at its end.
    pub(crate) fn put(&self, summary: &Summary, sections: &Sections) -> Summary {
        let mut bodies = summary.bodies().to_vec();
        for (name, marks) in [("BINDING", &self.binding), ("LIFTED", &self.lifted)] {
            if let Some(last) = bodies.last_mut().filter(|_| !marks.is_empty()) {
                last.push_str(&format!("\n{name}: {marks:?}"));
            }
        }
        Summary::new(sections, bodies)
    }
}
