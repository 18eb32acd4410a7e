//! The text that a call took out of a file, and the text that it put in.

use serde_json::value::RawValue;

use super::paths::normalise;
use super::{Arguments, Call};
use crate::profile::keys;

/// One stretch of a file before and after a change.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Replacement {
    /// `None` where the file was written whole.
    pub old: Option<String>,
    /// What stands in its place.
    pub new: String,
}

impl Call<'_> {
    /// What the call's arguments show of its change to `path`, in order.
    pub fn replacements(&self, path: &str) -> Vec<Replacement> {
        let listed: Option<Vec<Arguments<'_>>> = self
            .arguments
            .get::<Vec<&RawValue>>("edits")
            .map(|edits| edits.iter().map(|edit| Arguments::parse(edit.get())).collect());
        let edits = listed.as_deref().unwrap_or(std::slice::from_ref(&self.arguments));
        let replacement = |edit: &Arguments<'_>| {
            let text = |keys| edit.text(keys);
            let partial =
                text(keys::NEW_TEXT).map(|new| (Some(text(keys::OLD_TEXT).unwrap_or_default()), new));
            let (old, new) = partial.or_else(|| Some((None, text(keys::WHOLE_FILE)?)))?;
            Some(Replacement { old, new })
        };
        let patch =
            self.command.as_ref().map(|command| command.line.clone()).or(self.arguments.text(keys::PATCH));
        let patched = patch.as_deref().or(self.arguments.free_form()).and_then(|patch| patched(patch, path));
        edits.iter().filter_map(replacement).chain(patched).collect()
    }
}

fn patched(patch: &str, path: &str) -> Option<Replacement> {
    let names_file = |line: &str| {
        let named = line.strip_prefix("*** ").and_then(|line| line.split_once(": "));
        named.is_some_and(|(_, name)| normalise(name).is_some_and(|name| path.ends_with(&name)))
    };
    let mut lines = patch.lines();
    lines.find(|line| names_file(line))?;
    let hunks = lines.take_while(|line| !line.starts_with("*** "));
    let side =
        |sign| hunks.clone().filter_map(|line| line.strip_prefix([sign, ' '])).collect::<Vec<_>>().join("\n");
    Some(Replacement { old: Some(side('-')), new: side('+') })
}
