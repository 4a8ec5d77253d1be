"""A development server that lives for as long as one look at a page."""

import os
import re
import socket
import sqlite3
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from pathlib import Path

from padwork.web.address import origin
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.process import Finished, Group, kill_trees, run, user_id
from padwork.workspace.secrets import redact
from padwork.workspace.text import clip

_POLL_SECONDS = 0.05
_TURN_SECONDS = 300
_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Some servers open the user's browser, or end when their stdin does, unless they are told not to.
_UNATTENDED = {"BROWSER": "none", "CI": "true", "PYTHONUNBUFFERED": "1"}


@contextmanager
def serving(command: str, url: str, timeout: float) -> Iterator[float]:
    """Start `command`, wait until `url` answers, and end every process of the command afterwards.

    Yields what is left of `timeout`. A `PadError` from the block gains the server's last output.
    """
    with _turn_at_port(origin(url).port), ThreadPoolExecutor(1) as thread:
        if _answers(url):
            raise PadError(
                f"Something already answers at {url}, and it may not be serving this code.",
                "stop it, or give --serve a command and a URL with another port.",
                ErrorKind.BUSY,
            )
        deadline = time.monotonic() + timeout
        group = Group()
        server = thread.submit(run, _in_shell(command), Path.cwd(), os.environ | _UNATTENDED, float("inf"), group=group)
        try:
            _wait_for_answer(server, command, url, deadline)
            yield deadline - time.monotonic()
        except PadError as error:
            output = _last_lines(_stop(server, group).stdout)
            raise PadError(f"{error.cause}\nThe server's last output:\n{output}", error.fix, error.kind) from None
        finally:
            _stop(server, group)
            _wait_for_silence(url)


@contextmanager
def _turn_at_port(port: int) -> Iterator[None]:
    """Wait until no other `pad` serves on this port. Two that started together could look at each other's page."""
    path = Path(tempfile.gettempdir(), f"padwork-{user_id()}-port-{port}.lock")
    # The system releases SQLite's lock when its holder dies.
    with closing(sqlite3.connect(path, timeout=_POLL_SECONDS)) as lock:
        deadline = time.monotonic() + _TURN_SECONDS
        while not _try_lock(lock):
            if time.monotonic() > deadline:
                cause = f"Other page checks have held port {port} for {_TURN_SECONDS} s."
                raise PadError(cause, "try again, or use another port.", ErrorKind.BUSY)
        yield


def _try_lock(lock: sqlite3.Connection) -> bool:
    try:
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise OSError(f"The temporary folder cannot hold a lock: {error}") from None
        return False
    return True


def _in_shell(command: str) -> list[str]:
    if sys.platform == "win32":
        return ["cmd", "/c", command]
    return ["/bin/sh", "-c", command]


def _answers(url: str) -> bool:
    _, host, port = origin(url)
    try:
        socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return True


def _wait_for_answer(server: Future[Finished], command: str, url: str, deadline: float) -> None:
    while not _answers(url):
        if server.done():
            raise PadError(
                f"`{command}` exited with {server.result().code} before {url} answered.",
                "give --serve a command that starts the server and keeps running.",
                ErrorKind.CHECK_FAILED,
            )
        if time.monotonic() > deadline:
            raise PadError(
                f"`{command}` is running, but {url} did not answer in time.",
                "use the address that the server prints, or raise --timeout.",
                ErrorKind.TIMEOUT,
            )
        time.sleep(_POLL_SECONDS)


def _stop(server: Future[Finished], group: Group) -> Finished:
    while not server.done():  # it may still be starting
        kill_trees(list(group.running))
        wait([server], _POLL_SECONDS)
    return server.result()


def _wait_for_silence(url: str) -> None:
    """Give a killed server a moment to let go of its port, which the next check may want."""
    deadline = time.monotonic() + 2
    while _answers(url) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)


def _last_lines(output: str) -> str:
    lines = [line for line in redact(_ESCAPE.sub("", output)).splitlines() if line.strip()]
    return clip("\n".join(lines[-15:]), 800, keep_end=True) or "(nothing)"
