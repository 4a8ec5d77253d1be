"""HTTP as both GitHub and Cursor want it: limits are obeyed, and only what is safe to repeat is repeated."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import httpx2

from padwork.workspace.errors import ErrorKind, PadError

TRIES = 3
LONGEST_WAIT = 60
WRONG_SHAPE = (LookupError, TypeError, AttributeError)
"""What reading a reply raises when it is not shaped as documented."""

Json = dict[str, Any]


class ServiceRefused(PadError):
    """The service understood, and said no."""

    def __init__(self, cause: str, fix: str, kind: ErrorKind = ErrorKind.SERVICE, code: str = "") -> None:
        super().__init__(cause, fix, kind)
        self.code = code


class Unavailable(PadError):
    """No request to this service can succeed now, so its part of the tick ends. `wait` is in seconds."""

    def __init__(self, service: str, cause: str, fix: str, kind: ErrorKind, wait: float = 0) -> None:
        super().__init__(cause, fix, kind)
        self.service = service
        self.wait = wait


def wait_out_limit(service: str, wait: float, tries: int, sleep: Callable[[float], None]) -> None:
    """Sleep through a rate limit, or raise if it is too long or has been met too often."""
    if wait > LONGEST_WAIT or tries == TRIES:
        fix = f"try again in {wait:.0f} seconds; nothing is lost."
        raise Unavailable(service, f"{service}'s rate limit is reached.", fix, ErrorKind.LIMIT, wait)
    sleep(wait)


class Service(NamedTuple):
    name: str
    client: httpx2.Client
    key_help: str
    sleep: Callable[[float], None]

    def send(self, method: str, path: str, body: object = None, *, repeatable: bool) -> tuple[int, Json]:
        """Return the reply's status and JSON. Unless `repeatable`, what may have arrived is not sent again."""
        content = None if body is None else json.dumps(body, ensure_ascii=False).encode(errors="replace")
        for tries in range(1, TRIES + 1):
            try:
                reply = self.client.request(method, path, content=content, headers={"Content-Type": "application/json"})
            except httpx2.RequestError as error:
                trouble = f"gave no answer ({error or type(error).__name__})"
            else:
                data = _json(reply)
                wait = _limited_for(reply, data)
                if wait is not None:
                    wait_out_limit(self.name, wait, tries, self.sleep)
                    continue
                if reply.status_code == 401:
                    raise Unavailable(self.name, f"{self.name} refused the key.", self.key_help, ErrorKind.BAD_KEY)
                if data and reply.status_code < 500 and not reply.is_redirect:
                    return reply.status_code, data
                trouble = f"gave no usable answer (HTTP {reply.status_code})"
            if not repeatable or tries == TRIES:
                break
            self.sleep(tries)
        fix = f"try again; if it lasts, check the network and the address, {self.client.base_url}"
        raise PadError(f"{self.name} {trouble}.", fix, ErrorKind.SERVICE)


def _json(reply: httpx2.Response) -> Json:
    try:
        data = reply.json()
    except ValueError:
        return {}
    return data if isinstance(data, dict) else {}


def _limited_for(reply: httpx2.Response, data: Json) -> float | None:
    """Return the seconds to wait, if this reply is a rate limit. GitHub sends those as 200 and 403 too."""
    said = str([data.get("errors"), data.get("message")]).lower()
    if reply.status_code != 429 and "rate limit" not in said and "rate_limit" not in said:
        return None
    if "usage_limit_exceeded" in reply.text:
        return None  # Cursor's spending limit, which no wait lifts
    retry_after = reply.headers.get("retry-after", "")
    if retry_after.isdecimal():
        return int(retry_after)
    reset_at = reply.headers.get("x-ratelimit-reset", "")
    if reset_at.isdecimal() and reply.headers.get("x-ratelimit-remaining") == "0":
        return max(1, int(reset_at) - time.time())
    return LONGEST_WAIT


@contextmanager
def expected_shapes() -> Iterator[None]:
    """Turn a reply that is not shaped as documented into a `PadError`."""
    try:
        yield
    except WRONG_SHAPE as error:
        fix = "try again; if it lasts, upgrade Padwork or report it."
        raise PadError(f"A service sent a reply of an unexpected shape ({error!r}).", fix, ErrorKind.SERVICE) from error
