"""Landing: all waiting work is merged as one batch, and the branch moves only to a commit where every guard passed."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from padwork.checkout.batch import Outcome, run_checks
from padwork.checkout.results import Result
from padwork.checkout.worktrees import SetupFailed, Worktrees
from padwork.protocol.guards import in_force, show_failure
from padwork.run.branch import Branch, Conflict, commit, merged_tree
from padwork.scratchpad.reading import Guard
from padwork.scratchpad.task import Task
from padwork.workspace.errors import PadError
from padwork.workspace.process import Group


class Candidate(NamedTuple):
    task: Task
    commit: str
    message: str


class Landing(NamedTuple):
    landed: list[Candidate]
    """Each with its commit on the branch."""
    conflicts: dict[str, list[str]]
    culprits: dict[str, tuple[Result, dict[str, str]]]
    """Task id -> the check that it broke, and the guards that were in force."""
    outcome: Outcome


class Lander:
    def __init__(self, worktrees: Worktrees, branch: Branch, group: Group) -> None:
        self._root, self._branch, self._group = worktrees.project.root, branch, group
        self._worktree = worktrees.new()  # no agent ever sees this one
        self._seconds: dict[str, float] = {}
        self._passed: set[str] = set()
        """The commands that have passed at the branch's tip."""

    def check(self, at: str, commands: Sequence[str]) -> Outcome:
        if not commands:
            return Outcome([], [], None)
        try:
            self._worktree.reset(at, self._group)
        except SetupFailed as error:
            return Outcome([], [], error.result)
        fastest_first = sorted(commands, key=lambda command: self._seconds.get(command, 0))
        outcome = run_checks([], fastest_first, self._worktree.runner(self._group))
        self._seconds |= {result.command: result.seconds for result in outcome.passed}
        return outcome

    def check_tip(self, commands: Iterable[str]) -> Result | None:
        """The first failure on the branch as it stands. What has passed there is not run again."""
        outcome = self.check(self._branch.tip, [command for command in commands if command not in self._passed])
        self._passed |= {result.command for result in outcome.passed}
        return outcome.failure

    def require_green(self, guards: Mapping[str, str]) -> None:
        """A failure on the branch as it stands is no task's fault, and would sink them all."""
        self._worktree.reset(self._branch.tip, self._group)
        self._passed -= guards.keys()
        if failure := self.check_tip(guards):
            cause = show_failure(failure, f"fails in a fresh worktree of {self._branch.name} (exit {failure.code}).")
            fixes = ["if it needs packages or ignored files, set `setup` or `copy` under [run]"]
            if owner := guards.get(failure.command):
                fixes.append(f"if the work of {owner} is gone, untick {owner} on the board")
            raise PadError(f"The guard {cause}", f"{'; '.join(fixes)}; else fix or retire it.")

    def land(self, waiting: Sequence[Candidate], guards: Sequence[Guard]) -> Landing:
        culprits: dict[str, tuple[Result, dict[str, str]]] = {}
        while True:
            chain, conflicts = self._stack([item for item in waiting if item.task.id not in culprits])
            own = [Guard(check, item.task.id) for item in chain for check in item.task.checks]
            commands = in_force([*guards, *own], [item.task for item in chain])
            if blamed := self._fails_once(chain):
                culprits[blamed[0]] = (blamed[1], {})
                continue
            outcome = self.check(chain[-1].commit, list(commands)) if chain else Outcome([], [], None)
            if not outcome.failure:
                break
            culprit, failure = self._bisect(chain, outcome.failure, guards)
            culprits[culprit] = (failure, commands)
        if chain:
            self._branch.move(chain[-1].commit)
            self._passed = set(commands)
        return Landing(chain, conflicts, culprits, outcome)

    def _stack(self, waiting: Sequence[Candidate]) -> tuple[list[Candidate], dict[str, list[str]]]:
        """One commit for each task, one on top of the other."""
        chain, conflicts, top = [], {}, self._branch.tip
        for item in waiting:
            try:
                top = commit(self._root, merged_tree(self._root, top, item.commit), item.message, top)
                chain.append(item._replace(commit=top))
            except Conflict as conflict:
                conflicts[item.task.id] = conflict.paths
        return chain, conflicts

    def _fails_once(self, chain: list[Candidate]) -> tuple[str, Result] | None:
        """A `Check once` must hold at its task's own commit; a later task is free to end it."""
        for item in chain:
            if failure := self.check(item.commit, item.task.once).failure:
                return item.task.id, failure
        return None

    def _bisect(self, chain: list[Candidate], failure: Result, guards: Sequence[Guard]) -> tuple[str, Result]:
        """The first task at whose commit the command fails, among those that it binds."""
        owners = [index for index, item in enumerate(chain) if failure.command in item.task.checks]
        old = in_force(guards, [item.task for item in chain])
        is_old = failure.command in old or not owners
        # Otherwise it was `setup`, which comes before any check and must never run as one.
        command = failure.command if failure.command in old or owners else "exit 0"
        failures = {chain[-1].commit: failure}

        def fails(item: Candidate) -> bool:
            if found := self.check(item.commit, [command]).failure:
                failures[item.commit] = found
            return bool(found)

        index = bisect_left(chain, True, 0 if is_old else owners[0], len(chain) - 1, key=fails)
        if is_old and index == 0:
            self.require_green({command: old.get(command, "")})
        return chain[index].task.id, failures[chain[index].commit]
