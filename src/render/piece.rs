//! One labelled entry of a transcript, and its text at any size.

use std::borrow::Cow;

use super::arguments;
use crate::bounding::{clean, cut, excerpt};
use crate::render::redactor::Redactor;
use crate::transcript::events::{Arguments, Call};

const MAX_NAME_CHARS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Label<'m> {
    User,
    Context,
    Assistant,
    Reasoning,
    Call(&'m str),
    Result(&'m str),
    Failure(&'m str),
}

impl<'m> Label<'m> {
    fn words(self) -> (&'static str, Option<&'m str>) {
        match self {
            Self::User => ("User", None),
            Self::Context => ("Context", None),
            Self::Assistant => ("Assistant", None),
            Self::Reasoning => ("Reasoning", None),
            Self::Call(name) => ("Call ", Some(name)),
            Self::Result(name) => ("Result ", Some(name)),
            Self::Failure(name) => ("Failure ", Some(name)),
        }
    }

    /// A model chooses a tool's name, so only characters that cannot end the label or start another are written.
    pub(super) fn write(self, out: &mut String) {
        let (kind, name) = self.words();
        out.push_str(kind);
        if let Some(name) = name {
            let plain = |c: char| if c.is_ascii_alphanumeric() || "-./".contains(c) { c } else { '_' };
            out.extend(if name.is_empty() { "tool" } else { name }.chars().take(MAX_NAME_CHARS).map(plain));
        }
    }

    /// About what the label takes, with its brackets and its line break.
    pub(super) fn bytes(self) -> usize {
        let (kind, name) = self.words();
        kind.len() + name.map_or(0, |name| name.len().min(MAX_NAME_CHARS)) + "[]: \n".len()
    }
}

/// What a text is, which decides how it is cut.
#[derive(Clone, Copy, Debug)]
pub(super) enum Body<'m> {
    /// Both ends are kept.
    Text(&'m str),
    /// The user's words, after the number by which a summariser points at them, and their name where it is known.
    Speech {
        number: Option<u32>,
        speaker: Option<&'m str>,
        words: &'m str,
    },
    /// Error lines are kept too.
    Output(&'m str),
    /// Short values stay whole, and the long ones share `bulk_bytes`.
    Arguments {
        json: &'m Arguments<'m>,
        bulk_bytes: usize,
    },
    Media {
        media_type: &'m str,
        pixels: Option<(u32, u32)>,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Piece<'m> {
    pub(super) label: Label<'m>,
    pub(super) body: Body<'m>,
    /// The size that it is cut to even when there is room.
    pub(super) max_bytes: usize,
    pub(super) call: Option<&'m Call<'m>>,
    pub(super) is_new: bool,
    /// It is a failure, the call that failed, or the reply that ended a turn.
    pub(super) is_key: bool,
}

impl<'m> Piece<'m> {
    /// Its claim on a short budget.
    pub(super) fn weight(&self) -> u32 {
        match (self.label, self.is_key, self.is_new) {
            (Label::User, ..) => 5,
            (_, true, true) => 12,
            (_, false, true) => 4,
            (_, true, false) => 3,
            (_, false, false) => 1,
        }
    }

    /// Redaction comes before the cut, since half a secret is no longer recognised, and after the clean-up, since
    /// colour codes can hide one.
    pub(super) fn text(&self, max_bytes: usize, redactor: &Redactor) -> Cow<'m, str> {
        match self.body {
            Body::Text(text) => then(redactor.apply(text), |text| cut(text, max_bytes)),
            Body::Speech { number, speaker, words } => {
                let number = number.map(|number| format!("#{number} ")).unwrap_or_default();
                let speaker =
                    speaker.map(|name| format!("{}: ", cut(name, MAX_NAME_CHARS))).unwrap_or_default();
                cut(&(number + &redactor.apply(&(speaker + words))), max_bytes).into_owned().into()
            }
            // A kept result that fits stays as it is.
            Body::Output(output) if max_bytes == usize::MAX && !output.contains('\x1b') => {
                redactor.apply(output)
            }
            Body::Output(output) => match then(clean(output), |shown| redactor.apply(shown)) {
                shown if shown.len() <= max_bytes => shown,
                shown => excerpt(&shown, max_bytes).into_owned().into(),
            },
            Body::Arguments { json, bulk_bytes } => {
                arguments::shorten(json, bulk_bytes, max_bytes, redactor).into()
            }
            Body::Media { media_type, pixels } => {
                let size = pixels.map(|(width, height)| format!(", {width}x{height}")).unwrap_or_default();
                then(format!("[attached {}{size}]", cut(media_type, 80)).into(), |note| cut(note, max_bytes))
            }
        }
    }
}

/// Applies a step that borrows only when it changes nothing.
fn then<'t>(text: Cow<'t, str>, step: impl for<'a> FnOnce(&'a str) -> Cow<'a, str>) -> Cow<'t, str> {
    match step(&text) {
        Cow::Borrowed(_) => text,
        Cow::Owned(changed) => Cow::Owned(changed),
    }
}
