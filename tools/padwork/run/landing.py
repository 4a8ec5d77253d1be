"""Landing: all waiting work is merged as one batch, and the branch moves only to a commit where every guard passed."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from padwork.checkout.batch import Outcome, run_checks, run_each_alone
from padwork.checkout.branches import Conflict, merged_tree, tree_of
from padwork.checkout.checks import Runner
from padwork.checkout.committer import HookRefused
from padwork.checkout.diff import changed_files
from padwork.checkout.findings import Flag, FlagKind
from padwork.checkout.results import Result
from padwork.checkout.trees import Work
from padwork.checkout.worktrees import SetupFailed
from padwork.protocol.guards import Guards, in_force, show_failure, show_flaky
from padwork.run.events import BranchChecked, Conflicted, Event, FlaggedLate, Landed, Refused
from padwork.run.holdings import is_current
from padwork.run.records import ActiveWork
from padwork.run.state import Run
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Guard
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.text import join_some

_NOTHING_RAN = Outcome([], [], None)
_NO_CHECK = "exit 0"


class Stacked(NamedTuple):
    """A task's work, as a commit on top of the work before it in the batch."""

    task: Task
    active: ActiveWork
    commit: str
    work: Work


class Lander:
    """Only one thread uses it at a time."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._root = run.project.root
        self._store = run.store()
        self._worktree = run.worktrees.new(run.group)  # no agent ever sees this one
        self._at_tip: dict[str, Result] = {}
        """The commands that have passed at the branch's tip."""

    def check(self, commit: str, commands: Sequence[str]) -> Outcome:
        """Run the commands on a clean copy of the commit, fastest first."""
        if not commands:
            return _NOTHING_RAN
        seconds = {command: result.seconds for command, result in self._at_tip.items()}
        fastest_first = sorted(commands, key=lambda command: seconds.get(command, 0))
        return self._on_clean_copy(commit, lambda runner: run_checks([], fastest_first, runner))

    def _on_clean_copy(self, commit: str, run: Callable[[Runner], Outcome]) -> Outcome:
        def run_all() -> Outcome:
            self._worktree.rebuild(commit)
            return run(self._worktree.runner())

        try:
            return self._worktree.crowd.run(run_all, lambda outcome: bool(outcome.failure))
        except SetupFailed as error:
            return Outcome([], [], error.result)

    def check_tip(self, commands: Iterable[str]) -> Outcome:
        """Check the branch as it stands. What has passed there is not run again."""
        tip = self._run.branch.tip
        outcome = self.check(tip, [command for command in commands if command not in self._at_tip])
        self._at_tip |= {result.command: result for result in outcome.passed}
        return outcome

    def verify_tip(self, commands: Sequence[str]) -> Outcome:
        """Check the branch as `pad verify` would: if any guard has passed only in a shared run, run each alone."""
        outcome = self.check_tip(commands)
        if outcome.failure or not any(self._at_tip[command].shared for command in commands):
            return outcome
        outcome = self._on_clean_copy(self._run.branch.tip, lambda runner: run_each_alone(commands, runner))
        self._at_tip |= {result.command: result for result in outcome.passed}
        return outcome

    def require_green(self, guards: Guards) -> None:
        """Stop the run if a guard fails on the branch as it stands. That would sink every task."""
        self._worktree.rebuild(self._run.branch.tip)
        self._at_tip = {command: result for command, result in self._at_tip.items() if command not in guards}
        failure = self.check_tip(guards).failure
        if not failure:
            return
        cause = show_failure(failure, f"fails in a fresh worktree of {self._run.branch.name} (exit {failure.code}).")
        fixes = ["if it needs packages or ignored files, set `setup` or `copy` under [run]"]
        if owner := guards.get(failure.command):
            fixes.append(f"if the work of {owner} is gone, untick {owner} on the board")
        raise PadError(f"The guard {cause}", f"{'; '.join(fixes)}; else fix or retire it.", ErrorKind.CHECK_FAILED)

    def land(self, waiting: Sequence[tuple[Task, ActiveWork]], guards: Sequence[Guard]) -> list[Event]:
        """Land all that can land, and return what became of each task."""
        turned_back: list[Event] = []
        while True:
            chain, unstackable = self._stack(waiting)
            if not chain:
                return turned_back + unstackable
            own = [Guard(check, item.task.id) for item in chain for check in item.task.checks]
            commands = in_force([*guards, *own], [item.task for item in chain])
            outcome, culprit = self._try(chain, commands, guards)
            if culprit:
                turned_back.append(culprit)
                leaving = {culprit.job.task}
            else:
                leaving = self._changed_meanwhile(chain, self._store.read())
            if not leaving:
                return turned_back + unstackable + self._move_to(chain, outcome)
            waiting = [(task, active) for task, active in waiting if task.id not in leaving]

    def _stack(self, waiting: Sequence[tuple[Task, ActiveWork]]) -> tuple[list[Stacked], list[Event]]:
        """Make one commit for each task, one on top of the other. Also return why the others could not join."""
        chain = []
        unstackable: list[Event] = []
        top = self._run.branch.tip
        top_tree = tree_of(self._root, top)
        for task, active in waiting:
            try:
                commit, tree = self._commit_on(top, top_tree, active)
            except Conflict as conflict:
                unstackable.append(Conflicted(active.job, conflict.paths))
            except (HookRefused, SetupFailed) as refusal:
                unstackable.append(Refused(active.job, refusal.result))
            else:
                chain.append(Stacked(task, active, commit, Work(top_tree, tree)))
                top = commit
                top_tree = tree
        return chain, unstackable

    def _commit_on(self, parent: str, parents_tree: str, active: ActiveWork) -> tuple[str, str]:
        """Return the commit that holds the work, and its tree."""
        if active.in_place:
            return parent, parents_tree
        committer = self._run.committer
        tree = merged_tree(self._root, parent, active.commit)
        tree = committer.pass_hook(self._worktree, parent, tree)
        return committer.commit(tree, active.job.message, parent), tree

    def _try(
        self, chain: list[Stacked], commands: Guards, guards: Sequence[Guard]
    ) -> tuple[Outcome, Refused | FlaggedLate | None]:
        """Run the checks on the batch, and name the first task that must leave it, if any."""
        for item in chain:  # a `Check once` must hold at its task's own commit; a later task is free to end it
            once = self.check(item.commit, item.task.once)
            if once.failure:
                return once, Refused(item.active.job, once.failure)
        outcome = self.check(chain[-1].commit, list(commands))
        if outcome.failure:
            return outcome, self._blame(chain, outcome.failure, commands, guards)
        if not commands:
            return outcome, None
        return outcome, self._flag_rewriting(chain) or self._flag_fewer_tests(chain, outcome)

    def _blame(self, chain: list[Stacked], failure: Result, commands: Guards, guards: Sequence[Guard]) -> Refused:
        """Find the first task at whose commit the command fails, among those that it binds."""
        old_guards = in_force(guards, [item.task for item in chain])
        owners = [index for index, item in enumerate(chain) if failure.command in item.task.checks]
        is_old = failure.command in old_guards or not owners
        # A command that is no check was `setup`. It runs before any check, and must never run as one.
        command = failure.command if failure.command in commands else _NO_CHECK
        failures = {chain[-1].commit: failure}

        def fails(item: Stacked) -> bool:
            if found := self.check(item.commit, [command]).failure:
                failures[item.commit] = found
            return bool(found)

        culprit = _first(chain if is_old else chain[owners[0] :], fails)
        if is_old and culprit is chain[0]:
            self.require_green({command: old_guards.get(command, "")})
        others = {check: owner for check, owner in commands.items() if owner != culprit.task.id}
        return Refused(culprit.active.job, failures[culprit.commit], others)

    def _flag_rewriting(self, chain: list[Stacked]) -> FlaggedLate | None:
        """Find a task whose files a guard has just rewritten, as `lint --fix` does."""
        rewritten = self._worktree.rewritten()
        if not rewritten:
            return None
        for item in chain:
            own = [change.path for change in changed_files(self._run.worktrees.trees, item.work)]
            paths = [path for path in own if path in rewritten]
            if paths and not _was_judged_for(item, FlagKind.CHECK_REWRITES_FILES):
                text = f"files changed while the guards ran: {join_some(paths)}"
                return FlaggedLate(item.active.job, Flag(FlagKind.CHECK_REWRITES_FILES, text))
        return None

    def _flag_fewer_tests(self, chain: list[Stacked], outcome: Outcome) -> FlaggedLate | None:
        """Find a task at whose commit a guard passes fewer tests than at the commit before."""
        for result in outcome.passed:
            before = _tests_passed(self._at_tip.get(result.command))
            if not result.tests or result.tests.passed >= before:
                continue
            for item in chain:
                results = [result] if item is chain[-1] else self.check(item.commit, [result.command]).passed
                after = _tests_passed(results[0]) if results else before
                if after < before and not _was_judged_for(item, FlagKind.FEWER_TESTS):
                    text = f"{code_span(result.command)} passes {after} tests, where it passed {before}"
                    return FlaggedLate(item.active.job, Flag(FlagKind.FEWER_TESTS, text))
                before = after
        return None

    def _changed_meanwhile(self, chain: list[Stacked], plan: Plan) -> set[str]:
        """Return the tasks that a person has dropped or amended while the guards ran."""
        return {item.task.id for item in chain if not is_current(plan, item.active, self._run.branch.name)}

    def _move_to(self, chain: list[Stacked], outcome: Outcome) -> list[Event]:
        tip = chain[-1].commit
        self._run.branch.move(tip)
        self._at_tip = {result.command: result for result in outcome.passed}
        for line in show_flaky(outcome.flaky):
            self._run.say(line)
        landed = [Landed(item.active.job, item.commit, item.work, len(outcome.passed)) for item in chain]
        return [*landed, BranchChecked(tip, outcome.passed)]


def _first(chain: list[Stacked], fails: Callable[[Stacked], bool]) -> Stacked:
    """Bisect. The last commit is known to fail."""
    return chain[bisect_left(chain, True, 0, len(chain) - 1, key=fails)]


def _tests_passed(result: Result | None) -> int:
    return result.tests.passed if result and result.tests else 0


def _was_judged_for(item: Stacked, kind: FlagKind) -> bool:
    """Work that has a flag reaches landing only after the Judge has passed it."""
    return any(flag.kind is kind for flag in item.active.flags)
