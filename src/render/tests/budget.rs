//! What gives way when room is short.

use super::*;

fn runs(count: usize, is_error: impl Fn(usize) -> bool) -> Vec<Message<'static>> {
    let run = |n| step("bash", &format!("make part{n}"), &numbered(&format!("<{n}>"), 2000), is_error(n));
    (0..count).flat_map(run).collect()
}

#[test]
fn failures_and_new_messages_get_more_room() {
    let text = render(&runs(30, |n| n == 3), 9000);
    let lines_of = |n: usize| text.matches(&format!("<{n}>")).count();
    assert!(lines_of(2) > 0 && lines_of(3) > 2 * lines_of(2) && lines_of(29) > 2 * lines_of(20), "{text}");
    assert!(text.len() > 8000);
}

#[test]
fn the_users_words_are_cut_last() {
    let words = numbered("never touch table", 100);
    let text = render(&[vec![user(&words)], runs(200, |n| n % 2 == 0)].concat(), 4000);
    assert!(text.contains(words.trim()) && text.contains("<198>"), "{text}");
}

#[test]
fn a_huge_paste_leaves_room_for_the_rest() {
    let messages = [user(&numbered("pasted", 100_000)), assistant("It is the cache."), user("Never push.")];
    let text = render(&messages, 2000);
    assert!(
        text.ends_with("[Assistant]: It is the cache.\n[User]: Never push.") && text.len() > 1800,
        "{text}"
    );
}

#[test]
fn very_many_tiny_messages_fit_and_are_counted() {
    let mut messages = vec![user("the goal")];
    messages.extend((0..10_000).flat_map(|_| [assistant("b"), user("a")]));
    let text = render(&messages, 2000);
    let count = |line: &str| match line.strip_prefix("[Context]: [") {
        Some(note) => note.split(' ').next().unwrap().parse().unwrap(),
        None => 1,
    };
    assert!(text.starts_with("[User]: the goal\n") && (1500..=2000).contains(&text.len()), "{text}");
    assert_eq!(text.lines().map(count).sum::<usize>(), messages.len());
}

#[test]
fn a_history_is_split_only_when_bounding_would_lose_too_much() {
    let messages = runs(100, |_| false);
    assert_eq!(stretches(&messages, &meter(), 20_000, 8).len(), 1);
    assert_eq!(stretches(&messages, &meter(), 4_000, 8), [0..50, 50..100, 100..150, 150..200]);
    assert_eq!(stretches(&messages, &meter(), 100, 2), [0..100, 100..200]);
}
