//! Shares one budget between pieces.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::piece::{Label, Piece};
use crate::bounding::{Claim, share};
use crate::render::redactor::Redactor;

/// A piece that would get less than this for each unit of its weight says nothing, so some are left out instead.
const LEAST_BYTES_PER_WEIGHT: usize = 80;
/// The user's words may take this many times the room of everything else.
const USER_WEIGHT: u32 = 4;

pub(super) struct Line<'t> {
    pub(super) label: Label<'t>,
    pub(super) text: Cow<'t, str>,
}

impl Line<'_> {
    pub(super) fn bytes(&self) -> usize {
        self.label.bytes() + self.text.len()
    }
}

/// The first result of `write` that costs at most `budget_tokens`, with its cost, as the pieces get less room.
///
/// Cuts are in bytes and the budget is in tokens, so each try learns the rate of exchange from the one before.
pub(super) fn fit<T: Default>(
    pieces: &[Piece],
    redactor: &Redactor,
    budget_tokens: u64,
    write: impl Fn(&[Line]) -> (T, u64),
) -> (T, u64) {
    let drafts: Vec<Line> = pieces
        .iter()
        .map(|piece| Line { label: piece.label, text: piece.text(piece.max_bytes, redactor) })
        .collect();
    let mut room: usize = drafts.iter().map(Line::bytes).sum();
    let (mut written, mut tokens) = write(&drafts);
    let mut percent = 100u128;
    while tokens > budget_tokens {
        if room == 0 {
            return (T::default(), 0);
        }
        percent = percent.saturating_sub(3);
        room = (room as u128 * u128::from(budget_tokens) / u128::from(tokens) * percent / 100) as usize;
        drop(written);
        (written, tokens) = write(&squeeze(pieces, &drafts, room, redactor));
    }
    (written, tokens)
}

fn squeeze<'t>(pieces: &[Piece<'t>], drafts: &'t [Line], room: usize, redactor: &Redactor) -> Vec<Line<'t>> {
    let (mut typed, mut others): (Vec<usize>, Vec<usize>) =
        (0..pieces.len()).rev().partition(|&index| pieces[index].label == Label::User);
    // Best first: the first request, which names the goal, and then the newest.
    let first_request = typed.len().min(1);
    typed.rotate_right(first_request);
    others.sort_by_key(|&index| Reverse(pieces[index].weight()));

    let claim = |group: &[usize], weight| Claim::new(group.iter().map(|&i| drafts[i].bytes()).sum(), weight);
    let rooms = share(room, &[claim(&typed, USER_WEIGHT), claim(&others, 1)]);
    let mut kept: Vec<(usize, usize)> = Vec::new();
    for (group, room) in [typed, others].iter().zip(rooms) {
        kept.extend(group.iter().copied().zip(shares(group, pieces, drafts, room)));
    }
    kept.sort_unstable();

    let omitted = |count: usize| {
        let noun = if count == 1 { "entry" } else { "entries" };
        (count > 0).then(|| Line { label: Label::Context, text: format!("[{count} {noun} omitted]").into() })
    };
    let mut lines = Vec::with_capacity(kept.len());
    let mut next = 0;
    for (index, bytes) in kept {
        let (piece, draft) = (&pieces[index], &drafts[index]);
        let text = match bytes.checked_sub(piece.label.bytes()) {
            _ if bytes == draft.bytes() => Cow::Borrowed(draft.text.as_ref()),
            Some(max_bytes @ 1..) => piece.text(max_bytes, redactor),
            _ => continue,
        };
        lines.extend(omitted(index - next));
        lines.push(Line { label: piece.label, text });
        next = index + 1;
    }
    lines.extend(omitted(pieces.len() - next));
    lines
}

/// Shares `room` between as many of a group, from its front, as can each have a useful part of it.
fn shares(group: &[usize], pieces: &[Piece], drafts: &[Line], room: usize) -> Vec<usize> {
    let mut least = 0;
    let claims: Vec<Claim> = group
        .iter()
        .map_while(|&index| {
            let (wanted, weight) = (drafts[index].bytes(), pieces[index].weight());
            let is_first = least == 0;
            least += wanted.min(LEAST_BYTES_PER_WEIGHT * weight as usize);
            (is_first || least <= room).then(|| Claim::new(wanted, weight))
        })
        .collect();
    share(room, &claims)
}
