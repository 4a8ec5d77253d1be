"""Turning what went wrong in a call to a model into an error that says what to do."""

import importlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from padwork.llm.conversation import Outcome, sendable
from padwork.llm.providers import Endpoint, variable
from padwork.llm.wires import ErrorInReply
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.network import connection_fix
from padwork.workspace.text import one_line

_FINISHED = ("stop", "completed", "end_turn", "stop_sequence", "eos", "eos_token")
_TRUNCATED = ("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded")
_REFUSED = ("refusal", "content_filter")
_RATE_LIMIT_CODES = {"rate_limit_error", "rate_limit_exceeded", "overloaded_error", "429"}


class RateLimited(PadError):
    """The provider asked us to slow down, and the SDK's retries did not outlast it."""

    kind = ErrorKind.LIMIT


def require_whole(outcome: Outcome, endpoint: Endpoint) -> None:
    """Raise unless the model finished its reply, and said something."""
    if outcome.stop in _TRUNCATED:
        cause = f"The reply was truncated at the token limit, after {outcome.usage.output_tokens} tokens."
        raise PadError(cause, "ask for less, lower the effort, or allow more tokens.", ErrorKind.BAD_REPLY)
    if outcome.stop in _REFUSED:
        cause = f"{endpoint.model} refused: {_shorten(outcome.text) or outcome.stop}"
        raise PadError(cause, "reword the request.", ErrorKind.BAD_REPLY)
    if not outcome.stop:
        raise _cut_short(endpoint)
    if outcome.stop not in _FINISHED:
        raise PadError(f"{endpoint.model} stopped early: {_shorten(outcome.stop)}", "try again.", ErrorKind.BAD_REPLY)
    if not outcome.text.strip():
        cause = f"{endpoint.model} sent an empty reply."
        raise PadError(cause, "try again, or use another model.", ErrorKind.BAD_REPLY)


@contextmanager
def explaining_errors(endpoint: Endpoint, timeout: float) -> Iterator[None]:
    """Raise a `PadError` in place of an SDK's error. Both SDKs give their errors the same names."""
    sdk = importlib.import_module("anthropic" if endpoint.wire == "messages" else "openai")
    try:
        yield
    except sdk.APIConnectionError as error:
        raise _connection_failure(error, endpoint, timeout) from None
    except (sdk.APIError, ErrorInReply) as error:
        raise _rejection(error, endpoint) from None
    except (json.JSONDecodeError, UnicodeDecodeError, TypeError, AttributeError, KeyError) as error:
        raise _cut_short(endpoint) from error  # the SDKs pass on a reply of any shape


def _connection_failure(error: Any, endpoint: Endpoint, timeout: float) -> PadError:
    import httpx2

    reason = error.__cause__
    if isinstance(reason, httpx2.ReadTimeout):
        cause = f"The call timed out: {endpoint.host} was silent for {timeout:g} s."
        return PadError(cause, "try again, lower the effort, or allow more time.", ErrorKind.TIMEOUT)
    if isinstance(reason, httpx2.RemoteProtocolError | httpx2.ReadError):
        return _cut_short(endpoint)
    cause = f"Could not reach {endpoint.provider} at {error.request.url.netloc.decode()}: {reason or error}"
    return PadError(_shorten(cause), connection_fix(endpoint.host), ErrorKind.SERVICE)


def _cut_short(endpoint: Endpoint) -> PadError:
    cause = f"The reply from {endpoint.host} was cut short, or was not a model's reply."
    fix = f"try again; if it repeats, check {variable(endpoint.provider, 'BASE_URL')}."
    return PadError(cause, fix, ErrorKind.SERVICE)


def _rejection(error: Any, endpoint: Endpoint) -> PadError:
    status: int = getattr(error, "status_code", 200)  # an error inside a stream follows a 200
    details = _details(error.body)
    said = _shorten(str(details.get("message") or error.message))
    codes = {str(details.get("type")), str(details.get("code"))}
    what = "an error" if status == 200 else f"HTTP {status}"
    cause = f"{endpoint.provider} answered with {what}: {said}"
    # Anthropic sends an empty account, and Gemini a wrong key, as a plain HTTP 400.
    if status == 402 or "insufficient_quota" in codes or "credit balance" in said:
        return PadError(cause, "add credit to the account, or use another provider.", ErrorKind.LIMIT)
    if status in (429, 529) or codes & _RATE_LIMIT_CODES:
        return RateLimited(cause, f"this is a rate limit: wait {_asked_wait(error)} and try again.")
    if status in (401, 403) or (status == 400 and "API key" in said):
        fix = f"check {variable(endpoint.provider, 'API_KEY')}, and that it may use this model."
        return PadError(cause, fix, ErrorKind.BAD_KEY)
    if status == 404:
        fix = f"check the model's name and {variable(endpoint.provider, 'BASE_URL')}."
        return PadError(cause, fix, ErrorKind.BAD_SETTING)
    if 400 <= status < 500:
        return PadError(cause, "change the request.", ErrorKind.BAD_INPUT)
    return PadError(cause, "the fault is the server's; try again later.", ErrorKind.SERVICE)


def _asked_wait(error: Any) -> str:
    if hasattr(error, "response"):
        seconds = error.response.headers.get("retry-after", "")
        if re.fullmatch(r"\d+(\.\d+)?", seconds):
            return f"{seconds} s"
    return "a minute"


def _details(body: object) -> dict[str, Any]:
    """Return the error in a reply's body, whichever way the provider wraps it."""
    match body:
        case [inner, *_] | {"error": inner}:
            return _details(inner)
        case str():
            return {"message": body}
        case dict():
            return body
    return {}


def _shorten(said: str) -> str:
    return one_line(sendable(said))[:500]
