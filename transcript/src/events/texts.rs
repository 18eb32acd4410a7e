//! Who said what in a message's texts.

use super::framing::{first_word, is_final};
use super::{Fact, Reader};
use crate::{Meaning, Message, Part, Role};

impl Reader {
    /// The facts in the texts of a message that is not the agent's.
    pub(super) fn host_and_user<'m>(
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
            if matches!(meaning, Meaning::Report | Meaning::Note) {
                facts.extend(self.ended(text));
            }
        }
        words.truncate(words.trim_end().len());
        let approves = self.agent.0.proposal.is_some_and(|(_, approval)| words == approval);
        // What the host sent with a request belongs to it, wherever in the message it stands.
        facts.splice(..0, (!words.is_empty()).then_some(Fact::Said(words)));
        facts.extend(approves.then_some(Fact::PlanApproved(None)));
        facts
    }

    pub(super) fn is_users(&self, message: &Message<'_>) -> bool {
        let first = message.texts().next().unwrap_or_default().trim_start();
        message.role == Role::User && !self.host_openings.iter().any(|opening| first.starts_with(opening))
    }

    /// The work that a notice reports as ended.
    fn ended<'t>(&self, notice: &'t str) -> impl Iterator<Item = Fact<'t>> {
        self.agent.0.notices.iter().flat_map(move |(id, status)| {
            notice.split(id).skip(1).filter_map(move |rest| {
                let status =
                    Some(first_word(rest.split_once(status)?.1)).filter(|status| is_final(status))?;
                let failed =
                    matches!(status, "failed" | "error") || status.parse().is_ok_and(|code: i64| code != 0);
                Some(Fact::Stopped(first_word(rest).to_owned(), failed))
            })
        })
    }

    pub(super) fn proposal<'t>(&self, text: &'t str) -> Option<&'t str> {
        let (element, _) = self.agent.0.proposal?;
        Some(text.split_once(&format!("<{element}>\n"))?.1.rsplit_once(&format!("</{element}>"))?.0.trim())
    }

    /// The command in a reply's code fence, if the host sent its output back.
    pub(super) fn written_command<'m>(
        &self,
        message: &'m Message<'m>,
        next: Option<&Message<'_>>,
    ) -> Option<&'m str> {
        let next = next.filter(|_| self.agent.0.writes_commands && message.role == Role::Assistant)?;
        let Part::Text { text } = next.parts.first()? else { return None };
        self.spans(text).first().filter(|(meaning, _)| *meaning == Meaning::Output)?;
        message.texts().find_map(|text| {
            let (_, fenced) = text.split_once("```bash").or_else(|| text.split_once("```"))?;
            Some(fenced.split_once('\n')?.1.rsplit_once("\n```")?.0)
        })
    }
}
