//! A host that lives through a case, and holds each compaction to the promises.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use smart_compaction::checkpoint::{Block, Checkpoint};
use smart_compaction::overflow::Estimator;
use smart_compaction::transcript::Error as HistoryError;
use smart_compaction::{
    Compaction, Compactor, Edit, Error, JobOptions, Message, Method, Role, RunningWork, Usage, UsageLog, View,
};

use super::case::{Case, Event, Round, count};
use super::format::Format;
use super::history::{History, Text, Turn};
use super::model::{Answer, BAD};
use super::provider;

/// The blocks that hold the generated facts, with their names in a report.
const BLOCKS: [(Block, &str); 4] = [
    (Block::UserWords, "user_words"),
    (Block::Identifiers, "identifiers"),
    (Block::ReadFiles, "read_files"),
    (Block::ChangedFiles, "changed_files"),
];

pub(super) struct Host<'c> {
    case: &'c Case,
    compactor: Compactor,
    history: History,
    stored: Option<Compaction>,
    usage: UsageLog,
    /// How many entries the reports have counted as omitted from each block, over all rounds.
    omitted: BTreeMap<Block, u64>,
    checkpoint: Option<Checkpoint>,
    pub(super) compactions: usize,
}

impl<'c> Host<'c> {
    pub(super) fn new(case: &'c Case) -> Self {
        Self {
            compactor: case.settings.compactor(),
            history: History::new(case.format, &Text { kind: 0, bytes: case.system_bytes }.render()),
            stored: None,
            usage: UsageLog::default(),
            omitted: BTreeMap::new(),
            checkpoint: None,
            compactions: 0,
            case,
        }
    }

    pub(super) fn live(&mut self, round: &Round) {
        let format = self.case.format;
        self.talk(&round.turns);
        if round.fixed_cut.is_some() {
            // A host that fixes the cut does so between steps.
            self.history.settle();
        }
        if let Event::NewTools(bytes) = round.event {
            self.history.body["tools"] =
                json!([{"name": "bash", "description": Text { kind: 0, bytes }.render()}]);
        }
        let Some(compaction) = self.compact(round) else { return };
        self.compactions += 1;
        self.count_omissions(&compaction);
        self.assert_refuses_a_changed_history(&compaction);

        let before = self.sent();
        let after = format.project(&self.history.body, &compaction).unwrap();
        self.assert_fits(&after, &compaction);
        self.assert_keeps_facts(&after);
        // A dead call is mended too, unless the host leaves no way to remove it.
        assert_valid(format, &before, &after, round.fixed_cut.is_none() && !is_clearing(&compaction));

        // A projecting host takes up a compaction at once: it cannot tell later which prefix a reply answered.
        if let (Event::Late(turns), false) = (&round.event, self.case.projects) {
            self.talk(turns);
        }
        self.put_in_force(compaction.clone());
        if let Event::Undo = round.event {
            self.history.undo(compaction.report().kept_messages());
            self.assert_keeps_facts(&self.sent());
        }
        self.history.signature = format!("SIGNED-{}", self.compactions);
    }

    /// A report's count includes what the previous checkpoint had counted, which must not excuse a second loss.
    fn count_omissions(&mut self, compaction: &Compaction) {
        if is_clearing(compaction) {
            return;
        }
        let counts: BTreeMap<&str, u64> = compaction.report().omitted().collect();
        for (block, name) in BLOCKS {
            let carried = self.checkpoint.as_ref().map_or(0, |previous| previous.omitted(block));
            *self.omitted.entry(block).or_default() += counts.get(name).unwrap_or(&0).saturating_sub(carried);
        }
        self.checkpoint = Some(Checkpoint::read(compaction.checkpoint()).unwrap());
    }

