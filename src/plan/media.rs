//! Takes the older media out of a request that the provider refused for its images, pages or bytes.

use crate::config::setup::Setup;
use crate::forecast::native;
use crate::plan::clear;
use crate::plan::cut::is_bound;
use crate::transcript::{Edit, Message, Part, Role, View};
use crate::{Compaction, Report};

const NOTE: &str =
    "An image or document was removed here, because the provider refused a request that held it.";

/// The message and the position of each piece of media that the provider reads, oldest first.
pub(crate) fn places(view: &View<'_>) -> Vec<(usize, usize)> {
    let messages = view.messages().iter().enumerate().skip(native::first_read(view));
    let parts = messages.flat_map(|(index, message)| (0..).map(move |at| (index, at)).zip(message.parts()));
    parts.filter(|(_, part)| matches!(part, Part::Media { .. })).map(|(place, _)| place).collect()
}

/// Removes the older half. A view does not show what media weighs, and each removal loses the prompt cache.
pub(crate) fn give_way(setup: &Setup, view: &View<'_>) -> Option<Compaction> {
    let places = places(view);
    let last = *places.get(places.len().checked_sub(1)? / 2)?;
    let (mut edits, mut removed_media) = (Vec::new(), 0);
    for own in places.chunk_by(|one, next| one.0 == next.0).filter(|own| own[0] <= last) {
        let (index, message) = (own[0].0, &view.messages()[own[0].0]);
        // With no text to hold the note, all of the message's media goes, and a note takes the message's place.
        for &place in own.iter().filter(|&&place| place <= last || note(message, index, 0).is_none()) {
            edits.push(Edit::RemovePart { message: index, part: place.1 });
            edits.extend(note(message, index, place.1));
            removed_media += 1;
        }
    }
    for (index, message) in view.messages().iter().enumerate().skip(places[0].0) {
        let bound = message.parts().iter().enumerate().filter(|(_, part)| is_bound(part));
        edits.extend(bound.map(|(part, _)| Edit::RemovePart { message: index, part }));
    }
    clear::compaction(setup, view, edits, Report { removed_media, ..Report::default() })
}

/// Adds the note to the text before the media at `position`, or else to the one after it.
fn note(message: &Message<'_>, index: usize, position: usize) -> Option<Edit> {
    let before_then_after = (0..position).rev().chain(position..message.parts().len());
    before_then_after.filter(|_| message.role() != Role::Assistant).find_map(|part| {
        let text = match &message.parts()[part] {
            Part::ToolResult { text, .. } => format!("{text}\n[{NOTE}]"),
            Part::Text { text, .. } => format!("{text}\n<removed-media>{NOTE}</removed-media>"),
            _ => return None,
        };
        Some(Edit::SetText { message: index, part, text })
    })
}
