"""The Codex CLI."""

import json

from padwork.agents.answer import Answer, count, events
from padwork.workspace.settings import RoleSettings

PROGRAMS = ("codex",)


def arguments(settings: RoleSettings, writes: bool) -> list[str]:
    sandbox = "read-only" if not writes else "danger-full-access" if settings.unsafe else "workspace-write"
    effort = ["--config", f"model_reasoning_effort={json.dumps(settings.effort)}"] if settings.effort else []
    return ["exec", "--json", "--ephemeral", "--sandbox", sandbox, *effort]


def read(stdout: str) -> Answer:
    """Only `turn.failed` is a failure: an item of type `error` may be a mere warning. Usage is a running total."""
    answer = Answer(error="its turn never ended")
    for event in events(stdout):
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                answer = answer._replace(text=text)
            case {"type": "turn.completed"}:
                tokens = (count(event.get("usage"), f"{kind}_tokens") for kind in ("input", "cached_input", "output"))
                answer = answer._replace(error="", tokens=(next(tokens), next(tokens), next(tokens)))
            case {"type": "turn.failed", "error": {"message": message}}:
                answer = answer._replace(error=str(message) or "its turn failed")
    return answer
