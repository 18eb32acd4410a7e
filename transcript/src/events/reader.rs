//! Turns messages into events.

use std::collections::HashMap;

use super::effects::{self, Shells};
use super::framing::{self, first_word, is_final};
use super::{Call, Change, Command, Event, Fact, tasks};
use crate::profile::{GENERIC, Script, plain_name, spans};
use crate::{Agent, HostText, Meaning, Message, OpenCalls, Part, Purpose, Role, ToolRule, View};

/// The indices of a message and of one of its parts.
type Place = (usize, usize);

/// Reads a history by one profile, and by a host's own rules.
#[derive(Clone, Debug, Default)]
pub struct Reader {
    agent: Agent,
    /// A history that was only recognised may have passed through a format that has no error flag.
    has_flags: bool,
    tools: Vec<ToolRule>,
    host_text: Vec<HostText>,
    host_openings: Vec<String>,
}

impl Reader {
    /// A reader for the view's own agent, else the one that it was `recognised` as before, else the one that its
    /// marks show.
    pub fn of(view: &View<'_>, recognised: Option<Agent>) -> Self {
        let marked = || Agent::recognise(view.earlier().iter().chain(view.messages()));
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
    pub fn spans<'t>(&self, text: &'t str) -> Vec<(Meaning, &'t str)> {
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
        let (mut events, mut shells) = (Vec::with_capacity(messages.len()), Shells::new());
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
            facts.extend(ends_turn.then_some(Fact::TurnEnded));
            events.extend(facts.into_iter().map(|fact| Event { message: index, fact }));
        }
        events
    }

    /// The facts in the texts of a message that is not the agent's.
    fn host_and_user<'m>(
        &self,
        message: &'m Message<'m>,
        next: Option<&Message<'_>>,
        follows_command: &mut bool,
    ) -> Vec<Fact<'m>> {
        let texts = message.texts().filter(|text| message.role != Role::Assistant && !text.trim().is_empty());
        if message.role == Role::Checkpoint {
            return texts.map(|text| Fact::Host(Meaning::Summary, text.trim())).collect();
        }
        let spans: Vec<_> = texts.flat_map(|text| self.spans(text)).collect();
        let has = |spans: &[(Meaning, &str)], wanted| spans.iter().any(|(meaning, _)| *meaning == wanted);
        // A command that the host runs by itself, such as one that compacts, asks nothing of the agent.
        let is_answered_by_host = |next: &Message<'_>| {
            let is_bare = !has(&spans, Meaning::Words) && next.role == Role::User;
            is_bare
                || next.role != Role::Assistant
                    && next.texts().any(|text| has(&self.spans(text), Meaning::Receipt))
        };
        let is_command = has(&spans, Meaning::CommandName);
        let is_local = is_command && (has(&spans, Meaning::Receipt) || next.is_some_and(is_answered_by_host));
        // What the host sends just after any other command is that command's prompt.
        let is_prompt =
            std::mem::replace(follows_command, is_command && !is_local) && message.role == Role::Injected;
        let (mut facts, mut words) = (Vec::new(), String::new());
        for (meaning, text) in spans {
            match meaning {
                Meaning::Words | Meaning::CommandName if self.is_users(message) && !is_local => {
                    words.extend([text, if meaning == Meaning::Words { "\n" } else { " " }]);
                }
                Meaning::Words if message.role == Role::System => facts.push(Fact::System(text)),
                Meaning::Words if is_prompt => facts.push(Fact::Host(Meaning::Skill, text)),
                Meaning::Words | Meaning::CommandName => facts.push(Fact::Host(Meaning::Note, text)),
                _ => facts.push(Fact::Host(meaning, text)),
            }
            if meaning == Meaning::Report {
                facts.extend(self.ended(text).map(|id| Fact::Stopped(id.to_owned())));
            }
        }
        words.truncate(words.trim_end().len());
        let approves = self.agent.0.proposal.is_some_and(|(_, approval)| words == approval);
        // What the host sent with a request belongs to it, wherever in the message it stands.
        facts.splice(..0, (!words.is_empty()).then_some(Fact::Said(words)));
        facts.extend(approves.then_some(Fact::PlanApproved(None)));
        facts
    }

    fn is_users(&self, message: &Message<'_>) -> bool {
        let first = message.texts().next().unwrap_or_default().trim_start();
        message.role == Role::User && !self.host_openings.iter().any(|opening| first.starts_with(opening))
    }

    /// The ids that a notice reports as ended.
    fn ended<'t>(&self, notice: &'t str) -> impl Iterator<Item = &'t str> {
        self.agent.0.notices.iter().flat_map(move |(id, status)| {
            let has_ended = move |rest: &&str| {
                rest.split_once(status).is_some_and(|(_, rest)| is_final(first_word(rest)))
            };
            notice.split(id).skip(1).filter(has_ended).map(first_word)
        })
    }

    fn proposal<'t>(&self, text: &'t str) -> Option<&'t str> {
        let (element, _) = self.agent.0.proposal?;
        Some(text.split_once(&format!("<{element}>\n"))?.1.rsplit_once(&format!("</{element}>"))?.0.trim())
    }

    /// The command in a reply's code fence, if the host sent its output back.
    fn written_command<'m>(&self, message: &'m Message<'m>, next: Option<&Message<'_>>) -> Option<&'m str> {
        let next = next.filter(|_| self.agent.0.writes_commands && message.role == Role::Assistant)?;
        let Part::Text { text } = next.parts.first()? else { return None };
        self.spans(text).first().filter(|(meaning, _)| *meaning == Meaning::Output)?;
        message.texts().find_map(|text| {
            let (_, fenced) = text.split_once("```bash").or_else(|| text.split_once("```"))?;
            Some(fenced.split_once('\n')?.1.rsplit_once("\n```")?.0)
        })
    }

    /// The call, then what it brought about.
    fn called<'m>(
        &self,
        mut call: Call<'m>,
        result: Option<(&'m str, bool, Place)>,
        shells: &mut Shells,
    ) -> Vec<Fact<'m>> {
        call.result = result.map(|(text, _, (message, part))| (text, message, part));
        let script = self
            .agent
            .0
            .script
            .filter(|script| script.tool == call.name && call.arguments.members().is_none());
        let mut facts = script.map(|script| self.read_script(&mut call, script)).unwrap_or_default();
        let is_built_in = script.is_none() && self.find_rule(&mut call);
        let is_error = result.is_some_and(|(_, is_error, _)| is_error);
        let flag = (is_error || self.has_flags && is_built_in).then_some(is_error);
        // Without a profile, nothing tells a host's framing from the text of a file that a command printed.
        let only_looks = call.command.as_ref().is_some_and(|command| command.only_looks);
        let frames =
            if only_looks && self.agent == Agent::default() { &[][..] } else { &self.agent.0.frames };
        let framing = framing::settle(&mut call, frames, flag);
        facts.retain(|_| !call.failed());
        facts.extend(effects::of(&mut call, framing, shells));
        facts.insert(0, Fact::Called(Box::new(call)));
        facts
    }

    /// Applies the first rule that fits. True if the tool is the agent's own.
    fn find_rule(&self, call: &mut Call<'_>) -> bool {
        let name = call.name;
        let mut own = self.tools.iter().filter(|rule| rule.names().any(|each| each == name)).peekable();
        if own.peek().is_some() {
            _ = own.any(|rule| call.fits(rule));
            return false;
        }
        // Anybody may name a tool on a server, so it is known only where its name says that it handles files.
        let short = name.rsplit("__").next().and_then(|name| name.rsplit('.').next()).unwrap_or(name);
        let plain = plain_name(short);
        let may_be_known = short == name || plain.contains("file") || plain == "recall";
        let mut rules = self.agent.0.tools.named(&plain).iter().chain(GENERIC.tools.named(&plain));
        may_be_known && rules.any(|rule| call.fits(rule)) && short == name
    }

    /// Takes the files and commands of the calls in a script for its own, and gives its to-do lists.
    fn read_script(&self, whole: &mut Call<'_>, script: Script) -> Vec<Fact<'static>> {
        let (mut facts, mut commands, mut purposes) = (Vec::new(), Vec::new(), Vec::new());
        for (name, arguments) in (script.calls)(whole.arguments.source()) {
            let mut call = Call::new(name, &arguments);
            self.find_rule(&mut call);
            facts.extend(tasks::of(&call));
            purposes.push(call.purpose);
            whole.reads.extend(call.reads);
            whole.changes.extend(call.changes.into_iter().map(|change| Change { is_last: false, ..change }));
            commands.extend(call.command);
        }
        whole.exit_code = whole.returned().and_then(script.exit_code);
        whole.purpose = match &purposes[..] {
            [only @ Some(Purpose::Recall)] => *only,
            all => (!all.contains(&None)).then_some(Purpose::Command),
        };
        whole.command = commands.into_iter().reduce(|mut all, next| {
            all.line.extend(["\n", &next.line]);
            Command { only_looks: all.only_looks && next.only_looks, ..all }
        });
        facts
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