    fn view(&self) -> View<'_> {
        let full = self.case.format.view(&self.history.body);
        self.stored.iter().fold(full, |full, stored| full.project(stored).unwrap()).with_usage(&self.usage)
    }

    fn sent(&self) -> Value {
        let body = &self.history.body;
        self.stored
            .as_ref()
            .map_or_else(|| body.clone(), |stored| self.case.format.project(body, stored).unwrap())
    }

    /// Adds turns, with a usage report for the last reply.
    fn talk(&mut self, turns: &[Turn]) {
        turns.iter().for_each(|turn| self.history.add(turn));
        let mut sent = self.view();
        let is_reply = |message: &Message| message.role() == Role::Assistant;
        let Some(last) = sent.messages().iter().rposition(is_reply) else { return };
        let first = sent.messages()[..last]
            .iter()
            .rposition(|message| !is_reply(message))
            .map_or(0, |before| before + 1);
        let mut size = |len| {
            sent.truncate(len);
            provider::tokens(&sent, self.case.settings.is_exact)
        };
        let (with_reply, prompt) = (size(last + 1), size(first));
        let mut usage = self.usage.clone();
        usage.record(&sent, Usage::new(prompt, with_reply.saturating_sub(prompt)));
        self.usage = usage;
    }

    /// Promises 1, 4 and 5, as far as the job goes.
    fn compact(&self, round: &Round) -> Option<Compaction> {
        let (view, settings) = (self.view(), &self.case.settings);
        let mut options = JobOptions::new();
        if let Some(cut) = round.fixed_cut {
            options = options.with_fixed_cut(cut.index(view.messages().len() + 1));
        }
        if let Event::Shell = round.event {
            options = options.with_running(vec![RunningWork::shell("shell-41", "npm run dev")]);
        }
        let run = || {
            let job = match self.compactor.job_with(&view, options.clone()) {
                Ok(job) => job,
                Err(Error::NothingToCompact) => {
                    assert!(!self.compactor.forecast(&view).is_due(), "due, with nothing to compact");
                    return None;
                }
                Err(Error::NoRoom { .. }) => return None,
                Err(Error::Cut { .. }) if round.fixed_cut.is_some() => return None,
                Err(other) => panic!("no job: {other}"),
            };
            let mut requests = Vec::new();
            let outcome = job.run(|request| {
                let tokens =
                    |text| if settings.is_exact { count(text) } else { Estimator::default().tokens(text) };
                let size = tokens(request.system()) + tokens(request.prompt()) + request.max_output_tokens();
                assert!(
                    size <= settings.model_window.unwrap_or(settings.window),
                    "a request of {size} tokens"
                );
                assert!(!request.prompt().contains("SIGNED"), "a signature in the request");
                assert!(requests.len() < settings.max_calls as usize, "too many calls");
                let reply = round.answers.get(requests.len()).unwrap_or(&Answer::Good).to(&request);
                requests.push(request.prompt().to_owned());
                reply
            });
            match outcome {
                Ok(compaction) => Some((compaction, requests)),
                Err(Error::Cancelled) if round.answers.contains(&Answer::Cancel) => None,
                Err(Error::Failed { .. }) if settings.needs_model => None,
                Err(other) => panic!("a job that had started failed: {other}"),
            }
        };
        let outcome = run();
        if let Event::Repeat = round.event {
            assert_eq!(outcome, run(), "the same input gave other bytes");
        }
        let (compaction, _) = outcome?;
        assert!(!compaction.checkpoint().contains(BAD), "a bad reply was stored");
        if matches!(round.event, Event::Shell) && !is_clearing(&compaction) {
            let is_counted = compaction.report().omitted().any(|(block, _)| block == "running");
            assert!(is_counted || compaction.checkpoint().contains("shell-41"), "running work was lost");
        }
        Some(serde_json::from_str(&serde_json::to_string(&compaction).unwrap()).unwrap())
    }

    /// Promise 2, on the history as it is when the host takes up the compaction.
    fn put_in_force(&mut self, compaction: Compaction) {
        let format = self.case.format;
        let (before, full) = (self.sent(), self.history.body.clone());
        let edits = if self.case.projects {
            compaction.projected_edits(&format.view(&full)).unwrap()
        } else {
            format.apply(&mut self.history.body, &compaction).unwrap();
            compaction.edits(&format.view(&full)).unwrap()
        };
        self.stored = self.case.projects.then_some(compaction);
        let after = self.sent();
        assert_valid(format, &before, &after, false);
        assert_untouched(format.list(&full), format.list(&after), &edits);
        let (viewed, written) = (self.view(), format.view(&after));
        assert!(
            viewed
                .messages()
                .iter()
                .map(|message| message.parts())
                .eq(written.messages().iter().map(|message| message.parts()))
        );

        let same =
            format.list(&before).iter().zip(format.list(&after)).take_while(|(old, new)| old == new).count();
        if format == Format::Anthropic && same < format.list(&before).len() {
            let bound =
                format.list(&after)[same..].iter().find(|message| message.to_string().contains("SIGNED"));
            assert_eq!(bound, None, "thinking is bound to a prefix that has changed");
        }
    }

    fn assert_refuses_a_changed_history(&self, compaction: &Compaction) {
        let format = self.case.format;
        let edits = compaction.projected_edits(&format.view(&self.history.body)).unwrap();
        let Some(Edit::Remove { range }) = edits.iter().rfind(|edit| matches!(edit, Edit::Remove { .. }))
        else {
            return;
        };
        let mut changed = self.history.body.clone();
        format.list_mut(&mut changed)[range.end - 1] = format.user("Something else.", false);
        assert!(matches!(format.apply(&mut changed, compaction), Err(HistoryError::Changed { .. })));
    }

    /// Promise 1.
    fn assert_fits(&self, after: &Value, compaction: &Compaction) {
        let view = self.case.format.view(after).with_usage(&self.usage);
        let whole = self.compactor.forecast(&view);
        assert!(!whole.is_due(), "due again at once: {whole:?}");
        if !is_clearing(compaction) {
            // Behind another message the checkpoint is plain text, so the overhead that it records is not added.
            let upper_size = |messages: &[Message<'_>]| {
                let bare =
                    messages.iter().map(|message| Message::new(message.role(), message.parts().to_vec()));
                let view = View::new([Message::text(Role::User, "Go on.")].into_iter().chain(bare));
                self.compactor.forecast(&view).at_most()
            };
            let size = upper_size(&view.messages()[view.start()..]) - upper_size(&[]);
            let target = compaction.report().target_tokens();
            assert!(size <= target, "{size} tokens for a target of {target}");
        }
    }

    /// Promise 3.
    fn assert_keeps_facts(&self, sent: &Value) {
        let sent = sent.to_string();
        for (block, name) in BLOCKS {
            let facts = self.history.facts.iter().filter(|fact| fact.block == name);
            // Lists of files may name a folder once for all its files.
            let lost: Vec<_> =
                facts.filter(|fact| !sent.contains(fact.text.trim_start_matches("src/"))).collect();
            let counted = self.omitted.get(&block).copied().unwrap_or(0);
            assert!(
                lost.len() as u64 <= counted,
                "{counted} were counted, but {lost:?} were lost from {sent}"
            );
        }
    }
}

