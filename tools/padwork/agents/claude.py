"""Claude Code."""

import json

from padwork.agents.answer import Answer, count, events
from padwork.workspace.settings import RoleSettings

PROGRAMS = ("claude",)

# Shell commands are allowed because they are sandboxed. Where the sandbox cannot start they are denied.
_SANDBOX = json.dumps(
    {"sandbox": {"enabled": True, "autoAllowBashIfSandboxed": True, "allowUnsandboxedCommands": False}}
)


def arguments(settings: RoleSettings, writes: bool) -> list[str]:
    if not writes:
        freedom = ["--permission-mode", "dontAsk", "--tools=Read,Grep,Glob"]
    elif settings.unsafe:
        freedom = ["--dangerously-skip-permissions"]
    else:
        freedom = ["--permission-mode", "acceptEdits", "--settings", _SANDBOX]
    effort = ["--effort", settings.effort] if settings.effort else []
    return ["--print", "--output-format", "json", "--no-session-persistence", *freedom, *effort]


def read(stdout: str) -> Answer:
    """An API error comes with `subtype: success`, so `is_error` decides. No call is resumed, so costs are its own."""
    answer = Answer(error="it printed no result")
    for event in events(stdout):
        if event.get("type") == "result":
            usage, said, usd = event.get("usage"), str(event.get("result") or ""), event.get("total_cost_usd")
            read_in = count(usage, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
            error = f"{event.get('api_error_status') or ''} {said or event.get('errors') or event.get('subtype')}"
            answer = Answer(
                said,
                error.strip() if event.get("is_error") else "",
                model=next(iter(event.get("modelUsage") or {}), ""),
                tokens=(read_in, count(usage, "cache_read_input_tokens"), count(usage, "output_tokens")),
                usd=usd if isinstance(usd, int | float) else None,
            )
    return answer
