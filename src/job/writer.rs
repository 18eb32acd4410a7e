//! The state machine under `Job` and `Task`: it asks for the summary, judges each reply and has the checkpoint made.

use crate::assemble::{Assembly, Material};
use crate::checkpoint::Summary;
use crate::config::setup::Setup;
use crate::job::ladder::Ladder;
use crate::job::prompt::{self, Asked, Progress, Sources};
use crate::job::written::{Prose, Written};
use crate::overflow::{ErrorKind, ModelError, Usage};
use crate::plan::Plan;
use crate::plan::outline::Outline;
use crate::render::redactor::Redactor;
use crate::transcript::{Message, Part, View};
use crate::{Attempt, Compaction, Error, JobOptions, Method, OnFailure, Reply, Request, shares};

pub(crate) struct Writer<'v> {
    setup: Setup,
    pub(crate) view: View<'v>,
    pub(crate) outline: Outline,
    options: JobOptions,
    redactor: Redactor,
    ladder: Ladder,
    progress: Progress,
    asked: Option<Asked>,
    attempts: Vec<Attempt>,
}

impl<'v> Writer<'v> {
    pub(crate) fn new(setup: &Setup, view: &View<'v>, outline: Outline, options: JobOptions) -> Self {
        let (config, plan) = (&setup.config, Plan::new(setup, view, &outline));
        let own_window = Some(plan.limits.window_tokens()).filter(|&tokens| tokens > 0);
        let (window, max_prompt_tokens) = match config.model_window {
            Some(window) => (window, window),
            None => (own_window.unwrap_or(prompt::ASSUMED_WINDOW), plan.limits.ceiling()),
        };
        let redactor = Redactor::new(config.redact).knowing(view);
        // A checkpoint taken over from another product may hold secrets.
        let redacted = |summary: &Summary| {
            let bodies = summary.bodies().iter().map(|body| redactor.apply(body).into_owned());
            Summary::new(&setup.sections, bodies.collect())
        };
        let mut progress = Progress {
            summary: plan.previous_checkpoint().map(|previous| redacted(previous.summary())),
            done: 0,
            tries_history: config.reuse_cache
                && options.terms.refusal.is_none()
                && !options.other_conversation_model
                && !plan.has_running_call,
            covers_kept: plan.covers_kept,
        };
        if let Some((prose, end)) = &options.prose {
            let needed = if plan.covers_kept { view.messages().len() } else { plan.summarised_end };
            let left = needed.saturating_add(prose.missing).saturating_sub(*end);
            progress.done = plan.to_summarise().len().saturating_sub(left);
            if progress.done > 0 {
                progress.summary = Some(Summary::new(&setup.sections, prose.sections.clone()));
            }
        }
        Self {
            ladder: Ladder::new(
                window,
                max_prompt_tokens,
                plan.summary_tokens(),
                options.other_conversation_model,
            ),
            redactor,
            asked: None,
            attempts: Vec::new(),
            setup: setup.clone(),
            view: view.clone(),
            outline,
            options,
            progress,
        }
    }

