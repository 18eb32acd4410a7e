use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use smart_compaction_overflow::Usage;
use smart_compaction_transcript::{Binding, Edit, Error, Message, Part, Patch, Role, View};

fn user(text: &str) -> Message<'static> {
    Message::text(Role::User, text.to_owned())
}

fn reply(text: &str) -> Message<'static> {
    Message::text(Role::Assistant, text.to_owned())
}

fn thinking(text: &'static str) -> Message<'static> {
    Message::new(Role::Assistant, [Part::reasoning("hm", Binding::Prefix), Part::text(text)])
}

fn summary(view: &View, removed: std::ops::Range<usize>) -> Patch {
    Patch::new(view, removed, vec![(Role::User, "summary".into())], Vec::new())
}

/// What a host with its own message type does with edits.
fn spliced(view: &View<'static>, edits: Vec<Edit>) -> Vec<Message<'static>> {
    let mut messages = view.messages().to_vec();
    for edit in edits {
        let (index, part, text) = match edit {
            Edit::Remove { range } => {
                messages.drain(range);
                continue;
            }
            Edit::Insert { at, role, text } => {
                messages.insert(at, Message::text(role, text));
                continue;
            }
            Edit::SetText { message, part, text } => (message, part, Some(text)),
            Edit::RemovePart { message, part } => (message, part, None),
        };
        let mut parts = messages[index].parts().to_vec();
        parts.splice(part..=part, text.map(Part::text));
        messages[index] = Message::new(messages[index].role(), parts);
    }
    messages
}

#[test]
fn a_changed_history_and_a_second_application_are_refused() {
    let view = View::new([user("a"), reply("b"), user("c"), reply("d")]);
    let patch = summary(&view, 0..3);
    let applied = View::new(spliced(&view, view.edits(&patch).unwrap()));
    assert_eq!(applied.messages(), [user("summary"), reply("d")]);
    for other in [applied, View::new([user("a"), reply("B"), user("c"), reply("d")]), View::new([user("a")])]
    {
        assert!(matches!(other.edits(&patch), Err(Error::Changed { message: 0, .. })));
        assert!(other.project(&patch).is_err());
    }
}

#[test]
fn marks_on_the_view_are_not_part_of_the_fingerprint() {
    let plain = View::new([user("a"), reply("b"), user("c")]);
    let mut marked = View::new([user("a"), reply("b").with_usage(Usage::new(9, 1)), user("c")]);
    marked.mark_injected(0);
    marked.pin(2);
    assert_eq!(summary(&marked, 0..3), summary(&plain, 0..3));
}

#[test]
fn the_seam_is_mended_when_the_history_has_grown() {
    let view = View::new([user("a"), reply("b")]);
    let grown = View::new([user("a"), reply("b"), user("c")]).project(&summary(&view, 0..2)).unwrap();
    assert_eq!(grown.messages().len(), 3);
    grown.check_alternation().unwrap();

    let inserted = vec![(Role::User, "summary".into()), (Role::Assistant, "ok".into())];
    let patch = Patch::new(&View::new([user("a")]), 0..1, inserted, Vec::new());
    assert_eq!(view.project(&patch).unwrap().messages(), [user("summary"), reply("b")]);
}

#[test]
fn a_late_result_of_a_removed_call_is_refused() {
    let call = Message::new(Role::Assistant, [Part::tool_call("1", "ls", "{}")]);
    let patch = summary(&View::new([user("a"), call.clone()]), 0..2);
    let grown = View::new([user("a"), call, Message::new(Role::Tool, [Part::tool_result("1", "x", false)])]);
    assert!(matches!(grown.edits(&patch), Err(Error::Changed { message: 2, .. })));
}

#[test]
fn later_bound_reasoning_goes_in_a_splice_and_stays_in_a_projection() {
    let patch = summary(&View::new([user("a")]), 0..1);
    let grown = View::new([user("a"), thinking("b")]);
    assert_eq!(spliced(&grown, grown.edits(&patch).unwrap()), [user("summary"), reply("b")]);
    assert_eq!(
        spliced(&grown, grown.clone().project(&patch).unwrap().projected_edits()),
        [user("summary"), thinking("b")]
    );
}

#[test]
fn a_reply_that_replaced_an_undone_one_counts_as_later() {
    let patch = summary(&View::new([user("a"), reply("b")]), 0..1);
    let retried = View::new([user("a"), thinking("c")]);
    assert_eq!(spliced(&retried, retried.edits(&patch).unwrap()), [user("summary"), reply("c")]);
}

#[test]
fn no_message_is_left_empty_and_no_call_is_removed() {
    let only_thinking = Message::new(Role::Assistant, [Part::reasoning("hm", Binding::Prefix)]);
    let call = Message::new(Role::Assistant, [Part::tool_call("1", "ls", "{}")]);
    let view = View::new([user("a"), only_thinking, user("b"), call.clone()]);
    let changes = [1, 3, 9].map(|message| Edit::RemovePart { message, part: 0 });
    let after = spliced(&view, view.edits(&Patch::new(&view, 0..0, Vec::new(), changes.into())).unwrap());
    assert_eq!((after[1].role(), after[1].texts().count()), (Role::Assistant, 1));
    assert_eq!(after[3], call);
}

#[test]
fn an_edit_of_an_undone_message_is_left_out_of_a_projection() {
    let change = Edit::SetText { message: 2, part: 0, text: "short".into() };
    let patch = Patch::new(&View::new([user("a"), reply("b"), user("long")]), 0..0, Vec::new(), vec![change]);
    let forked = View::new([user("a"), reply("b"), user("other")]);
    assert!(matches!(forked.edits(&patch), Err(Error::Changed { message: 2, .. })));
    assert_eq!(forked.clone().project(&patch).unwrap().messages(), forked.messages());
}

#[test]
fn projection_drops_the_usage_that_it_makes_stale() {
    let measured = |text| reply(text).with_usage(Usage::new(900, 5));
    let patch = summary(&View::new([user("a"), measured("b")]), 0..1);
    let view = View::new([user("a"), measured("b"), user("c"), measured("d")]).project(&patch).unwrap();
    assert_eq!(view.messages(), [user("summary"), reply("b"), user("c"), measured("d")]);
}

#[test]
fn a_patch_does_not_grow_with_the_rounds() {
    let mut history = vec![user("a"), reply("b")];
    let mut patch = summary(&View::new(history.clone()), 0..1);
    for _ in 0..50 {
        history.extend([user("c"), reply("d")]);
        let projected = View::new(history.clone()).project(&patch).unwrap();
        let change = Edit::SetText { message: 3, part: 0, text: "D".into() };
        patch = Patch::new(&projected, 0..3, vec![(Role::User, "summary".into())], vec![change]);
    }
    assert_eq!(View::new(history).edits(&patch).unwrap().len(), 3);
}

#[test]
fn a_stored_patch_keeps_its_meaning() {
    let stored = r#"{"removed":{"start":0,"end":3},"removed_digest":"bee74fc6d14b6691","seen":4,"kept_digest":"f4bc2ce40fd3a228","inserted":[["user","summary"]],"changes":[{"message":3,"digest":"f4bc2ce40fd3a228","parts":[[0,"one"]]}]}"#;
    let call = Message::new(
        Role::Assistant,
        [Part::reasoning("hm", Binding::Free), Part::tool_call("1", "ls", "{}")],
    );
    let result =
        Message::new(Role::Tool, [Part::tool_result("1", "é.png", false), Part::media("image/png", None)]);
    let view = View::new([user("list the files, please"), call, result, reply("one image")]);
    let change = Edit::SetText { message: 3, part: 0, text: "one".into() };
    let patch = Patch::new(&view, 0..3, vec![(Role::User, "summary".into())], vec![change]);
    assert_eq!(serde_json::to_string(&patch).unwrap(), stored);
    assert_eq!(serde_json::from_str::<Patch>(stored).unwrap(), patch);
}

/// How many turns to add, how many messages to summarise, and which parts to rewrite or remove.
fn round() -> impl Strategy<Value = (usize, usize, Vec<(usize, usize, bool)>)> {
    (0..4usize, 0..8usize, prop::collection::vec((0..12usize, 0..3usize, any::<bool>()), 0..5))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn projecting_over_rounds_equals_splicing(rounds in prop::collection::vec(round(), 1..6)) {
        let mut full = vec![Message::text(Role::System, "rules")];
        let mut list = full.clone();
        let mut stored = Patch::new(&View::default(), 0..0, Vec::new(), Vec::new());
        for (number, (turns, cut, changes)) in rounds.into_iter().enumerate() {
            for _ in 0..turns {
                let parts = (0..3).map(|part| Part::text(format!("{}.{part}", full.len())));
                let turn = [user(&full.len().to_string()), Message::new(Role::Assistant, parts)];
                full.extend(turn.clone());
                list.extend(turn);
            }
            let (own, projected) = (View::new(list), View::new(full.clone()).project(&stored).unwrap());
            prop_assert_eq!(own.messages(), projected.messages());

            // A checkpoint and its acknowledgement, as one turn, so that new turns need no mending.
            let cut = (cut / 2 * 2).min(own.messages().len() - 1);
            let turn = vec![(Role::User, format!("summary {number}")), (Role::Assistant, "ok".into())];
            let inserted = if cut == 0 { Vec::new() } else { turn };
            let changes = changes.into_iter().filter(|(message, ..)| *message > 2).map(|(message, part, remove)| {
                if remove { Edit::RemovePart { message, part } } else { Edit::SetText { message, part, text: "cut".into() } }
            });
            // A stand-in for an emptied message is not rewritten again.
            let is_stand_in = |message: usize| own.messages().get(message).is_some_and(|message| message.texts().any(|text| text.contains("to save space")));
            let changes: Vec<Edit> = changes.filter(|edit| !matches!(edit, Edit::SetText { message, .. } if is_stand_in(*message))).collect();
            let patch = |view| Patch::new(view, 1..1 + cut, inserted.clone(), changes.clone());
            list = spliced(&own, own.edits(&patch(&own)).unwrap());
            stored = patch(&projected);
            let again = projected.clone().project(&stored).unwrap();
            prop_assert_eq!(&list, again.messages());
        }
    }
}
