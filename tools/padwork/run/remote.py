"""Attempts travelling through a git remote. Each has one ref: first its job, then its report, as a commit's message."""

import threading
import time
from pathlib import Path

from padwork.checkout.worktrees import no_hooks
from padwork.run.attempt import Job, Record, Report
from padwork.run.branch import commit
from padwork.workspace.git import GitError, git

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
_PAUSES = (0.2, 2, 10)


class Remote:
    def __init__(self, root: Path, url: str) -> None:
        self._root, self._url = root, url
        self._refs = threading.Lock()
        git(root, "ls-remote", "--", url, "HEAD")

    def send_job(self, job: Job) -> None:
        """Unless the ref is there: then a coordinator sent it before it died, and it may hold the report by now."""
        made, ref = commit(self._root, f"{job.base}^{{tree}}", _message(job), job.base, job.earlier), _ref(job.id)
        try:
            git(self._root, *_PUSH, f"--force-with-lease={ref}:", "--", self._url, f"{made}:{ref}")
        except GitError:
            if not self._patiently("ls-remote", "--", self._url, ref):
                self._patiently(*_PUSH, "--", self._url, f"{made}:{ref}")

    def send_report(self, job: Job, report: Report) -> None:
        work = report.commit or job.base
        made = commit(self._root, f"{work}^{{tree}}", _message(report), work)
        self._patiently(*_PUSH, "--", self._url, f"+{made}:{_ref(job.id)}")

    def fetch(self, attempt: str) -> Job | Report:
        """What the attempt's ref holds now. Its commits come with it."""
        ref = _ref(attempt)
        self._patiently(*_FETCH, "--", self._url, f"+{ref}:{ref}")
        kind, _, body = git(self._root, "cat-file", "commit", ref).partition("\n\n")[2].partition("\n\n")
        with self._refs:  # one ref stays, so that the next fetch need not bring the same commits again
            git(self._root, "update-ref", "--stdin", stdin=f"update {_LATEST} {ref}\ndelete {ref}\n", env=no_hooks())
        return (Report if kind == "Report" else Job).model_validate_json(body)

    def clear(self, attempts: list[str]) -> None:
        git(self._root, "update-ref", "-d", _LATEST, env=no_hooks())
        for start in range(0, len(attempts), 200):
            git(self._root, *_PUSH, "--", self._url, *(f":{_ref(name)}" for name in attempts[start : start + 200]))

    def _patiently(self, *args: str) -> str:
        for pause in _PAUSES:
            try:
                return git(self._root, *args, env=no_hooks())
            except GitError:
                time.sleep(pause)
        return git(self._root, *args, env=no_hooks())


def _ref(attempt: str) -> str:
    return f"refs/padwork/attempts/{attempt}"


def _message(record: Record) -> str:
    return f"{type(record).__name__}\n\n{record.model_dump_json()}\n"
