"""What a command hands back, whichever door it was called through."""

from typing import Any, NamedTuple


class Reply(NamedTuple):
    text: str
    """For a model or a person: short, and ending with the next step."""
    data: Any
    """The same for `--json`."""
    ok: bool = True
