"""Attempts travelling through a git remote. Each has one ref: first its job, then its report, as a commit's message."""

import json
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from padwork.checkout.committer import draft_commit
from padwork.checkout.worktrees import no_hooks
from padwork.run.records import Job, Record, Report
from padwork.workspace.git import GitError, git
from padwork.workspace.process import Group, Stopped

T = TypeVar("T")

_FETCH = (
    "fetch",
    "--quiet",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-auto-gc",
    "--no-recurse-submodules",
    "--refmap=",
)
_PUSH = ("push", "--quiet", "--no-verify", "--no-follow-tags", "--no-recurse-submodules")
_LATEST = "refs/padwork/latest"
_MOST_REFUSALS = 4
_LONGEST_PAUSE_SECONDS = 10
_REFS_IN_A_PUSH = 200


class Remote:
    """A method that takes a `Group` waits out an outage of the remote, until that group is stopped."""

    def __init__(self, root: Path, url: str, say: Callable[[str], None]) -> None:
        self._root = root
        self._url = url
        self._say = say
        self._refs = threading.Lock()
        self._is_down = False
        self._git("ls-remote", "--", url, "HEAD")

    def send_job(self, job: Job, group: Group) -> None:
        """Leave a ref that is already there: a coordinator sent it before it died, and it may hold the report."""
        made = draft_commit(self._root, f"{job.base}^{{tree}}", _message(job), job.base, job.earlier)
        self._patiently(lambda: self._replace(_ref(job.id), "", made), group)

    def send_report(self, job: Job, sent_as: str, report: Report, group: Group) -> bool:
        """Put the report in the place of the job's commit. Return False if another worker was quicker."""
        work = report.commit or job.base
        made = draft_commit(self._root, f"{work}^{{tree}}", _message(report), work)
        return self._patiently(lambda: self._replace(_ref(job.id), sent_as, made), group)

    def _replace(self, ref: str, old: str, new: str) -> bool:
        try:
            self._git(*_PUSH, f"--force-with-lease={ref}:{old}", "--", self._url, f"{new}:{ref}")
        except GitError:
            now = self._git("ls-remote", "--", self._url, ref).partition("\t")[0]
            if now == old:
                raise
            return now == new
        return True

    def fetch(self, attempt: str, group: Group) -> tuple[str, Job | Report]:
        return self._patiently(lambda: self.fetch_once(attempt), group)

    def fetch_once(self, attempt: str) -> tuple[str, Job | Report]:
        """Return the commit that the attempt's ref names now, and what it holds. The work's commits come with it."""
        ref = _ref(attempt)
        self._git(*_FETCH, "--", self._url, f"+{ref}:{ref}")
        commit, kind, body = self._git("for-each-ref", "--format=%(objectname)%00%(subject)%00%(body)", ref).split("\0")
        with self._refs:  # one ref stays, so that the next fetch need not bring the same commits again
            self._git("update-ref", "--stdin", stdin=f"update {_LATEST} {ref}\ndelete {ref}\n")
        form = Report if kind == "Report" else Job
        return commit, form.model_validate(json.loads(body))

    def clear(self, attempts: list[str]) -> None:
        self._git("update-ref", "-d", _LATEST)
        for start in range(0, len(attempts), _REFS_IN_A_PUSH):
            deletions = [f":{_ref(name)}" for name in attempts[start : start + _REFS_IN_A_PUSH]]
            self._git(*_PUSH, "--", self._url, *deletions)

    def _patiently(self, action: Callable[[], T], group: Group) -> T:
        """Try again for as long as the remote cannot be reached. One that answers and refuses gets a few tries."""
        pause = 0.2
        refusals = 0
        while True:
            try:
                return action()
            except GitError:
                if self._answers():
                    refusals += 1
                if refusals == _MOST_REFUSALS:
                    raise
            if group.stopped.wait(pause):
                raise Stopped
            pause = min(pause * 3, _LONGEST_PAUSE_SECONDS)

    def _answers(self) -> bool:
        try:
            self._git("ls-remote", "--", self._url, "HEAD")
        except GitError as error:
            if not self._is_down:
                self._say(f"Waiting: the git remote cannot be reached. {error.cause}")
            self._is_down = True
            return False
        self._is_down = False
        return True

    def _git(self, *args: str, stdin: str = "") -> str:
        return git(self._root, *args, stdin=stdin, env=no_hooks())


def _ref(attempt: str) -> str:
    return f"refs/padwork/attempts/{attempt}"


def _message(record: Record) -> str:
    return f"{type(record).__name__}\n\n{json.dumps(record.model_dump())}\n"