    pub(crate) fn into_owned(self) -> Writer<'static> {
        let Self { setup, view, outline, options, redactor, ladder, progress, asked, attempts } = self;
        Writer {
            view: view.to_owned_view(),
            setup,
            outline,
            options,
            redactor,
            ladder,
            progress,
            asked,
            attempts,
        }
    }

    pub(crate) fn request(&mut self) -> Option<Request> {
        let calls_left = (self.setup.config.max_calls as usize).saturating_sub(self.attempts.len());
        if self.asked.is_none() && calls_left > 0 {
            let focus = self.options.focus.as_deref();
            let (setup, plan) = (&self.setup, self.plan());
            let sources = Sources { setup, plan: &plan, redactor: &self.redactor, focus };
            self.asked = prompt::next(&sources, &self.ladder, &self.progress, calls_left);
        }
        self.asked.as_ref().map(|asked| asked.request.clone())
    }

    pub(crate) fn answer(&mut self, outcome: Result<Reply, ModelError>) {
        let Some(asked) = self.asked.take() else { return };
        let usage = outcome.as_ref().ok().and_then(|reply| reply.usage);
        let error_kind = outcome.as_ref().err().map(ModelError::kind);
        // A request that follows the history is a free try: its own faults cost no rung.
        let on_ladder = !asked.request.follows_history;
        self.progress.tries_history = false;
        let failure = match outcome {
            Err(error) => {
                if on_ladder || !matches!(error.kind(), ErrorKind::Overflow | ErrorKind::Unknown) {
                    self.ladder.failed(&error, asked.sent);
                }
                Some(self.redactor.apply(&error.to_string()).into_owned())
            }
            Ok(_) if let Some(read) = usage.and_then(|usage| self.cut_by_server(usage, &asked.request)) => {
                self.ladder.too_long(Some(read), asked.sent);
                Some(format!("the server read only {read} tokens of the request"))
            }
            Ok(reply) => match self.accept(&reply, &asked.request) {
                Ok(summary) => {
                    self.progress.summary = Some(summary);
                    self.progress.done = asked.through;
                    self.progress.covers_kept |= !on_ladder;
                    self.ladder.accepted();
                    None
                }
                Err(defects) => {
                    if reply.ran_out_thinking() {
                        self.ladder.allow_more_thinking();
                    }
                    if on_ladder {
                        self.ladder.rejected(defects.clone());
                    }
                    Some(format!("the reply was rejected: {defects}"))
                }
            },
        };
        #[cfg(feature = "tracing")]
        tracing::debug!(
            model = ?asked.request.model,
            prompt_tokens = asked.sent.prompt_tokens,
            accepted = failure.is_none(),
            ?error_kind,
            "summary attempt"
        );
        self.attempts.push(Attempt { model: asked.request.model, usage, error_kind, failure });
    }

    pub(crate) fn finish(mut self) -> Result<Compaction, Error> {
        let attempts = std::mem::take(&mut self.attempts);
        if attempts.iter().any(|attempt| attempt.error_kind == Some(ErrorKind::Cancelled)) {
            return Err(Error::Cancelled);
        }
        let plan = self.plan();
        let is_complete = self.progress.done >= plan.to_summarise().len();
        if !is_complete && self.setup.config.on_failure == OnFailure::Error {
            return Err(Error::Failed { attempts });
        }
        let method = if is_complete && self.progress.done > 0 { Method::Model } else { Method::Extract };
        let compaction = self.assembly(&plan, method).compaction(attempts)?;
        #[cfg(feature = "tracing")]
        tracing::info!(
            method = ?compaction.report().method(),
            round = compaction.report().round(),
            tokens_before = compaction.report().tokens_before(),
            tokens_after = compaction.report().tokens_after(),
            "compacted"
        );
        Ok(compaction)
    }

    pub(crate) fn into_blocks(self) -> Result<String, Error> {
        self.assembly(&self.plan(), Method::Extract).blocks()
    }

    fn assembly<'j, 'p>(&'j self, plan: &'j Plan<'p>, method: Method) -> Assembly<'j, 'p> {
        let material = Material {
            setup: &self.setup,
            plan,
            redactor: &self.redactor,
            method,
            summary: self.progress.summary.as_ref(),
            summarised: self.progress.done,
            covers_kept: self.progress.covers_kept,
        };
        Assembly::new(material, &self.options.host)
    }

    fn plan(&self) -> Plan<'_> {
        Plan::new(&self.setup, &self.view, &self.outline)
    }

    /// How many calls have been answered.
    pub(crate) fn calls(&self) -> usize {
        self.attempts.len()
    }

    /// Whether some messages are in no summary yet.
    pub(crate) fn needs_model(&self) -> bool {
        self.progress.done < self.plan().to_summarise().len()
    }

    /// Holds the turns that came after a ready summary as text, unless they are too many. They then need no model.
    pub(crate) fn fold(&mut self) {
        let plan = self.plan();
        let most = shares::FOLDED.of(plan.limits.threshold().min(plan.before.at_most()));
        // The summariser would see only a part of a long message too.
        let size = |message| plan.meter.message(message).min(most / 8);
        let all = plan.to_summarise();
        let (count, tokens) =
            (all.len() - self.progress.done, all[self.progress.done..].iter().map(size).sum::<u64>());
        if self.progress.done > 0 && (1..=plan.unsummarised.len()).contains(&count) && tokens <= most {
            self.outline.hold_as_text(count);
        }
    }

    pub(crate) fn written(&self) -> Written {
        let missing = self.plan().to_summarise().len().saturating_sub(self.progress.done);
        let summary = self
            .progress
            .summary
            .as_ref()
            .filter(|_| self.attempts.iter().any(|call| call.failure.is_none()));
        Written {
            prose: summary.map(|summary| Prose { sections: summary.bodies().to_vec(), missing }),
            attempts: self.attempts.clone(),
            redactions: self.redactor.count(),
        }
    }

    /// How much of the request the server read, if that was not all.
    fn cut_by_server(&self, usage: Usage, request: &Request) -> Option<u64> {
        let Outline { meter, before, .. } = &self.outline;
        let rest = if request.follows_history { before.expected() } else { meter.expected(&request.system) };
        let expected = rest.saturating_add(meter.expected(&request.prompt));
        Some(usage.prompt_tokens()).filter(|&read| self.ladder.was_cut(read, expected))
    }

    fn accept(&self, reply: &Reply, request: &Request) -> Result<Summary, String> {
        if let Some(defect) = reply.defect() {
            return Err(defect);
        }
        let (setup, plan) = (&self.setup, self.plan());
        let texts = || {
            plan.view
                .messages()
                .iter()
                .flat_map(Message::parts)
                .flat_map(Part::read_texts)
                .collect::<Vec<_>>()
                .join("\n")
        };
        let ends = ["</summary-focus>", "</user-words>", "</kept-turns>", "</conversation>"];
        let (shown, instructions) =
            ends.iter().find_map(|end| request.prompt.rsplit_once(end)).unwrap_or(("", &request.prompt));
        let conversation = if request.follows_history { texts() } else { shown.to_owned() };
        let instructions = [setup.prompts.system(), instructions].join("\n");
        let (reply, previous) = (self.redactor.apply(&reply.text), self.progress.summary.as_ref());
        setup
            .sections
            .judge(&reply, &conversation, &instructions, previous)
            .map_err(|defects| defects.to_string())
    }
}

impl std::fmt::Debug for Writer<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Writer").field("attempts", &self.attempts).finish_non_exhaustive()
    }
}
