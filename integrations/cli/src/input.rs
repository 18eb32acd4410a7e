//! Reads a file or standard input, up to the size limit.

use std::env;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ruzstd::decoding::StreamingDecoder;
use serde::de::DeserializeOwned;
use smart_compaction::transcript::Log;

use crate::failure::Failure;
use crate::{console, fork, log_folders};

const LIMIT: u64 = Log::MAX_BYTES as u64;
const MAX_FORKS: usize = 64;
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

/// The text of a file, with its name for messages.
pub(crate) struct Input {
    name: String,
    text: String,
    /// Whether this is a fork whose earlier history could not be found.
    pub(crate) lacks_start: bool,
}

impl Input {
    /// The conversation that the command line names.
    pub(crate) fn open(file: Option<&Path>, last: bool) -> Result<Self, Failure> {
        if let Some(file) = file {
            return Self::read(file);
        } else if !last {
            return Err(Failure::Usage(
                "no FILE; name one, or use --last for this folder's newest log".into(),
            ));
        }
        let folder = env::current_dir().map_err(|cause| Failure::input("this folder", cause))?;
        let cause = "no log of a known coding assistant was started in this folder";
        let path = log_folders::newest(&folder).ok_or_else(|| Failure::input(folder.display(), cause))?;
        console::note(format_args!("reading {}", path.display()));
        Self::read(&path)
    }

    /// A fork comes after the history that it inherits.
    pub(crate) fn read(path: &Path) -> Result<Self, Failure> {
        let mut input = Self::alone(path)?;
        let mut base = fork::base(path, &input.text);
        for _ in 0..MAX_FORKS {
            let Some((Some(parent), bytes)) = base else { break };
            let mut text = Self::alone(&parent)?.text;
            base = fork::base(&parent, &text);
            text.truncate(text.floor_char_boundary(bytes));
            if text.len() + input.text.len() > Log::MAX_BYTES {
                return Err(Failure::input(&input.name, too_large()));
            }
            input.text = fork::join(text, &input.text);
        }
        input.lacks_start = base.is_some();
        if input.lacks_start {
            console::warn(format_args!(
                "{}: this is a fork, and the log of its earlier history is missing",
                input.name
            ));
        }
        Ok(input)
    }

    fn alone(path: &Path) -> Result<Self, Failure> {
        let (name, bytes) = if path == Path::new("-") {
            ("standard input".to_owned(), limited(io::stdin().lock(), 0))
        } else {
            (
                path.display().to_string(),
                File::open(path).and_then(|file| limited(&file, file.metadata()?.len())),
            )
        };
        let text = bytes.and_then(unpacked).and_then(text).map_err(|cause| Failure::input(&name, cause))?;
        Ok(Self { name, text, lacks_start: false })
    }

    /// The conversation. Lines that are left out of it are named on standard error.
    pub(crate) fn log(&self) -> Result<Log<'_>, Failure> {
        let log = Log::read(&self.text).map_err(|cause| Failure::input(&self.name, cause))?;
        for warning in log.warnings() {
            console::warn(format_args!("{}: {warning}", self.name));
        }
        Ok(log)
    }

    pub(crate) fn json<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        serde_json::from_str(self.text.trim_start_matches('\u{feff}'))
            .map_err(|cause| Failure::input(&self.name, cause))
    }
}

/// An agent may compress its older logs. A log that it has added to since has several frames.
fn unpacked(bytes: Vec<u8>) -> io::Result<Vec<u8>> {
    if !bytes.starts_with(&ZSTD_MAGIC) {
        return Ok(bytes);
    }
    let (mut rest, mut plain) = (bytes.as_slice(), Vec::new());
    while !rest.is_empty() {
        let frame = StreamingDecoder::new(&mut rest).map_err(io::Error::other)?;
        frame.take(LIMIT + 1 - plain.len() as u64).read_to_end(&mut plain)?;
        if plain.len() as u64 > LIMIT {
            return Err(too_large());
        }
    }
    Ok(plain)
}

fn too_large() -> io::Error {
    io::Error::other(format!("the input is larger than the limit of {} GiB", LIMIT >> 30))
}

fn limited(source: impl Read, known_size: u64) -> io::Result<Vec<u8>> {
    if known_size > LIMIT {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(known_size as usize);
    if source.take(LIMIT + 1).read_to_end(&mut bytes)? as u64 > LIMIT { Err(too_large()) } else { Ok(bytes) }
}

/// A writer that dies can tear a record inside a character. That line then fails to parse, as any torn line does.
fn text(bytes: Vec<u8>) -> io::Result<String> {
    String::from_utf8(bytes).or_else(|error| {
        let (bytes, mut at) = (error.as_bytes(), 0);
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            at += chunk.valid().len() + chunk.invalid().len();
            let ends_record = matches!(bytes[at..], [] | [b'\n' | b'\r', ..] | [b'{', b'"', ..]);
            let opens_file = text.is_empty() && matches!(chunk.invalid(), [0x80..0xc0]);
            if !ends_record && !opens_file {
                let line = text.matches('\n').count() + 1;
                return Err(io::Error::other(format!("line {line} is not UTF-8; save the file as UTF-8")));
            }
        }
        Ok(text)
    })
}
