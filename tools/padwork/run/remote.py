"""Attempts travelling through a git remote. Each has one ref: first its job, then its report, as a commit's message."""

from pathlib import Path

from padwork.run.attempt import Job, Record, Report
from padwork.run.branch import commit
from padwork.run.worktrees import NO_HOOKS
from padwork.workspace.git import git

_QUIETLY = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules", "--refmap=")


class Remote:
    def __init__(self, root: Path, url: str) -> None:
        self._root, self._url = root, url

    def require_reachable(self) -> None:
        git(self._root, "ls-remote", "--", self._url, "HEAD")

    def send_job(self, job: Job) -> None:
        self._push(job.id, commit(self._root, f"{job.base}^{{tree}}", _message(job), job.base, job.earlier))

    def send_report(self, job: Job, report: Report) -> None:
        work = report.commit or job.base
        self._push(job.id, commit(self._root, f"{work}^{{tree}}", _message(report), work))

    def fetch(self, attempt: str) -> Job | Report:
        """What the attempt's ref holds now. Its commits come with it."""
        ref = _ref(attempt)
        git(self._root, "fetch", *_QUIETLY, "--", self._url, f"+{ref}:{ref}", env=NO_HOOKS)
        kind, _, body = git(self._root, "cat-file", "commit", ref).partition("\n\n")[2].partition("\n\n")
        git(self._root, "update-ref", "-d", ref, env=NO_HOOKS)
        return (Report if kind == "Report" else Job).model_validate_json(body)

    def is_there(self, attempt: str) -> bool:
        return bool(git(self._root, "ls-remote", "--", self._url, _ref(attempt)))

    def delete(self, attempts: list[str]) -> None:
        for start in range(0, len(attempts), 200):
            git(
                self._root,
                "push",
                "--quiet",
                "--no-verify",
                "--",
                self._url,
                *(f":{_ref(name)}" for name in attempts[start : start + 200]),
            )

    def _push(self, attempt: str, what: str) -> None:
        git(
            self._root,
            "push",
            "--quiet",
            "--no-verify",
            "--no-follow-tags",
            "--",
            self._url,
            f"+{what}:{_ref(attempt)}",
        )


def _ref(attempt: str) -> str:
    return f"refs/padwork/attempts/{attempt}"


def _message(record: Record) -> str:
    return f"{type(record).__name__}\n\n{record.model_dump_json()}\n"
