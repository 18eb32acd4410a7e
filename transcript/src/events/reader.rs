//! Turns messages into events.

use std::collections::HashMap;

use super::effects::Shells;
use super::{Call, Event, Fact};
use crate::profile::spans;
use crate::{Agent, HostText, Meaning, Message, OpenCalls, Part, Purpose, Role, ToolRule, View};

/// The indices of a message and of one of its parts.
pub(super) type Place = (usize, usize);

/// Reads a history by one profile, and by a host's own rules.
#[derive(Clone, Debug, Default)]
pub struct Reader {
    pub(super) agent: Agent,
    /// A history that was only recognised may have passed through a format that has no error flag.
    pub(super) has_flags: bool,
    pub(super) tools: Vec<ToolRule>,
    host_text: Vec<HostText>,
    pub(super) host_openings: Vec<String>,
}

impl Reader {
    /// A reader for the view's own agent, else the one that it was `recognised` as before, else the one that its
    /// marks show.
    pub fn of(view: &View<'_>, recognised: Option<Agent>) -> Self {
        let prompt = Message::text(Role::System, view.system());
        let marked = || Agent::recognise([&prompt].into_iter().chain(view.earlier()).chain(view.messages()));
        view.agent
            .map_or_else(|| Self { agent: recognised.unwrap_or_else(marked), ..Self::default() }, Self::named)
    }

    /// A reader for the messages of this agent, whose results have its error flags.
    pub fn named(agent: Agent) -> Self {
        Self { agent, has_flags: agent.0.flags_failures, ..Self::default() }
    }

    /// Adds a host's own rules, which come before the profile's. A message that starts with one of `host_openings` is the
    /// host's with all its parts.
    #[must_use]
    pub fn with_rules(
        self,
        tools: Vec<ToolRule>,
        host_text: Vec<HostText>,
        host_openings: Vec<String>,
    ) -> Self {
        Self { tools, host_text, host_openings, ..self }
    }

    /// The profile that applies.
    pub fn agent(&self) -> Agent {
        self.agent
    }

