//! Where Claude Code, Codex and Pi keep their logs.

use std::env;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::Value;

/// Claude Code cuts the name of a project's folder here, and appends a hash.
const CLAUDE_CODE_NAME_BYTES: usize = 200;
/// How much of a log is searched for the folder that it states. The first prompt may hold images.
const HEAD_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Agent {
    ClaudeCode,
    Codex,
    Pi,
}

impl Agent {
    pub(crate) const ALL: [Self; 3] = [Self::ClaudeCode, Self::Codex, Self::Pi];

    /// The folder that holds all of this agent's logs; `None` where no home folder is known.
    pub(crate) fn root(self) -> Option<PathBuf> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let home = |name, default| variable(name).or_else(|| Some(env::home_dir()?.join(default)));
        match self {
            Self::ClaudeCode => Some(home("CLAUDE_CONFIG_DIR", ".claude")?.join("projects")),
            Self::Codex => Some(home("CODEX_HOME", ".codex")?.join("sessions")),
            Self::Pi => variable("PI_CODING_AGENT_SESSION_DIR")
                .or_else(|| Some(home("PI_CODING_AGENT_DIR", ".pi/agent")?.join("sessions"))),
        }
    }

    /// The files that may be logs of work in `folder`. Different folders can give the same name.
    fn candidates(self, folder: &Path) -> Vec<PathBuf> {
        let Some(root) = self.root() else { return Vec::new() };
        let folder = folder.to_string_lossy();
        let parents: Vec<PathBuf> = match self {
            Self::ClaudeCode => {
                let is_kept = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
                let name = folder.encode_utf16().map(|unit| is_kept(unit).map_or('-', char::from));
                let name: String = name.take(CLAUDE_CODE_NAME_BYTES).collect();
                let is_cut = name.len() == CLAUDE_CODE_NAME_BYTES;
                let starts_so = |path: &PathBuf| file_name(path).starts_with(&name);
                if is_cut { entries(root).filter(starts_so).collect() } else { vec![root.join(&name)] }
            }
            // By year, month and day.
            Self::Codex => entries(root).flat_map(entries).flat_map(entries).collect(),
            Self::Pi => {
                let name = folder.strip_prefix(['/', '\\']).unwrap_or(&folder).replace(['/', '\\', ':'], "-");
                // A session folder that the user names has no subfolders.
                vec![root.join(format!("--{name}--")), root]
            }
        };
        parents.into_iter().flat_map(entries).filter(|path| file_name(path).ends_with(".jsonl")).collect()
    }
}

/// The log of a conversation in `folder` that was written to last.
pub(crate) fn newest(folder: &Path) -> Option<PathBuf> {
    let dated = |path: PathBuf| Some((modified(&path)?, path));
    let mut logs: Vec<_> =
        Agent::ALL.iter().flat_map(|agent| agent.candidates(folder)).filter_map(dated).collect();
    logs.sort_unstable();
    let folder = folder.canonicalize().ok()?;
    let is_here = |stated: PathBuf| stated.canonicalize().is_ok_and(|stated| stated == folder);
    logs.into_iter().rev().map(|(_, path)| path).find(|path| stated_folder(path).is_some_and(is_here))
}

/// The folder in which a log's conversation began; `None` for a subagent's log.
fn stated_folder(log: &Path) -> Option<PathBuf> {
    let lines = BufReader::new(File::open(log).ok()?.take(HEAD_BYTES)).lines().map_while(Result::ok);
    let (record, folder) = lines
        .filter_map(|line| serde_json::from_str(line.trim_start_matches('\u{feff}')).ok())
        .find_map(|record: Value| {
            let folder = PathBuf::from(record["cwd"].as_str().or(record["payload"]["cwd"].as_str())?);
            Some((record, folder))
        })?;
    let is_subagent = record["isSidechain"] == true || record.pointer("/payload/source/subagent").is_some();
    (!is_subagent).then_some(folder)
}

/// The newest log, `depth` levels below `root`, whose name holds this UUID.
pub(crate) fn named(root: PathBuf, depth: usize, id: &str) -> Option<PathBuf> {
    // A part of an id would match other conversations.
    if id.len() != 36 || !id.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-') {
        return None;
    }
    let mut paths = vec![root];
    for _ in 0..depth {
        paths = paths.into_iter().flat_map(entries).collect();
    }
    let is_named = |path: &PathBuf| file_name(path).contains(id) && is_log(path);
    paths.into_iter().filter(is_named).max_by_key(|path| modified(path))
}

/// Claude Code's logs that were written to since then, with those of their subagents.
pub(crate) fn claude_code_logs_since(since: SystemTime) -> Vec<PathBuf> {
    let is_recent = |path: &PathBuf| is_log(path) && modified(path).is_some_and(|time| time >= since);
    let all = Agent::ClaudeCode.root().into_iter().flat_map(entries).flat_map(entries);
    let mut logs: Vec<_> = all.filter(is_recent).collect();
    let mut below: Vec<_> = logs.iter().map(|log| log.with_extension("").join("subagents")).collect();
    // A workflow's agents have a folder of their own, two levels further down.
    for _ in 0..3 {
        below = below.into_iter().flat_map(entries).collect();
        logs.extend(below.iter().filter(|path| is_recent(path)).cloned());
    }
    logs
}

pub(crate) fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok().filter(|metadata| metadata.is_file())?.modified().ok()
}

pub(crate) fn is_log(path: &Path) -> bool {
    [".jsonl", ".jsonl.zst"].iter().any(|ending| file_name(path).ends_with(ending))
}

pub(crate) fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
