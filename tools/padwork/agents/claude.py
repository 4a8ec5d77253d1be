"""Claude Code."""

import json
import shutil
from typing import Any

from padwork.agents.answer import Answer, count_tokens, events
from padwork.workspace.settings import RoleSettings

# Shell commands are allowed because they are sandboxed. Where the sandbox cannot start they are denied.
_SANDBOX = json.dumps(
    {"sandbox": {"enabled": True, "autoAllowBashIfSandboxed": True, "allowUnsandboxedCommands": False}}
)


def find_program() -> str | None:
    return shutil.which("claude")


def arguments(settings: RoleSettings, writes: bool) -> list[str]:
    flags = ["--print", "--output-format", "json", "--no-session-persistence"]
    if not writes:
        flags += ["--permission-mode", "dontAsk", "--tools=Read,Grep,Glob"]
    elif settings.unsafe:
        flags += ["--dangerously-skip-permissions"]
    else:
        flags += ["--permission-mode", "acceptEdits", "--settings", _SANDBOX]
    if settings.effort:
        flags += ["--effort", settings.effort]
    return flags


def read(stdout: str) -> Answer:
    """Return the last result. No call is resumed, so the cost in it is this call's own."""
    results = [event for event in events(stdout) if event.get("type") == "result"]
    if not results:
        return Answer(error="it printed no result")
    result = results[-1]
    usage = result.get("usage")
    usd = result.get("total_cost_usd")
    return Answer(
        text=str(result.get("result") or ""),
        error=_error(result),
        model=next(iter(result.get("modelUsage") or {}), ""),
        tokens=(
            count_tokens(usage, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
            count_tokens(usage, "cache_read_input_tokens"),
            count_tokens(usage, "output_tokens"),
        ),
        usd=usd if isinstance(usd, int | float) else None,
    )


def _error(result: dict[str, Any]) -> str:
    """An API error comes with `subtype: success`, so `is_error` decides."""
    if not result.get("is_error"):
        return ""
    said = result.get("result") or result.get("errors") or result.get("subtype")
    status = result.get("api_error_status")
    return f"HTTP {status}: {said}" if status else str(said)
