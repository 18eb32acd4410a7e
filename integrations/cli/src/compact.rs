//! `smart-compaction compact`.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::json;
use smart_compaction::transcript::Log;
use smart_compaction::worktree::Worktree;
use smart_compaction::{Compactor, Config, Error, JobOptions, Method, OnFailure, RecentTurns, Report};

use crate::arguments::{self, Compact, Emit, set};
use crate::console::{self, grouped};
use crate::failure::Failure;
use crate::input::Input;
use crate::limits::Settings;
use crate::model::Server;

/// A job tries three models at most: the chosen one, the same with default settings, and the conversation's.
const MAX_MODELS: usize = 3;

pub(crate) fn run(mut arguments: Compact) -> Result<String, Failure> {
    let file = file(&mut arguments)?;
    let input = Input::open(file.as_deref(), arguments.last)?;
    let log = input.log()?;
    let view = log.view();
    let settings = arguments.limits.settings(log.window_tokens())?;
    let compactor = compactor(&arguments, &settings)?;
    arguments.limits.check(settings.window, &compactor, &view);
    let mut server = Server::new(arguments.model)?;
    let mut options = set(JobOptions::new(), arguments.focus, JobOptions::with_focus);
    options = set(options, arguments.repo.as_deref().map(worktree).transpose()?, JobOptions::with_worktree);
    if server.as_ref().is_some_and(Server::has_fallback) {
        options = options.with_other_conversation_model();
    }
    if arguments.emit == Emit::Handoff {
        options = options.for_handoff();
    }

    let mut job = match compactor.job_with(&view, options) {
        Err(Error::NothingToCompact) => return unchanged(&compactor, &log, arguments.emit),
        job => job?,
    };
    if arguments.emit == Emit::Prompt {
        let request = job.request().ok_or(Failure::NoRequest)?;
        return Ok(format!("{}\n\n{}", request.system().trim_end(), request.prompt()));
    }
    let compaction = match &mut server {
        Some(server) => job.run(|request| server.ask(&request))?,
        None => job.finish()?,
    };
    let result = match arguments.emit {
        Emit::History => serde_json::to_string(&log.history_after(&compaction).map_err(Error::from)?)?,
        Emit::Report => serde_json::to_string_pretty(compaction.report())?,
        Emit::Checkpoint | Emit::Handoff | Emit::Prompt => compaction.checkpoint().to_owned(),
    };
    account(compaction.report(), log.warnings());
    Ok(result)
}

/// `--model` takes every word after it, so in `--model NAME FILE` the file is parsed as the last name.
fn file(arguments: &mut Compact) -> Result<Option<PathBuf>, Failure> {
    let names = &mut arguments.model.names;
    let file = arguments
        .file
        .take()
        .or_else(|| (names.len() > 1 && !arguments.last).then(|| names.pop())?.map(PathBuf::from));
    if names.len() > MAX_MODELS {
        return Err(Failure::Usage(format!("--model takes at most {MAX_MODELS} names")));
    }
    Ok(file)
}

fn compactor(arguments: &Compact, settings: &Settings) -> Result<Compactor, Failure> {
    let on_failure = arguments.on_failure.map(|flag| match flag {
        arguments::OnFailure::Extract => OnFailure::Extract,
        arguments::OnFailure::Error => OnFailure::Error,
    });
    settings.compactor(|mut config| {
        config = set(config, arguments.target, Config::with_target_tokens);
        config = set(config, arguments.keep, Config::with_keep_tokens);
        config = set(config, arguments.model.model_window, Config::with_model_window);
        if arguments.emit == Emit::Handoff {
            config = config.with_recent_turns(RecentTurns::Text);
        }
        set(config, on_failure, Config::with_on_failure)
    })
}

fn worktree(folder: &Path) -> Result<Worktree, Failure> {
    let is_folder = |metadata: std::fs::Metadata| {
        metadata.is_dir().then_some(()).ok_or(io::ErrorKind::NotADirectory.into())
    };
    folder.metadata().and_then(is_folder).map_err(|cause| Failure::input(folder.display(), cause))?;
    Ok(Worktree::at(folder))
}

fn unchanged(compactor: &Compactor, log: &Log<'_>, emit: Emit) -> Result<String, Failure> {
    let tokens = compactor.forecast(&log.view()).expected();
    console::note(format_args!(
        "nothing to compact: the history (about {} tokens) is unchanged",
        grouped(tokens)
    ));
    Ok(match emit {
        Emit::History => serde_json::to_string(&log.history())?,
        Emit::Report => {
            let report =
                json!({"method": "none", "tokens_before": tokens, "tokens_after": tokens, "attempts": []});
            serde_json::to_string_pretty(&report)?
        }
        Emit::Checkpoint | Emit::Handoff | Emit::Prompt => String::new(),
    })
}

fn account(report: &Report, already_said: &[String]) {
    for (attempt, number) in report.attempts().iter().zip(1..) {
        if let Some(failure) = attempt.failure() {
            console::note(format_args!("attempt {number}: {failure}"));
        }
    }
    for warning in report.warnings().iter().filter(|warning| !already_said.contains(warning)) {
        console::warn(warning);
    }
    if report.redactions() > 0 {
        console::note(format_args!("secrets redacted: {}", report.redactions()));
    }
    let (round, removed, kept) = (report.round(), report.removed_messages(), report.kept_messages());
    let how = match report.method() {
        Method::Clear => "old tool output cleared".to_owned(),
        Method::Model => format!("round {round}: {removed} messages summarised by the model, {kept} kept"),
        _ => format!("round {round}: {removed} messages summarised without a model, {kept} kept"),
    };
    console::note(format_args!(
        "{} -> {} tokens ({how}), read as {}",
        grouped(report.tokens_before()),
        grouped(report.tokens_after()),
        report.agent()
    ));
}
