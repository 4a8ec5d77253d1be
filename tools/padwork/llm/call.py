"""One call to a model: a whole answer, or an error that says why there is none."""

import importlib
import json
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from padwork.llm.conversation import Answer, Message, Outcome, Request
from padwork.llm.providers import Endpoint, find_endpoint, variable
from padwork.llm.spend import Call, record_call
from padwork.llm.variables import Variables
from padwork.llm.wires import WIRES, Failed, openai_client
from padwork.workspace.errors import PadError
from padwork.workspace.network import connection_fix
from padwork.workspace.project import Project
from padwork.workspace.secrets import redact

_FINISHED = ("stop", "completed", "end_turn", "stop_sequence", "eos", "eos_token")
_TRUNCATED = ("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded")
_REFUSED = ("refusal", "content_filter")


class RateLimited(PadError):
    """The provider asked us to slow down, and the SDK's retries did not outlast it."""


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
    turns = [Message("user", messages)] if isinstance(messages, str) else messages
    turns = [turn._replace(text=_clean(turn.text)) for turn in turns]
    words = _Words(on_text) if on_text else None
    request = Request(turns, _clean(system), effort, schema, max_tokens, timeout, words.add if words else None)
    journal = project.journal  # a journal that cannot be opened should fail before the call is paid for
    with _explained(endpoint, timeout):
        endpoint = endpoint._replace(model=endpoint.model or _served_model(endpoint, timeout))
        outcome = WIRES[endpoint.wire](endpoint, request)
    record_call(journal, Call(time.time(), role, task, endpoint.provider, endpoint.model, *outcome.usage, None))
    _require_whole(outcome, endpoint)
    if words:
        words.flush()
    return Answer(_clean(outcome.text), endpoint.provider, endpoint.model, outcome.usage)


def _clean(text: str) -> str:
    return redact(text).encode(errors="replace").decode()


class _Words:
    """Passes a stream on in whole words, so that a key split between two pieces is still hidden."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show, self._held = show, ""

    def add(self, piece: str) -> None:
        text = self._held + piece
        unfinished = re.match("[!-~]*", text[::-1])
        cut = len(text) - (unfinished.end() if unfinished else 0)
        self._held = text[cut:]
        if cut:
            self._show(_clean(text[:cut]))

    def flush(self) -> None:
        self._show(_clean(self._held))


def _served_model(endpoint: Endpoint, timeout: float) -> str:
    with openai_client(endpoint, timeout) as client:
        served = client.get("/models", cast_to=object)
    match served:
        case {"data": [{"id": str(name)}, *_]}:
            return name
    raise PadError(f"The server at {endpoint.host} lists no model.", "load one, or name it with --model.")


def _require_whole(outcome: Outcome, endpoint: Endpoint) -> None:
    if outcome.stop in _TRUNCATED:
        cause = f"The reply was truncated at the token limit, after {outcome.usage.output_tokens} tokens."
        raise PadError(cause, "ask for less, lower the effort, or allow more tokens.")
    if outcome.stop in _REFUSED:
        raise PadError(f"{endpoint.model} refused: {_brief(outcome.text) or outcome.stop}", "reword the request.")
    if not outcome.stop:
        raise _cut_short(endpoint)
    if outcome.stop not in _FINISHED:
        raise PadError(f"{endpoint.model} stopped early: {_brief(outcome.stop)}", "try again.")
    if not outcome.text.strip():
        raise PadError(f"{endpoint.model} sent an empty reply.", "try again, or use another model.")


def _cut_short(endpoint: Endpoint) -> PadError:
    fix = f"try again; if it repeats, check {variable(endpoint.provider, 'BASE_URL')}."
    return PadError(f"The reply from {endpoint.host} was cut short, or was not a model's reply.", fix)


@contextmanager
def _explained(endpoint: Endpoint, timeout: float) -> Iterator[None]:
    """Both SDKs give their errors the same names."""
    import httpx2

    sdk = importlib.import_module("anthropic" if endpoint.wire == "messages" else "openai")
    try:
        yield
    except sdk.APIConnectionError as error:
        reason = error.__cause__
        if isinstance(reason, httpx2.ReadTimeout):
            cause = f"The call timed out: {endpoint.host} was silent for {timeout:g} s."
            raise PadError(cause, "try again, lower the effort, or allow more time.") from None
        if isinstance(reason, httpx2.RemoteProtocolError | httpx2.ReadError):
            raise _cut_short(endpoint) from None
        cause = f"Could not reach {endpoint.provider} at {error.request.url.netloc.decode()}: {reason or error}"
        raise PadError(_brief(cause), connection_fix(endpoint.host)) from None
    except (sdk.APIError, Failed) as error:
        raise _rejection(error, endpoint) from None
    except (json.JSONDecodeError, UnicodeDecodeError, TypeError, AttributeError, KeyError) as error:
        raise _cut_short(endpoint) from error  # the SDKs pass on a reply of any shape


def _rejection(error: Any, endpoint: Endpoint) -> PadError:
    status: int = getattr(error, "status_code", 200)  # an error inside a stream follows a 200
    details = _details(error.body)
    said = _brief(str(details.get("message") or error.message))
    kinds = {str(details.get("type")), str(details.get("code"))}
    what = "an error" if status == 200 else f"HTTP {status}"
    cause = f"{endpoint.provider} answered with {what}: {said}"
    # Anthropic sends an empty account, and Gemini a wrong key, as a plain HTTP 400.
    if status == 402 or "insufficient_quota" in kinds or "credit balance" in said:
        return PadError(cause, "add credit to the account, or use another provider.")
    if status in (429, 529) or kinds & {"rate_limit_error", "rate_limit_exceeded", "overloaded_error", "429"}:
        asked = error.response.headers.get("retry-after", "") if status != 200 else ""
        wait = f"{asked} s" if re.fullmatch(r"\d+(\.\d+)?", asked) else "a minute"
        return RateLimited(cause, f"this is a rate limit: wait {wait} and try again.")
    if status in (401, 403) or (status == 400 and "API key" in said):
        return PadError(cause, f"check {variable(endpoint.provider, 'API_KEY')}, and that it may use this model.")
    if status == 404:
        return PadError(cause, f"check the model's name and {variable(endpoint.provider, 'BASE_URL')}.")
    return PadError(
        cause, "change the request." if 400 <= status < 500 else "the fault is the server's; try again later."
    )


def _details(body: object) -> dict[str, Any]:
    """The error in a reply's body, whichever way the provider wraps it."""
    match body:
        case [inner, *_] | {"error": inner}:
            return _details(inner)
        case str():
            return {"message": body}
    return body if isinstance(body, dict) else {}


def _brief(said: str) -> str:
    return " ".join(_clean(said).split())[:500]
