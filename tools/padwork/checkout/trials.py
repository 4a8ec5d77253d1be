"""Running checks on trees other than the user's working files."""

import re
from collections.abc import Sequence
from contextlib import ExitStack

from padwork.checkout.batch import run_checks
from padwork.checkout.checks import TIMED_OUT, Runner
from padwork.checkout.failures import only_looks
from padwork.checkout.results import Result
from padwork.checkout.scratch import Place, ScratchFolder, scratch_folder
from padwork.checkout.trees import Trees
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.project import Project

_SPARE_SECONDS = 30


class Trials:
    """Each method raises `PadError`, with the cause, when it cannot give a verdict."""

    def __init__(self, project: Project, trees: Trees, place: Place | None, stack: ExitStack) -> None:
        self.is_own_control = place is not None
        """Whether the checks have already passed in this very place."""
        self._project = project
        self._trees = trees
        self._place = place
        self._stack = stack
        self._withheld: frozenset[str] = frozenset()
        self._tree = ""
        self._runner: Runner | None = None
        self._results: dict[tuple[str, str], Result] = {}

    def withhold(self, ignored: Sequence[str]) -> None:
        """From now on, run without these ignored files."""
        self._withheld = frozenset(ignored)
        self._runner = None
        self._results.clear()

    def run(self, tree: str, command: str, seconds: float, *, confirm: bool = False) -> Result:
        """Return the result, on the tree, of a command that usually takes about that long.

        With `confirm`, a failure stands only if it happens again while no other check runs.
        """

        def is_doubtful(result: Result) -> bool:
            return not result.passed and result.code != TIMED_OUT and not only_looks(command)

        if (tree, command) not in self._results:
            self.require_fit(command, seconds)
            runner = self._runner_for(tree, 3 * seconds)
            result = self._open_place().crowd.run(lambda: runner.run(command), is_doubtful, always_confirm=confirm)
            self._results[tree, command] = _in_time(result)
        return self._results[tree, command]

    def first_failure(self, tree: str, commands: Sequence[str]) -> Result | None:
        """Run guards on the tree, each test once."""
        if not commands:
            return None
        for command in commands:
            self.require_fit(command, 0)
        runner = self._runner_for(tree, self._project.settings.slow_after)
        failure = self._open_place().crowd.run(lambda: run_checks([], commands, runner).failure, has_failed=bool)
        return failure and _in_time(failure)

    def require_fit(self, command: str, seconds: float) -> None:
        """Refuse a command that is too slow to run again, or that would run in the checkout wherever it starts."""
        limit = self._project.settings.slow_after
        if seconds > limit:
            cause = f"`{command}` takes over {limit:g} s (`slow_after`), so it was not run again"
            raise PadError(cause, kind=ErrorKind.LIMIT)
        if re.search(re.escape(str(self._trees.layout.top)) + r"(?![\w.-]|/\.?venv/)", command):
            cause = f"`{command}` names the checkout by its full path, so it cannot run elsewhere"
            raise PadError(cause, kind=ErrorKind.REFUSED)

    def _open_place(self) -> Place:
        if not self._place:
            self._place = self._stack.enter_context(scratch_folder(self._project, self._trees))
        return self._place

    def _runner_for(self, tree: str, seconds: float) -> Runner:
        """Return a runner on the tree that allows each check about that long."""
        place = self._open_place()
        if isinstance(place, ScratchFolder):
            place.withheld = self._withheld
        if not self._runner or tree != self._tree:
            self._runner = None
            self._runner = place.switch_to(tree)
            self._tree = tree
        settings = self._runner.settings
        limit = min(settings.check_timeout, _SPARE_SECONDS + seconds)
        return self._runner._replace(settings=settings._replace(check_timeout=limit))


def _in_time(result: Result) -> Result:
    if result.code == TIMED_OUT:
        raise PadError(f"`{result.command}` did not end in time outside the checkout", kind=ErrorKind.TIMEOUT)
    return result
