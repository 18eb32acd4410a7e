//! A scripted summariser, which forgets everything even when it answers well.

use proptest::prelude::*;
use smart_compaction::checkpoint::Sections;
use smart_compaction::{ModelError, Reply, Request};

/// Stands in every reply that must never be stored.
pub(crate) const BAD: &str = "BADREPLY";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Answer {
    Good,
    Overlong,
    CutOff,
    OffTopic,
    ToolCall,
    Empty,
    TooLong,
    RateLimit,
    WrongKey,
    Timeout,
    Cancel,
}

pub(crate) fn answer() -> impl Strategy<Value = Answer> {
    use Answer::*;
    let faults = vec![Overlong, CutOff, OffTopic, ToolCall, Empty, TooLong, RateLimit, WrongKey, Timeout];
    prop_oneof![10 => Just(Good), 30 => prop::sample::select(faults), 1 => Just(Cancel)]
}

pub(crate) fn summary(body: &str) -> String {
    let sections = Sections::default();
    sections
        .titles()
        .iter()
        .zip(1..)
        .map(|(title, number)| format!("## {number}. {title}\n{body} ({number})\n\n"))
        .collect()
}

impl Answer {
    pub(crate) fn to(self, request: &Request) -> Result<Reply, ModelError> {
        match self {
            Self::Good => Ok(summary("Work on the parser goes on.").into()),
            Self::Overlong => {
                let lines = (0..request.max_output_tokens() / 10)
                    .map(|line| format!("- Point {line} was settled.\n"));
                Ok(summary(&lines.collect::<String>()).into())
            }
            Self::CutOff => Ok(Reply::new(summary(BAD)).with_stop_reason("length")),
            Self::OffTopic => Ok(Reply::new(format!("Sure, I will fix the parser next. {BAD}"))),
            Self::ToolCall => Ok(Reply::new(summary(BAD)).with_tool_call()),
            Self::Empty => Ok(Reply::new("")),
            Self::TooLong => Err(ModelError::new(Some(400), "context_length_exceeded")),
            Self::RateLimit => Err(ModelError::new(Some(429), &format!("rate limit reached {BAD}"))),
            Self::WrongKey => Err(ModelError::new(Some(401), &format!("invalid x-api-key {BAD}"))),
            Self::Timeout => Err(ModelError::timeout()),
            Self::Cancel => Err(ModelError::cancelled()),
        }
    }
}
