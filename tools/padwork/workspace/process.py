"""Running a program so that it ends on time, cannot flood memory, and leaves no process behind."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from padwork.workspace.errors import ErrorKind, PadError

# The wrapper's stdin is a pipe that only we hold. If we die, even by `kill -9`, it closes and the group is ended.
_LIFELINE = """exec 3<&0 <"$0"
(trap '' TERM; read _ <&3; kill -TERM 0; sleep 1; kill -KILL 0) >/dev/null 2>&1 &
"$@" 3<&-
code=$?
{ kill -KILL $!; wait $!; } 2>/dev/null
exit $code"""


class Finished(NamedTuple):
    code: int
    stdout: str
    stderr: str
    seconds: float
    killed: str = ""
    """Why it was ended early: "timeout" or "flood"."""


class Stopped(Exception):
    """The `Group` that the program ran in was stopped."""


class Group:
    """Programs that another thread can end at once."""

    def __init__(self) -> None:
        self.stopped = threading.Event()
        self.running: set[int] = set()

    def stop(self) -> None:
        self.stopped.set()
        kill_trees(list(self.running))


def run(
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    *,
    stdin: Path | None = None,
    merge: bool = True,
    keep: int = 64_000,
    flood: float = float("inf"),
    group: Group | None = None,
) -> Finished:
    """Run the program to its end, and then end whatever it left running in its process group.

    The last `keep` bytes of each stream are kept. The program is ended early after `timeout` seconds, or when a stream
    passes `flood` bytes. With `merge`, its stderr goes to its stdout.
    """
    group = group or Group()
    began = time.monotonic()
    reasons: list[str] = []
    process = _start(argv, cwd, env, str(stdin or os.devnull), merge)

    def end(reason: str) -> None:
        reasons.append(reason)
        kill_trees([process.pid])

    tails = [_Tail(stream, keep, flood, end) for stream in (process.stdout, process.stderr) if stream]
    timer = threading.Timer(min(timeout, threading.TIMEOUT_MAX), end, ["timeout"])
    group.running.add(process.pid)
    try:
        timer.start()
        if not group.stopped.is_set():
            process.wait()
    finally:
        timer.cancel()
        group.running.discard(process.pid)
        _clean_up(process)
    if group.stopped.is_set():
        raise Stopped
    stdout = tails[0].text()
    stderr = "" if merge else tails[1].text()
    killed = reasons[0] if reasons else ""
    return Finished(process.returncode, stdout, stderr, time.monotonic() - began, killed)


def _start(argv: Sequence[str], cwd: Path, env: Mapping[str, str], stdin: str, merge: bool) -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    errors = subprocess.STDOUT if merge else pipe
    if sys.platform == "win32":
        with open(stdin, "rb") as source:
            try:
                return subprocess.Popen(argv, cwd=cwd, env=env, stdin=source, stdout=pipe, stderr=errors, bufsize=0)
            except FileNotFoundError:
                cause = f"{argv[0]} is not installed, or not on PATH."
                raise PadError(cause, "install it.", ErrorKind.MISSING_PROGRAM) from None
    wrapped = ["/bin/sh", "-c", _LIFELINE, stdin, *argv]
    return subprocess.Popen(
        wrapped, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=errors, bufsize=0, start_new_session=True
    )


def _clean_up(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        kill_trees([process.pid])
    _kill_group(process.pid)
    process.wait()
    if process.stdin:
        process.stdin.close()


class _Tail(threading.Thread):
    """Reads a stream as it is written, and keeps its end."""

    def __init__(self, stream: IO[bytes], keep: int, flood: float, end: Callable[[str], None]) -> None:
        super().__init__(daemon=True)
        self._stream = stream
        self._keep = keep
        self._flood = flood
        self._end = end
        self._data = bytearray()
        self.start()

    def run(self) -> None:
        seen = 0
        with self._stream:
            while chunk := self._stream.read(65536):
                self._data += chunk
                del self._data[: -self._keep]
                seen += len(chunk)
                if seen > self._flood:
                    self._end("flood")
                    break

    def text(self) -> str:
        self.join(1)  # a daemon that left the group may hold the pipe open for ever
        return self._data.decode(errors="replace")


def kill_trees(pids: Sequence[int]) -> None:
    """End processes with all their descendants, also those that made a group of their own.

    Where processes cannot be listed, as in the sandbox of macOS, each is ended with its own process group.
    """
    children = _children_by_parent()
    doomed = list(pids)
    for pid in doomed:
        doomed += children.pop(pid, [])
        _kill_group(pid)
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                os.kill(pid, signal.SIGTERM)
            else:
                os.kill(pid, signal.SIGKILL)


def user_id() -> str:
    """Return what tells this user's files in the temporary folder from others'. On Windows, each has their own."""
    if sys.platform == "win32":
        return ""
    return str(os.getuid())


def _children_by_parent() -> dict[int, list[int]]:
    import psutil

    children: dict[int, list[int]] = {}
    with contextlib.suppress(OSError, psutil.Error):
        for process in psutil.process_iter(["ppid"]):
            children.setdefault(process.info["ppid"], []).append(process.pid)
    return children


def _kill_group(pid: int) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
