//! Finds the rule for a call, and what came of the call by it.

use super::effects::{self, Shells};
use super::reader::Place;
use super::{Call, Change, Command, Fact, Reader, framing, tasks};
use crate::profile::{GENERIC, Script, plain_name};
use crate::{Agent, Purpose};

impl Reader {
    /// The call, then what it brought about.
    pub(super) fn called<'m>(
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
        if self.agent.0.keeps_folder && framing.refusal.is_none() {
            shells.follow_folder(&mut call);
        }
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
