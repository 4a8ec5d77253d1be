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

from padwork.workspace.errors import PadError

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
    """Keeps the last `keep` bytes of each stream, and ends the program when one passes `flood` bytes."""
    group = group or Group()
    began, reasons = time.monotonic(), []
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
        if process.poll() is None:
            kill_trees([process.pid])
        _kill_group(process.pid)
        process.wait()
        if process.stdin:
            process.stdin.close()
    if group.stopped.is_set():
        raise Stopped
    stdout, stderr = tails[0].text(), "" if merge else tails[1].text()
    return Finished(process.returncode, stdout, stderr, time.monotonic() - began, reasons[0] if reasons else "")


def _start(argv: Sequence[str], cwd: Path, env: Mapping[str, str], stdin: str, merge: bool) -> subprocess.Popen[bytes]:
    out, err = subprocess.PIPE, subprocess.STDOUT if merge else subprocess.PIPE
    if sys.platform == "win32":
        with open(stdin, "rb") as source:
            try:
                return subprocess.Popen(argv, cwd=cwd, env=env, stdin=source, stdout=out, stderr=err, bufsize=0)
            except FileNotFoundError:
                raise PadError(f"{argv[0]} is not installed, or not on PATH.", "install it.") from None
    wrapped = ["/bin/sh", "-c", _LIFELINE, stdin, *argv]
    return subprocess.Popen(
        wrapped, cwd=cwd, env=env, stdin=out, stdout=out, stderr=err, bufsize=0, start_new_session=True
    )


class _Tail(threading.Thread):
    def __init__(self, stream: IO[bytes], keep: int, flood: float, end: Callable[[str], None]) -> None:
        super().__init__(daemon=True)
        self._stream, self._keep, self._flood, self._end = stream, keep, flood, end
        self._data = bytearray()
        self.start()

    def run(self) -> None:
        seen = 0
        with self._stream:
            while chunk := self._stream.read(65536):
                self._data += chunk
                del self._data[: -self._keep]
                if (seen := seen + len(chunk)) > self._flood:
                    return self._end("flood")
        return None

    def text(self) -> str:
        self.join(1)  # a daemon that left the group may hold the pipe open for ever
        return self._data.decode(errors="replace")


def kill_trees(pids: Sequence[int]) -> None:
    """End processes with all their descendants, also those that made a group of their own."""
    import psutil

    children: dict[int, list[int]] = {}
    for known in psutil.process_iter(["ppid"]):
        children.setdefault(known.info["ppid"], []).append(known.pid)
    doomed = list(pids)
    for pid in doomed:
        doomed += children.pop(pid, [])
        _kill_group(pid)
        with contextlib.suppress(psutil.Error):
            psutil.Process(pid).kill()


def _kill_group(pid: int) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
