//! Reads a file or standard input, up to the size limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use smart_compaction::Config;
use smart_compaction::transcript::Log;

use crate::console;
use crate::failure::Failure;

/// The text of a file, with its name for messages.
pub(crate) struct Input {
    name: String,
    text: String,
}

impl Input {
    pub(crate) fn read(path: &Path) -> Result<Self, Failure> {
        let (name, bytes) = if path == Path::new("-") {
            ("standard input".to_owned(), limited(io::stdin().lock(), 0))
        } else {
            (
                path.display().to_string(),
                File::open(path).and_then(|file| limited(&file, file.metadata()?.len())),
            )
        };
        let text = bytes.and_then(text).map_err(|cause| Failure::input(&name, cause))?;
        Ok(Self { name, text })
    }

    /// The conversation. Lines that are left out of it are named on standard error.
    pub(crate) fn log(&self) -> Result<Log<'_>, Failure> {
        let log = Log::read(&self.text).map_err(|cause| Failure::input(&self.name, cause))?;
        for warning in log.warnings() {
            console::note(format_args!("warning: {}: {warning}", self.name));
        }
        Ok(log)
    }

    pub(crate) fn config(&self) -> Result<Config, Failure> {
        serde_json::from_str(self.text.trim_start_matches('\u{feff}'))
            .map_err(|cause| Failure::input(&self.name, cause))
    }
}

fn limited(source: impl Read, known_size: u64) -> io::Result<Vec<u8>> {
    const LIMIT: u64 = Log::MAX_BYTES as u64;
    let too_large = || io::Error::other(format!("the input is larger than the limit of {} GiB", LIMIT >> 30));
    if known_size > LIMIT {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(known_size as usize);
    if source.take(LIMIT + 1).read_to_end(&mut bytes)? as u64 > LIMIT { Err(too_large()) } else { Ok(bytes) }
}

fn text(bytes: Vec<u8>) -> io::Result<String> {
    String::from_utf8(bytes).or_else(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        if error.utf8_error().error_len().is_none() {
            // A log that is being written can end inside a character.
            return Ok(String::from_utf8_lossy(valid).into_owned());
        }
        let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
        Err(io::Error::other(format!("line {line} is not UTF-8; save the file as UTF-8")))
    })
}
