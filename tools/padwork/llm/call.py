"""One call to a model: a whole answer, or an error that says why there is none."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from padwork.llm.conversation import Answer, Message, Request, Usage, sendable
from padwork.llm.failures import explaining_errors, require_whole
from padwork.llm.providers import Endpoint, find_endpoint
from padwork.llm.requests_taken import RequestsTaken
from padwork.llm.spend import Call, record_call
from padwork.llm.variables import Variables
from padwork.llm.wires import WIRES, openai_client
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.project import Project

# Matched against the reversed text, since a search for a word at the end would try every start.
_UNFINISHED_WORD = re.compile("[!-~]+")


def ask_model(
    project: Project,
    messages: str | Sequence[Message],
    *,
    provider: str = "",
    model: str = "",
    system: str = "",
    effort: str = "",
    schema: Mapping[str, Any] | None = None,
    max_tokens: int | None = None,
    timeout: float = 600,
    on_text: Callable[[str], None] | None = None,
    role: str = "",
    task: str = "",
) -> Answer:
    """Send a prompt or a conversation, and record the spend under `role` and `task`, even for a reply that fails.

    A planner or a judge with no `model` gets the provider's strongest. `schema` is a JSON schema for the reply;
    not every server enforces it, so validate the text. `on_text` gets the reply in pieces, as it arrives.
    """
    endpoint = find_endpoint(Variables(project.root), provider, model, planning=role in ("planner", "judge"))
    if isinstance(messages, str):
        messages = [Message("user", messages)]
    stream = _WholeWords(on_text) if on_text else None
    request = Request(
        messages=[message._replace(text=sendable(message.text)) for message in messages],
        system=sendable(system),
        effort=effort,
        schema=schema,
        max_tokens=max_tokens,
        timeout=timeout,
        on_text=stream.add if stream else None,
        taken=RequestsTaken(),
    )
    journal = project.journal  # a journal that cannot be opened should fail before the call is paid for
    reported: list[Usage] = []
    try:
        with explaining_errors(endpoint, timeout):
            if not endpoint.model:
                endpoint = endpoint._replace(model=_served_model(endpoint, timeout))
            outcome = WIRES[endpoint.wire](endpoint, request)
        reported.append(outcome.usage)
    finally:
        broken_off = [Usage() for _ in range(request.taken.count - len(reported))]
        for usage in broken_off + reported:
            record_call(journal, Call(time.time(), role, task, endpoint.provider, endpoint.model, *usage, None))
    require_whole(outcome, endpoint)
    if stream:
        stream.flush()
    return Answer(sendable(outcome.text), endpoint.provider, endpoint.model, outcome.usage)


class _WholeWords:
    """Passes a stream on in whole words, so that a key split between two pieces is still hidden."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show
        self._held = ""

    def add(self, piece: str) -> None:
        text = self._held + piece
        cut = len(text)
        if unfinished := _UNFINISHED_WORD.match(text[::-1]):
            cut -= unfinished.end()
        self._held = text[cut:]
        if cut:
            self._show(sendable(text[:cut]))

    def flush(self) -> None:
        self._show(sendable(self._held))


def _served_model(endpoint: Endpoint, timeout: float) -> str:
    """Return the first model that a local server lists."""
    with openai_client(endpoint, timeout) as client:
        served = client.get("/models", cast_to=object)
    match served:
        case {"data": [{"id": str(name)}, *_]}:
            return name
    cause = f"The server at {endpoint.host} lists no model."
    raise PadError(cause, "load one, or name it with --model.", ErrorKind.BAD_SETTING)
