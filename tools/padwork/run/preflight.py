"""What must hold before any agent is paid."""

import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from padwork.checkout.branches import find_commit
from padwork.checkout.padwork_files import is_padworks, plan_paths, written_by_init
from padwork.checkout.snapshot import CACHES
from padwork.protocol.problems import describe_fault, needs_faults
from padwork.scratchpad.plan import Plan
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.git import git, git_paths
from padwork.workspace.project import Project
from padwork.workspace.settings import SETTINGS_FILE
from padwork.workspace.text import join_some

_OLDEST_GIT = (2, 38)
_OPEN_FILES = 10240


class Start(NamedTuple):
    head: str
    uncommitted: list[str]
    """The files that `--from-head` leaves out, from the project's root."""


def require_fit(project: Project, plan: Plan, *, from_head: bool) -> Start:
    """Refuse a checkout or a plan that a run cannot work from."""
    root = project.root
    version = tuple(map(int, re.findall(r"\d+", git(root, "version"))[:2]))
    if version < _OLDEST_GIT:
        raise PadError("A run needs git 2.38 or newer.", "upgrade git.", ErrorKind.MISSING_PROGRAM)
    head = find_commit(root, "HEAD")
    if not head:
        raise PadError("A run starts from HEAD, and this repository has no commit.", "make one.", ErrorKind.NOT_FOUND)
    uncommitted = _uncommitted(project)
    if uncommitted and not from_head:
        cause = f"A run starts from HEAD, and would not see the uncommitted work in {join_some(uncommitted)}."
        raise PadError(cause, "commit it, or pass --from-head to leave it out.", ErrorKind.WRONG_STATE)
    for name in project.settings.run.copy:
        if ".." in name or os.path.isabs(name) or not project.file(name).exists():
            cause = f"[run] copy names {name}, which is not a path inside the project."
            raise PadError(cause, "correct it.", ErrorKind.BAD_SETTING)
    require_setup(project)
    for fault in needs_faults(plan):
        raise PadError(describe_fault(fault), "fix that, then run again.", ErrorKind.FAULTY_PLAN)
    return Start(head, uncommitted)


def require_setup(project: Project) -> None:
    """Refuse a JavaScript project whose worktrees would have no packages."""
    settings = project.settings.run
    has_packages = (project.root / "package.json").is_file() and (project.root / "node_modules").is_dir()
    if has_packages and not settings.setup and "node_modules" not in map(os.path.normpath, settings.copy):
        cause = "A run's worktrees do not get your node_modules, and no `setup` installs their own."
        fix = f'set `setup = "npm ci"` or the like under [run] in {SETTINGS_FILE}; "true" will do if none is needed.'
        raise PadError(cause, fix, ErrorKind.BAD_SETTING)


def _uncommitted(project: Project) -> list[str]:
    prefix = git(project.root, "rev-parse", "--show-prefix")
    plans_paths = plan_paths(project)
    from_init = written_by_init(project)
    found = []
    for record in git_paths(project.root, "status", "--porcelain", "--no-renames", "--untracked-files=all", "."):
        path = record[3:].removeprefix(prefix)
        is_cache = record.startswith("?") and CACHES.search(path)
        if not (is_cache or is_padworks(path, plans_paths) or path in from_init):
            found.append(path)
    return found


@contextmanager
def stopped_by_signals() -> Iterator[None]:
    """Treat a request to terminate as Ctrl-C."""
    terminate = signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    interrupt = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job put in the background ignores it
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, terminate)
        signal.signal(signal.SIGINT, interrupt)


def allow_many_files() -> None:
    """Raise the limit on open files, which is too low for hundreds of agents."""
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
