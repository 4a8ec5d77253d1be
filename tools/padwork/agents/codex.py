"""The Codex CLI."""

import json
import shutil

from padwork.agents.answer import Answer, count_tokens, events
from padwork.workspace.settings import RoleSettings


def find_program() -> str | None:
    return shutil.which("codex")


def arguments(settings: RoleSettings, writes: bool) -> list[str]:
    if not writes:
        sandbox = "read-only"
    elif settings.unsafe:
        sandbox = "danger-full-access"
    else:
        sandbox = "workspace-write"
    flags = ["exec", "--json", "--ephemeral", "--sandbox", sandbox]
    if settings.effort:
        flags += ["--config", f"model_reasoning_effort={json.dumps(settings.effort)}"]
    return flags


def read(stdout: str) -> Answer:
    """Return the last message. Only `turn.failed` is a failure, since an item of type `error` may be a mere warning."""
    answer = Answer(error="its turn never ended")
    for event in events(stdout):
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                answer = answer._replace(text=text)
            case {"type": "turn.completed"}:
                usage = event.get("usage")  # a running total
                tokens = (
                    count_tokens(usage, "input_tokens"),
                    count_tokens(usage, "cached_input_tokens"),
                    count_tokens(usage, "output_tokens"),
                )
                answer = answer._replace(error="", tokens=tokens)
            case {"type": "turn.failed", "error": {"message": message}}:
                answer = answer._replace(error=str(message) or "its turn failed")
    return answer
