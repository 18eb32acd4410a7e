"""Agents' logs as LangChain messages."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from langchain_core.messages import convert_to_messages

# So much is kept that the command has nothing to compact, and prints the log as Chat Completions.
KEEP_ALL = {"window": 10**8, "hard_limit_tokens": 10**8, "keep_tokens": 10**7, "max_recent_tokens": 10**7}


def read(command: str, log: Path) -> list[Any]:
    """Without the system prompt. Empty for a list in another provider's format."""
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "config.json")
        config.write_text(json.dumps(KEEP_ALL))
        arguments = [command, "compact", str(log), "--emit", "history", "--config", str(config)]
        items = json.loads(subprocess.run(arguments, capture_output=True, check=True).stdout)
    if not any("tool_calls" in item for item in items) and any(
        type(item.get("content")) is not str for item in items
    ):
        return []
    keys = ("role", "content", "tool_calls", "tool_call_id")
    turns = [item for item in items if item["role"] in ("user", "assistant", "tool")]
    for call in (call["function"] for item in turns for call in item.get("tool_calls") or ()):
        if not call["arguments"].startswith("{"):
            call["arguments"] = json.dumps({"input": call["arguments"]})
    return convert_to_messages([{key: item[key] for key in keys if key in item} for item in turns])