    /// The stretches of a text under the user role, each with what it is.
    pub(super) fn spans<'t>(&self, text: &'t str) -> Vec<(Meaning, &'t str)> {
        spans(text, &self.host_text.iter().chain(self.agent.host_text()).collect::<Vec<_>>())
    }

    pub(crate) fn with_agent(self, agent: Agent) -> Self {
        Self { agent, ..self }
    }

    /// What the user typed in this message.
    pub(crate) fn typed<'m>(&self, message: &'m Message<'_>) -> impl Iterator<Item = &'m str> {
        let spans = message.texts().filter(|_| self.is_users(message)).flat_map(|text| self.spans(text));
        spans.filter_map(|(meaning, text)| {
            matches!(meaning, Meaning::Words | Meaning::CommandName).then_some(text)
        })
    }

    /// All that these messages show, in reading order: each result stands with its call.
    pub fn events<'m>(&self, messages: impl IntoIterator<Item = &'m Message<'m>>) -> Vec<Event<'m>> {
        let messages = &Vec::from_iter(messages)[..];
        let mut results = pair(messages);
        let (mut events, mut shells) = (Vec::with_capacity(messages.len()), Shells::default());
        let (mut written, mut follows_command) = (None, false);
        for (index, &message) in messages.iter().enumerate() {
            let next = messages.get(index + 1).copied();
            // The last message wrote a command, and this is its output.
            let is_output = written.is_some();
            written = self.written_command(message, next);
            let mut facts =
                if is_output { Vec::new() } else { self.host_and_user(message, next, &mut follows_command) };
            let mut is_users = self.is_users(message);
            let mut ends_turn = hands_over(message, next)
                && !(self.agent.0.writes_commands && message.texts().any(|text| text.contains("```")));
            for (position, part) in message.parts.iter().enumerate() {
                let mut called = |name, arguments, place: Option<Place>| {
                    let result = place.and_then(|place| result_at(messages, place));
                    let mut call = Call::new(name, arguments);
                    if let Some(Part::ToolResult { exit_code, .. }) =
                        place.map(|(at, part)| &messages[at].parts[part])
                    {
                        call.exit_code = exit_code.map(i64::from);
                    }
                    self.called(call, result, &mut shells)
                };
                match part {
                    Part::Text { text } if message.role == Role::Assistant => {
                        facts.extend(
                            Some(Fact::Spoke(text.trim(), ends_turn)).filter(|_| !text.trim().is_empty()),
                        );
                        facts.extend(self.proposal(text).map(Fact::PlanProposed));
                    }
                    Part::Reasoning { text, .. } if !text.trim().is_empty() => {
                        facts.push(Fact::Thought(text.trim()))
                    }
                    Part::ToolCall { name, arguments, .. } | Part::Hosted { name, arguments, .. }
                        if !name.is_empty() =>
                    {
                        let own =
                            matches!(part, Part::Hosted { output: Some(_), .. }).then_some((index, position));
                        let more = called(name, arguments, own.or(results.remove(&(index, position))));
                        ends_turn |=
                            matches!(&more[0], Fact::Called(call) if call.purpose == Some(Purpose::Finish));
                        facts.extend(more);
                    }
                    Part::ToolResult { .. } | Part::Hosted { output: Some(_), .. } => {
                        // Media after a result came from the tool, even in a user's message.
                        is_users = false;
                        if let Some(stray) = results.remove(&(index, position)) {
                            facts.extend(called("", "", Some(stray)));
                        }
                    }
                    Part::Media { .. } => facts.push(Fact::Attached(part, is_users)),
                    Part::Opaque { text, .. } if !text.is_empty() => {
                        facts.push(Fact::Attached(part, is_users))
                    }
                    _ => {}
                }
            }
            if let Some(command) = written {
                let result = result_at(messages, (index + 1, 0));
                facts.extend(self.called(Call::new("bash", command), result, &mut shells));
            }
            // A reply that failed is tried again, unless the user stopped it.
            let is_stopped = message.aborted && next.is_some_and(|next| next.role == Role::User);
            facts.extend(is_stopped.then_some(Fact::Host(Meaning::Interruption, "")));
            facts.extend(ends_turn.then_some(Fact::TurnEnded));
            events.extend(facts.into_iter().map(|fact| Event { message: index, fact }));
        }
        events
    }
}

/// The place of each call's result. A result that answers no call maps to itself.
fn pair(messages: &[&Message<'_>]) -> HashMap<Place, Place> {
    let (mut results, mut calls, mut open) = (HashMap::new(), Vec::new(), OpenCalls::default());
    for (index, message) in messages.iter().enumerate() {
        for (position, part) in message.parts.iter().enumerate() {
            match part {
                Part::Hosted { name, output: Some(_), .. } if !name.is_empty() => {}
                Part::ToolCall { id, .. } | Part::Hosted { id, output: None, .. } => {
                    open.open(id, index, calls.len());
                    calls.push((index, position));
                }
                Part::ToolResult { id, .. } | Part::Hosted { id, .. } => {
                    results.insert(
                        open.answer(id).map_or((index, position), |call| calls[call]),
                        (index, position),
                    );
                }
                _ => {}
            }
        }
    }
    results
}

/// A result's text, its error flag and its place.
fn result_at<'m>(messages: &[&'m Message<'m>], place: Place) -> Option<(&'m str, bool, Place)> {
    match messages.get(place.0)?.parts.get(place.1)? {
        Part::ToolResult { text, is_error, .. } | Part::Hosted { output: Some(text), is_error, .. } => {
            Some((text, *is_error, place))
        }
        Part::Text { text } => Some((text, false, place)),
        _ => None,
    }
}

/// Whether a reply with no call is the last of its turn. Some formats give a remark and its call a message each.
fn hands_over(message: &Message<'_>, next: Option<&Message<'_>>) -> bool {
    message.role == Role::Assistant
        && !message.aborted
        && !message.parts.iter().any(|part| matches!(part, Part::ToolCall { .. }))
        && message.texts().any(|text| !text.trim().is_empty())
        && next.is_none_or(|next| !matches!(next.role, Role::Assistant | Role::Tool))
}
