"""One Executor's attempt at one task. The same code runs on the coordinator's machine and on a worker's."""

import time
from collections.abc import Callable
from typing import Protocol

from padwork import agents
from padwork.agents.answer import Ending
from padwork.checkout.batch import run_checks
from padwork.checkout.committer import draft_commit
from padwork.checkout.diff import Change, changed_files
from padwork.checkout.examine import Subject, examine
from padwork.checkout.findings import Findings, Flag, FlagKind, Proof, ProofKind
from padwork.checkout.leaks import Leaks
from padwork.checkout.snapshot import CACHES
from padwork.checkout.submodules import PATCH_ENDING
from padwork.checkout.trees import Work
from padwork.checkout.worktrees import SetupFailed, Worktree, Worktrees
from padwork.protocol.submissions import shrunk
from padwork.run.handoff import read_handoff
from padwork.run.records import Inspection, Job, Report
from padwork.workspace.git import GitError
from padwork.workspace.process import Group
from padwork.workspace.text import join_some

Keep = Callable[[Report], None]


class Pool(Protocol):
    def run(self, job: Job, group: Group, keep: Keep) -> Report:
        """Block until the attempt is over. `keep` is given the work as soon as there is any."""
        ...

    def is_under_way(self, job: Job) -> bool:
        """Tell whether the attempt goes on without this coordinator, so that `run` would only join it."""
        ...

    def close(self) -> None: ...


class LocalPool:
    def __init__(self, worktrees: Worktrees) -> None:
        self._worktrees = worktrees
        self._project = worktrees.project
        self._leaks = Leaks(worktrees.project.root)

    def run(self, job: Job, group: Group, keep: Keep) -> Report:
        with self._worktrees.lease(group) as worktree:
            report, ignored = self._attempt(job, worktree)
            keep(report)
            if not report.commit or report.leaks or read_handoff(report.answer.text).question:
                return report
            is_as_cloned = not ignored and not self._project.settings.run.setup  # `setup` may have to run again
            inspection = self._inspect(job, report.commit, worktree, is_as_cloned=is_as_cloned)
        return report.but(inspection=_naming_ignored(inspection, ignored), ended=time.time())

    def _attempt(self, job: Job, worktree: Worktree) -> tuple[Report, list[str]]:
        """Call the agent and commit what it left. Also return the ignored files that it made."""
        settings = self._project.settings
        began = time.time()
        worktree.reset(job.base)
        agent = agents.choose(settings, job.role)
        env = worktree.agent_env(job.role, job.task)
        timeout = settings.run.attempt_timeout
        answer = agents.call(agent, job.prompt, worktree.root, env, timeout, worktree.group, writes=True)
        report = Report(job=job.id, answer=answer, worker=str(worktree.number), began=began, ended=time.time())
        if answer.ending is not Ending.REPLIED:
            return report, []
        try:
            found = worktree.find_changes(job.base)
            leaks = self._leaks.among(worktree.top, found.changed, job.base)
            tree = worktree.write_tree([path for path in found.changed if path not in leaks])
        except (GitError, PermissionError) as error:
            failed = answer._replace(ending=Ending.FAILED, error=f"left its worktree unreadable: {error}")
            return report.but(answer=failed), []
        commit = draft_commit(self._project.root, tree, job.message, job.base)
        return report.but(commit=commit, leaks=leaks), found.ignored

    def inspect(self, job: Job, commit: str, group: Group) -> Inspection:
        """Check and examine work whose own worktree is gone."""
        with self._worktrees.lease(group) as worktree:
            return self._inspect(job, commit, worktree, is_as_cloned=False)

    def _inspect(self, job: Job, commit: str, worktree: Worktree, *, is_as_cloned: bool) -> Inspection:
        """Run the task's checks on the files that a fresh clone of the commit would have, and examine the work."""
        trees = self._worktrees.trees
        work = Work(job.base, commit)
        changes = changed_files(trees, work)
        if findings := _about_submodules(changes):
            return Inspection(changes=changes, findings=findings)
        try:
            if not is_as_cloned:
                worktree.reset(commit)
        except SetupFailed as error:
            return Inspection(changes=changes, failure=error.result)
        runner = worktree.runner(self._project.state / "pictures")
        outcome = worktree.crowd.run(lambda: run_checks(job.checks, [], runner), lambda outcome: bool(outcome.failure))
        if outcome.failure:
            return Inspection(changes=changes, passed=outcome.passed, failure=outcome.failure)
        subject = Subject(
            work,
            tuple(outcome.passed),
            guards=job.guards,
            scope=job.scope,
            rewritten=worktree.rewritten(),
            shrunk=tuple(shrunk(self._project.journal, outcome.passed)),
            changes=tuple(changes),
        )
        findings = examine(self._project, trees, subject, worktree)
        return Inspection(changes=changes, passed=outcome.passed, findings=findings)

    def is_under_way(self, job: Job) -> bool:
        return False

    def close(self) -> None:
        """There is nothing to do: its processes end with the run's group, and its worktrees with the coordinator's."""


def _about_submodules(changes: list[Change]) -> Findings | None:
    patches = [change.path for change in changes if change.path.endswith(PATCH_ENDING) and change.status != "D"]
    if not patches:
        return None
    text = f"a run cannot commit inside a submodule, so those changes are kept in {join_some(patches)} for `git apply`"
    return Findings(Proof(ProofKind.UNKNOWN, "its checks were not run"), [Flag(FlagKind.CANNOT_LAND, text)])


def _naming_ignored(inspection: Inspection, ignored: list[str]) -> Inspection:
    """Tell the Executor why a check that passed for it may have failed."""
    names = [path for path in ignored if not CACHES.search(path) or path.endswith(("node_modules", ".venv"))]
    if not (inspection.failure and names):
        return inspection
    remark = f"(Git ignores these, so they cannot land and were removed before the check: {join_some(names)})"
    return inspection.but(failure=inspection.failure._replace(output=f"{inspection.failure.output}\n{remark}".strip()))
