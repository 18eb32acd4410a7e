//! What a call brought about, beside its files.

use std::collections::HashMap;

use serde_json::Value;

use super::framing::Framing;
use super::{Call, Command, Fact, answers, tasks};
use crate::Purpose;

/// What earlier calls have left in the agent's shells.
#[derive(Default)]
pub(super) struct Shells {
    /// By id, so that a poll is known by the command that it polls.
    running: HashMap<String, Command>,
    folder: Option<String>,
}

impl Shells {
    pub(super) fn follow_folder(&mut self, call: &mut Call<'_>) {
        let Some(command) = call.command.as_mut().filter(|command| command.folder.is_none()) else { return };
        match command.ends_in.as_deref() {
            Some("") => command.folder.clone_from(&self.folder),
            // After `cd ..` the folder has no name that we know.
            moved => self.folder = moved.filter(|folder| !folder.ends_with('.')).map(str::to_owned),
        }
    }
}

pub(super) fn of<'m>(call: &mut Call<'m>, framing: Framing<'m>, shells: &mut Shells) -> Vec<Fact<'m>> {
    let mut facts = Vec::from_iter(framing.refusal.map(|words| Fact::Refused(words.trim())));
    let (Some(purpose), Some(result)) = (call.purpose, call.returned()) else { return facts };
    let named = || call.arguments.text(&call.argument);
    match purpose {
        Purpose::Poll | Purpose::Stop => {
            let stops = purpose == Purpose::Stop || call.arguments.text("action").as_deref() == Some("kill");
            let id = named().unwrap_or_default();
            if framing.has_ended && !stops {
                call.command = shells.running.get(&id).cloned();
            }
            facts.extend(
                (framing.has_ended || stops && !call.failed()).then_some(Fact::Stopped(id, call.failed())),
            );
        }
        _ if call.failed() => {}
        Purpose::Command => {
            let Some(command) = &mut call.command else { return facts };
            facts.extend(command.stops.iter().cloned().map(|id| Fact::Stopped(id, false)));
            if framing.running.is_some() || command.stays_running {
                let id = framing.running.or_else(|| process_id(result));
                shells
                    .running
                    .extend(id.clone().map(|id| (id, Command { stays_running: false, ..command.clone() })));
                command.stays_running = true;
                facts.push(Fact::Started(id));
            }
        }
        Purpose::Subagent => facts.extend(framing.running.map(|id| Fact::Started(Some(id)))),
        Purpose::Await => {
            let ids = call.arguments.paths(&call.argument).into_iter();
            let json: Value = serde_json::from_str(result).unwrap_or_default();
            facts.extend(ids.filter(|id| json["status"][id].is_object()).map(|id| Fact::Stopped(id, false)));
        }
        Purpose::Question => facts.extend(answers::of(call, result)),
        Purpose::Plan => facts.extend(framing.approval.map(|rest| {
            // The user may have edited the plan before approving it. It then starts on a line of its own.
            let edited = result[..result.len() - rest.len()].ends_with('\n').then(|| rest.to_owned());
            Fact::PlanApproved(edited.or_else(named))
        })),
        Purpose::Skill => facts.push(Fact::Loaded(named().unwrap_or_default(), result)),
        _ => facts.extend(tasks::of(call)),
    }
    facts
}

/// A shell prints `[1] 4242` for a job, and a script often prints `$!` and nothing else.
fn process_id(result: &str) -> Option<String> {
    let last = result.trim_end().lines().next_back()?;
    let id = last.strip_prefix('[').and_then(|job| job.split_once("] ")).map_or(last, |(_, id)| id);
    (id.len() > 2 && id.parse::<u32>().is_ok()).then(|| id.to_owned())
}
