"""What a command hands back, whichever door it was called through."""

from typing import Any, NamedTuple


class Reply(NamedTuple):
    text: str
    """For a model or a person: short, and ending with the next step."""
    data: Any
    """The same for `--json`."""
    ok: bool = True


def present(*parts: object) -> list[str]:
    """The parts that hold text, for lines written as `condition and "text"`."""
    return [part for part in parts if isinstance(part, str) and part]
