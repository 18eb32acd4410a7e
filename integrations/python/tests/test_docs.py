"""The READMEs' Python, as written, against the scripted provider."""

import re
from pathlib import Path

import agents
import pytest

from smart_compaction import Request

PACKAGE = Path(__file__).parents[1]
SNIPPETS = [
    snippet
    for readme in (PACKAGE / "README.md", PACKAGE.parents[1] / "README.md")
    for snippet in re.findall(r"```python\n(.*?)```", readme.read_text(), re.DOTALL)
]


@pytest.mark.parametrize("snippet", SNIPPETS, ids=lambda snippet: snippet.split()[1])
def test_a_snippet_runs(snippet, provider, monkeypatch, caplog):
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    agents.set_tracing_disabled(True)
    names = {}
    exec(snippet, names)  # noqa: S102
    if "session" in names:
        assert names["summarise"](Request("system", "prompt", 100, "chosen")).stop_reason == "stop"
        return

    # Far more than the provider's window, and with no saved state: each turn passes the whole history again.
    agent, history = names["agent"], []
    for _ in range(30):
        text = "Another case of the parser is handled. " * 100
        if isinstance(agent, agents.Agent):
            history = agents.Runner.run_sync(
                agent, [*history, {"role": "user", "content": text}]
            ).to_input_list()
        elif hasattr(agent, "run_sync"):
            history = agent.run_sync(text, message_history=history).all_messages()
        else:
            history = agent.invoke({"messages": [*history, text]})["messages"]
    assert (
        len(history) == 60
        and "SUMMARISED" in [call for call in provider.calls if not call.is_summary][-1].text
    )
    assert [call.outcome for call in provider.calls if call.outcome != "answered"] == ["too long"]
    assert sum(call.is_summary for call in provider.calls) <= 6
    assert "window is not known" not in caplog.text