/// A clearing only stubs old output, and leaves the checkpoint in force as it is.
fn is_clearing(compaction: &Compaction) -> bool {
    compaction.report().method() == Method::Clear
}

/// What the provider accepted before, it accepts after.
pub(crate) fn assert_valid(format: Format, before: &Value, after: &Value, must_mend: bool) {
    match (format.check(before), format.check(after)) {
        (_, Ok(())) | (Err(_), Err(HistoryError::Running { .. })) => {}
        (Err(HistoryError::Invalid { .. }), _) if !must_mend => {}
        (_, Err(error)) => panic!("{error} in {after}"),
    }
    if format.view(before).check_alternation().is_ok() {
        format.view(after).check_alternation().unwrap();
    }
    let list = format.list(after);
    for index in (0..list.len()).filter(|&index| list[index]["id"] == "needs-reasoning") {
        assert_eq!(list[index - 1]["type"], "reasoning", "an item lost its reasoning");
    }
}

/// Replays `edits` on positions only: every message that none of them names must be the host's own.
fn assert_untouched(before: &[Value], after: &[Value], edits: &[Edit]) {
    let mut expected: Vec<Option<&Value>> = before.iter().map(Some).collect();
    for edit in edits {
        match edit {
            Edit::SetText { message, .. } | Edit::RemovePart { message, .. } => expected[*message] = None,
            Edit::Remove { range } => drop(expected.drain(range.clone())),
            Edit::Insert { at, .. } => expected.insert(*at, None),
        }
    }
    assert_eq!(expected.len(), after.len());
    assert!(
        expected.iter().zip(after).all(|(expected, found)| expected.is_none_or(|expected| expected == found))
    );
}
