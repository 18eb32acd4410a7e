//! A refusal that a smaller request can cure never wedges a conversation.

use smart_compaction::{Compactor, Config, Event, JobOptions, Limits, ModelError, Part, View};

use super::host::Host;
use crate::promises::format::Format;
use crate::promises::history::{Text, Turn};

const WITH_IMAGE: Turn = Turn::User { paste: Text { kind: 0, bytes: 0 }, has_image: true };

fn host(format: Format) -> Host {
    Host::new(format, Config::default().with_window(200_000))
}

fn images(view: &View<'_>) -> Vec<usize> {
    let has_image =
        |&index: &usize| view.messages()[index].parts().iter().any(|part| matches!(part, Part::Media { .. }));
    (0..view.messages().len()).filter(has_image).collect()
}

#[test]
fn older_media_gives_way_until_the_request_goes() {
    let errors = [(400, "Too much media: 0 document pages + 5 images > 1"), (413, "request_too_large")];
    for (format, (status, body)) in
        Format::ALL.into_iter().flat_map(|format| errors.map(|error| (format, error)))
    {
        let mut host = host(format);
        for _ in 0..5 {
            host.history.add(&Turn::answer(true, 50));
            host.history.add(&WITH_IMAGE);
        }
        let sent = loop {
            let sent = format.project(&host.body(), &host.prepare().unwrap()).unwrap();
            if images(&format.view(&sent)).len() <= 1 {
                break sent;
            }
            assert!(host.session.refused(&ModelError::new(Some(status), body)));
        };
        format.check(&sent).unwrap();
        assert_eq!(images(&format.view(&sent)), [format.list(&sent).len() - 1]);
        assert_eq!(sent.to_string().matches("was removed here").count(), 4);
        let counted =
            |event: &Event| if let Event::Compacted(report) = event { report.removed_media() } else { 0 };
        assert_eq!((host.events.lock().unwrap().iter().map(counted).sum(), host.calls), (4_usize, 0));

        host.habits = vec![super::habits::Habit::Notes(1_000)];
        assert_eq!(images(&format.view(&host.send().unwrap().0)).len(), 1);
        host.session.compact(None);
        host.work(12, 0);
        host.session.compact(None);
        let checkpoint = host.prepare().unwrap().compaction().unwrap().checkpoint().to_owned();
        assert!(!checkpoint.contains("was removed here"), "{checkpoint}");
    }
}

#[test]
fn a_host_with_no_session_removes_media_too_even_from_a_result_or_a_message_with_no_text() {
    let image = Format::Anthropic.user("", true)["content"][1].take();
    let mut body = serde_json::json!([
        {"role": "user", "content": [image]},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "look", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": [image, image]}]},
    ]);
    let (compactor, view) = (Compactor::new(Limits::window(200_000)), Format::Anthropic.view(&body));
    let options = JobOptions::new().after_error(&ModelError::new(Some(413), ""));
    let compaction = compactor.job_with(&view, options).unwrap().finish().unwrap();
    Format::Anthropic.apply(&mut body, &compaction).unwrap();
    assert_eq!((compaction.report().removed_media(), images(&Format::Anthropic.view(&body))), (2, vec![2]));
    assert_eq!(body.to_string().matches("was removed here").count(), 2);
}

#[test]
fn a_learnt_limit_outlives_an_undo_and_a_restart() {
    let mut host = host(Format::Chat);
    host.work(40, 0);
    host.real_limit = 9_000;
    drop(host.send().unwrap());
    host.restart();
    (0..2).for_each(|_| host.history.undo(usize::MAX));
    assert!(host.prepare().unwrap().forecast().ceiling() < 9_000);
}

#[test]
fn a_limit_far_under_what_was_accepted_is_believed_only_when_it_comes_again() {
    let mut host = host(Format::Chat);
    host.work(40, 0);
    let error = ModelError::new(Some(400), "prompt is too long: 14000 tokens > 3000 maximum");
    for is_believed in [false, true] {
        drop(host.prepare().unwrap());
        assert!(host.session.refused(&error));
        assert_eq!(host.prepare().unwrap().forecast().ceiling() < 3_000, is_believed);
    }
    assert!(!host.session.refused(&error));
}

#[test]
fn a_limit_on_the_output_changes_nothing() {
    let mut host = host(Format::Chat);
    host.work(10, 0);
    drop(host.prepare().unwrap());
    let body =
        "Request too large for model `m` on output tokens per minute (OTPM): Limit 1000, Requested 2000";
    assert!(!host.session.refused(&ModelError::new(Some(429), body)));
    assert!(host.prepare().unwrap().compaction().is_none());
}
