"""What anyone may know of this checkout's unattended run: whether it goes on, how it ended, or that it died."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.journal import Fact
from padwork.workspace.project import Project


class RunState(NamedTuple):
    """A run writes this when it begins, and again when it ends. If it never ends and holds no lock, it has died."""

    branch: str
    began: float
    ended: float = 0
    done: bool = False
    why: str = ""
    """Why it ended, in a sentence or two."""


RUN_STATE: Fact[RunState | None] = Fact("run_state", None, RunState._make)


@contextmanager
def run_lock(project: Project, command: str = "run") -> Iterator[None]:
    """Shut out a second `pad run`, or `pad worker`, in this checkout. The system frees a dead holder's lock."""
    with closing(sqlite3.connect(project.state / f"{command}.lock", timeout=0.5, isolation_level=None)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise PadError(f"{error}.", "check the disk and .padwork/state/.", ErrorKind.STORAGE) from None
            cause = f"Another `pad {command}` is going in this checkout."
            raise PadError(cause, "wait for it, or stop it.", ErrorKind.BUSY) from None
        yield


def is_running(project: Project) -> bool:
    path = project.state / "run.lock"
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", timeout=0, uri=True)) as lock:
            lock.execute("SELECT * FROM sqlite_master")
    except sqlite3.OperationalError as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False
