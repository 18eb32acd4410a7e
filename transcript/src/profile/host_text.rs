use serde::{Deserialize, Serialize};

/// Describes text that a host sends under the user role, so that it is not taken for the user's words.
///
/// In an opening, `…` stands for any text.
///
/// ```
/// use smart_compaction_transcript::HostText;
///
/// let json = r#"{"element": "policy", "meaning": "standing"}"#;
/// assert_eq!(serde_json::from_str::<HostText>(json).unwrap(), HostText::element("policy").standing());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HostText {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) element: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) opening: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) until: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) inner: String,
    pub(crate) meaning: Meaning,
}

/// What a text under the user role is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Meaning {
    /// Context that a checkpoint need not carry.
    #[default]
    Note,
    /// The user's own words.
    Words,
    /// The name of a command that the user typed. It is a request unless a [`Self::Receipt`] follows.
    CommandName,
    /// What the host printed for a command that it ran by itself.
    Receipt,
    /// What a program printed, or a file or a mail holds. It may contain any tag.
    Output,
    /// A file that the user attached. It may contain any tag.
    Attachment,
    /// A notice about work in the background, with that work's output. It may contain any tag.
    Report,
    /// Instructions for the whole conversation, which the host sends once.
    Standing,
    /// Instructions that were loaded for a request.
    Skill,
    /// A remark that came with a request.
    Reminder,
    /// What the agent is to work towards.
    Goal,
    /// The rules of a mode, which replace those of the last one.
    Mode,
    /// The end of the mode.
    ModeEnd,
    /// The user stopped the agent.
    Interruption,
    /// The host's own summary of earlier turns.
    Summary,
}

impl HostText {
    /// An element such as `<policy>…</policy>` that starts a line outside a code fence.
    pub fn element(name: impl Into<String>) -> Self {
        Self { element: name.into(), ..Self::default() }
    }

    /// A text that starts so, up to its end.
    pub fn starting_with(opening: impl Into<String>) -> Self {
        Self::default().with_opening(opening)
    }

    /// Only an element whose content starts so.
    #[must_use]
    pub fn with_opening(self, opening: impl Into<String>) -> Self {
        Self { opening: opening.into(), ..self }
    }

    /// Ends the text after these words, where they occur. It may then start at any line.
    #[must_use]
    pub fn until(self, closing: impl Into<String>) -> Self {
        Self { until: closing.into(), ..self }
    }

    /// Gives the meaning only to this element inside the text, or to the first of `a|b`. The rest is a note.
    #[must_use]
    pub fn with_inner(self, element: impl Into<String>) -> Self {
        Self { inner: element.into(), ..self }
    }

    /// Says what the text is. Default: a note.
    #[must_use]
    pub fn with_meaning(self, meaning: Meaning) -> Self {
        Self { meaning, ..self }
    }

    /// Says that the text is an instruction, which every checkpoint carries.
    #[must_use]
    pub fn standing(self) -> Self {
        self.with_meaning(Meaning::Standing)
    }

    /// Whether it has neither an element nor an opening, and so describes no text.
    pub fn is_blank(&self) -> bool {
        self.element.is_empty() && self.opening.trim().is_empty()
    }
}

impl Meaning {
    pub(crate) fn holds_any_tag(self) -> bool {
        matches!(self, Self::Output | Self::Attachment | Self::Report | Self::Receipt)
    }

    /// One rule for each name in a list.
    pub(crate) fn elements(self, names: &'static str) -> Vec<HostText> {
        names.split_whitespace().map(|name| HostText::element(name).with_meaning(self)).collect()
    }

    pub(crate) fn openings(self, openings: &[&str]) -> Vec<HostText> {
        openings.iter().map(|opening| HostText::starting_with(*opening).with_meaning(self)).collect()
    }

    pub(crate) fn reminders(self, openings: &[&str]) -> Vec<HostText> {
        let reminder = HostText::element(super::spans::REMINDER).with_meaning(self);
        openings.iter().map(|opening| reminder.clone().with_opening(*opening)).collect()
    }
}
