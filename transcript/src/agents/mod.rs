//! The agents that we know: a folder for each, with its profile and the reader of its log.

#[cfg(feature = "logs")]
pub(crate) mod logs;
#[cfg(test)]
mod tests;

use crate::profile::{GENERIC, Mark, after};
use crate::{Agent, Meaning, Message, Part, Role};

/// Declares each agent's folder, and lists its profile and, after `+`, the reader of its log.
macro_rules! registry {
    ($($folder:ident $(+ $reader:ident)?,)*) => {
        $(mod $folder;)*
        static AGENTS: &[Agent] = &[$(Agent(&$folder::PROFILE),)* Agent(&GENERIC)];
        #[cfg(feature = "logs")]
        pub(crate) static LOGS: &[(Agent, &logs::LogReader)] = &[$($((Agent(&$folder::PROFILE), &$folder::$reader),)?)*];
    };
}

registry! {
    codex + READER,
    claude_code + READER,
    pi + READER,
    gemini_cli + READER,
    opencode + READER,
    cline,
    hermes,
    mini_swe,
}

impl Agent {
    /// Every built-in profile.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        AGENTS.iter().copied()
    }

    /// The built-in profile of this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|agent| agent.name() == name)
    }

    /// Whether a text opens as any agent's own summary of earlier turns does.
    pub fn opens_summary(text: &str) -> bool {
        let mut rules = Self::all().flat_map(Self::host_text);
        rules.any(|rule| rule.meaning == Meaning::Summary && text.trim_start().starts_with(&rule.opening))
    }

    /// The agent whose unmistakable marks these messages have, or else the generic one.
    pub fn recognise<'m>(messages: impl IntoIterator<Item = &'m Message<'m>>) -> Self {
        recognise(AGENTS, messages)
    }
}

/// A tool's name outweighs a text, which the user may have pasted. A result is no mark: anybody may have written it.
fn recognise<'m>(agents: &[Agent], messages: impl IntoIterator<Item = &'m Message<'m>>) -> Agent {
    let marked = |is_mark: &dyn Fn(&Mark) -> bool| {
        agents.iter().copied().find(|agent| agent.0.marks.iter().any(is_mark))
    };
    let mut by_text = None;
    for message in messages {
        for part in &message.parts {
            match part {
                Part::ToolCall { name, .. } => {
                    if let Some(agent) = marked(&|mark| matches!(mark, Mark::Tool(tool) if tool == name)) {
                        return agent;
                    }
                }
                Part::Text { text } if by_text.is_none() && message.role != Role::Assistant => {
                    let text = text.trim_start();
                    by_text = marked(&|mark| match mark {
                        Mark::Text(pattern) => after(pattern, text).is_some(),
                        Mark::Prompt(opening) => message.role == Role::System && text.starts_with(opening),
                        Mark::Tool(_) => false,
                    });
                }
                _ => {}
            }
        }
    }
    by_text.unwrap_or_default()
}
