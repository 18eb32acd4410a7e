//! What a job's model calls gave, for a later job to make a checkpoint from.

use serde::{Deserialize, Serialize};

use crate::Attempt;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Prose {
    pub(crate) sections: Vec<String>,
    /// How many of the last messages that it was meant to cover no call reached.
    pub(crate) missing: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Written {
    /// `None` where no reply was accepted.
    pub(crate) prose: Option<Prose>,
    pub(crate) attempts: Vec<Attempt>,
    pub(crate) redactions: u64,
}

impl Written {
    pub(crate) fn is_whole(&self) -> bool {
        self.prose.as_ref().is_some_and(|prose| prose.missing == 0)
    }
}
