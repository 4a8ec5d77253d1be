"""What goes to a model and what comes back, in the same words for every provider."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from padwork.llm.requests_taken import RequestsTaken
from padwork.llm.spend import price
from padwork.workspace.secrets import redact


class Message(NamedTuple):
    role: Literal["user", "assistant"]
    text: str
    images: Sequence[Path] = ()


class Request(NamedTuple):
    messages: Sequence[Message]
    system: str
    effort: str
    schema: Mapping[str, Any] | None
    max_tokens: int | None
    timeout: float
    on_text: Callable[[str], None] | None
    taken: RequestsTaken


class Usage(NamedTuple):
    input_tokens: int = 0
    """All of them, the cached ones included."""
    cached_tokens: int = 0
    output_tokens: int = 0
    """Reasoning included."""


class Outcome(NamedTuple):
    text: str
    stop: str
    """The provider's word for why the reply ended; empty when it never did."""
    usage: Usage


class Answer(NamedTuple):
    text: str
    provider: str
    model: str
    usage: Usage

    @property
    def usd(self) -> float | None:
        """The cost at list price, or None when the model has no known price."""
        return price(self.provider, self.model, *self.usage)


def sendable(text: str) -> str:
    """Return `text` with secrets hidden, and with nothing in it that UTF-8 cannot carry."""
    return redact(text).encode(errors="replace").decode()
