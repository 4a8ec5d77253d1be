"""Cursor's CLI, written from its documentation and its users' reports."""

import os
import shutil
from pathlib import Path
from typing import Any

from padwork.agents.answer import Answer, count_tokens, events
from padwork.workspace.settings import RoleSettings


def find_program() -> str | None:
    """Other vendors also install an `agent`. Cursor's lies in, or links into, a folder called `cursor-agent`."""
    if program := shutil.which("cursor-agent"):
        return program
    for folder in os.get_exec_path():
        program = shutil.which("agent", path=folder)
        if program and "cursor-agent" in Path(program).resolve().parts:
            return program
    return None


def arguments(settings: RoleSettings, writes: bool) -> list[str]:
    sandbox = "disabled" if settings.unsafe else "enabled"
    flags = ["--print", "--output-format", "stream-json", "--trust", "--sandbox", sandbox]
    if not writes:
        flags += ["--mode", "ask"]
    elif settings.unsafe:
        flags += ["--force"]
    return flags


def read(stdout: str) -> Answer:
    """Return the last message, since `result` joins all of them with nothing between. A failure prints no result."""
    answer = Answer(error="it printed no result")
    for event in events(stdout):
        match event:
            case {"type": "system", "model": str(model)}:
                answer = answer._replace(model=model)
            case {"type": "assistant", "message": {"content": list(parts)}}:
                text = "".join(str(part.get("text", "")) for part in parts if isinstance(part, dict))
                answer = answer._replace(text=text or answer.text)
            case {"type": "result"}:
                answer = _with_result(answer, event)
    return answer


def _with_result(answer: Answer, result: dict[str, Any]) -> Answer:
    said = str(result.get("result") or "")
    error = ""
    if result.get("is_error"):
        error = said or "it failed"
    usage = result.get("usage")
    tokens = (
        count_tokens(usage, "inputTokens", "cacheReadTokens", "cacheWriteTokens"),
        count_tokens(usage, "cacheReadTokens"),
        count_tokens(usage, "outputTokens"),
    )
    return answer._replace(text=answer.text or said, error=error, tokens=tokens)
