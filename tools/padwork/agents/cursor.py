"""Cursor's CLI, written from its documentation."""

from padwork.agents.answer import Answer, count, events
from padwork.workspace.settings import RoleSettings

PROGRAMS = ("cursor-agent", "agent")


def arguments(settings: RoleSettings, writes: bool) -> list[str]:
    freedom = ["--force"] if settings.unsafe and writes else ["--sandbox", "enabled"]
    mode = [] if writes else ["--mode", "ask"]
    return ["--print", "--output-format", "stream-json", "--trust", *freedom, *mode]


def read(stdout: str) -> Answer:
    """The reply is the last message: `result` joins all of them with nothing between. A failure prints no result."""
    answer, last, model = Answer(error="it printed no result"), "", ""
    for event in events(stdout):
        match event:
            case {"type": "system", "model": str(model)}:
                pass
            case {"type": "assistant", "message": {"content": list(parts)}}:
                last = "".join(str(part.get("text", "")) for part in parts if isinstance(part, dict)) or last
            case {"type": "result"}:
                usage, said = event.get("usage"), str(event.get("result") or "")
                read_in = count(usage, "inputTokens", "cacheReadTokens", "cacheWriteTokens")
                tokens = (read_in, count(usage, "cacheReadTokens"), count(usage, "outputTokens"))
                answer = Answer(last or said, (said or "it failed") if event.get("is_error") else "", tokens=tokens)
    return answer._replace(model=model)
