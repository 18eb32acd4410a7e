"""A long conversation in a small window. A scripted function stands in for the model, so no key is needed."""

from typing import Any

from smart_compaction import Compactor, Event, Session

RULE = "Never push to main."


def model(request: list[dict[str, Any]]) -> str:
    assert RULE in str(request)
    return "Another case of the parser is handled. " * 20


def show(event: Event) -> None:
    if event.type == "compacted":
        print(event.message)


# With no `summarise` function, summaries are made from the history itself.
compactor = Compactor("openai_chat", window=8_000, on_event=show)
session = Session()
history = [{"role": "user", "content": f"Tidy the parser. {RULE}"}]
for step in range(100):
    history.append({"role": "assistant", "content": session.send(compactor, history, model)})
    history.append({"role": "user", "content": f"Go on with step {step}."})

print(f"{len(history)} messages are stored, and {len(session.prepare(compactor, history))} are sent.")
print(f"Every request held the rule: {RULE}")
