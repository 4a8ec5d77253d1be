"""What must hold before any agent is paid, and which run this is."""

import os
import re
import signal
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from padwork.checkout.padwork_files import is_padworks, written_by_init
from padwork.checkout.snapshot import CACHES
from padwork.protocol.guards import unmerged
from padwork.protocol.problems import describe_fault, needs_faults
from padwork.run.branch import find, was_moved_by_a_run
from padwork.scratchpad.board import FLEET, State
from padwork.scratchpad.plan import Plan
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.git import git, git_paths
from padwork.workspace.project import Project
from padwork.workspace.text import join_some


class Identity(NamedTuple):
    """Kept in the journal until the run is done, with its counts under the same prefix."""

    branch: str
    base: str
    began: float
    open_tasks: int


@contextmanager
def only_one(project: Project, what: str) -> Iterator[None]:
    """A lock that the system frees when its holder dies."""
    with closing(sqlite3.connect(project.state / f"{what}.lock", timeout=0.5, isolation_level=None)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            cause = f"Another `pad {what}` is going in this checkout." if "locked" in str(error) else f"{error}."
            raise PadError(cause, "wait for it, or stop it.") from None
        yield


@contextmanager
def stopped_by_signals() -> Iterator[None]:
    """Treat a request to terminate as Ctrl-C."""
    before = signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    interrupt = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job put in the background ignores it
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
        signal.signal(signal.SIGINT, interrupt)


def prepare_process() -> None:
    """Hundreds of agents need more open files than the usual limit allows."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(10240, hard if hard > 0 else 10240)), hard))


def require_fit(project: Project, plan: Plan, *, from_head: bool) -> str:
    """Returns HEAD."""
    root = project.root
    if tuple(map(int, re.findall(r"\d+", git(root, "version"))[:2])) < (2, 38):
        raise PadError("A run needs git 2.38 or newer.", "upgrade git.")
    if not (head := find(root, "HEAD")):
        raise PadError("A run starts from HEAD, and this repository has no commit.", "make one.")
    if not from_head and (dirty := _uncommitted(project)):
        fix = "commit it, or pass --from-head to leave it out."
        raise PadError(f"A run starts from HEAD, and would not see the uncommitted work in {join_some(dirty)}.", fix)
    for name in project.settings.run.copy:
        if not (root / name).exists() or ".." in name or os.path.isabs(name):
            raise PadError(f"[run] copy names {name}, which is not a path inside the project.", "correct it.")
    for fault in needs_faults(plan):
        raise PadError(describe_fault(fault), "fix that, then run again.", ErrorKind.FAULTY_PLAN)
    return head


def _uncommitted(project: Project) -> list[str]:
    prefix = git(project.root, "rev-parse", "--show-prefix")
    records = git_paths(project.root, "status", "--porcelain", "--no-renames", "--untracked-files=all", ".")
    changed = (record[3:] for record in records if not (record[0] == "?" and CACHES.search(record[3:])))
    paths = (path.removeprefix(prefix) for path in changed)
    from_init = written_by_init(project)
    return [path for path in paths if not (is_padworks(project, path) or path in from_init)]


def identify(project: Project, plan: Plan, head: str, wanted: str, *, new_goal: bool) -> Identity:
    """The unfinished run, or a new one. Work that has landed and is not merged yet keeps its branch."""
    journal, root = project.journal, project.root
    kept = Identity(*found) if (found := journal.get("run:identity")) else None
    pending = [branch for task_id, branch in unmerged(project, plan).items() if plan.tasks[task_id].state is State.DONE]
    pending += [task.mark.branch for task in plan.tasks.values() if task.mark.is_with_a_run]
    if kept and wanted in ("", kept.branch) and not new_goal and find(root, kept.base):
        return kept
    name = wanted or (pending[-1] if pending else time.strftime("padwork/run-%Y%m%d-%H%M%S"))
    is_plain = re.fullmatch(r"\w[-\w./]*", name) and name != FLEET
    if not (is_plain and git(root, "check-ref-format", "--normalize", f"refs/heads/{name}", ok=(0, 1))):
        raise PadError(f"{name!r} cannot name a run's branch.", "choose another, of letters, digits and `-./`.")
    ours = {task.mark.branch for task in plan.tasks.values()} | {kept and kept.branch}
    if wanted and find(root, f"refs/heads/{name}") and name not in ours and not was_moved_by_a_run(root, name):
        raise PadError(f"The branch {name} is not a run's, so a run will not move it.", "choose a new name.")
    identity = Identity(name, head, time.time(), len(plan.open_tasks()))
    with journal.lock():
        before = journal.under("run:") if kept and kept.branch == name else {}
        finished = {key: value for key, value in before.items() if key.startswith(("work:", "report:", "landed:"))}
        journal.forget("run:")
        for key, value in {"identity": identity, **finished}.items():
            journal.put(f"run:{key}", value)
    return identity
