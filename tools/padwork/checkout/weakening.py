"""Whether a task weakened the tests that it found, or skipped those that it added."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from padwork.checkout.diff import Change
from padwork.checkout.findings import Flag, FlagKind
from padwork.checkout.outlines import ASSERTION, FOCUS, SKIP, TOP, Outline, matching, only_adds, short_name
from padwork.checkout.protected import is_test, is_test_module, matches, named_in
from padwork.checkout.results import Result
from padwork.checkout.scripts import SHELL_SCRIPT
from padwork.checkout.trees import Work
from padwork.checkout.trials import Trials
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.text import join_some

_PYTHON = r"(?:\w+=\S+ )*(?:(?:uv|poetry|pdm) run )?(?:'[^']*/|\S*/)?"
_NODE = r"(?:\w+=\S+ )*(?:npx |pnpm (?:exec )?|yarn )?(?:\S*/)?"
# The start of a command that runs the test files named after it, and the files that it takes.
_RUNNERS = (
    (rf"{_PYTHON}(?:python[\d.]*'? -m )?pytest'?(?= |$)", r"\.py$"),
    (rf"{_PYTHON}python[\d.]*'? -m unittest(?= |$)", r"\.py$"),
    (rf"{_NODE}(?:vitest(?: run)?|jest|mocha|node --test)(?= |$)", r"\.[cm]?[jt]sx?$"),
)
_SUITE = re.compile(r"\b(?:pytest|unittest|vitest|jest|mocha|rspec|phpunit|ctest|tox|nox)\b|\w (?:--)?test\b")
_NAMED_MARK = re.compile(r"(?!pytestmark|__test__)\w+ *= *(?:pytest\.mark|unittest)\.")
_ALWAYS_SKIPS = re.compile(r"(?:mark|unittest|it|test|describe)\.(?:skip|todo)\b|^x(?:it|test|describe)\b|#\[ignore")
_NOTHING = Outline({}, set())
_EARLY_SUCCESS = re.compile(r"\bexit[ (]0|\|\| *(?:true|:)|set \+e")


class ChangedTest(NamedTuple):
    change: Change
    old: Outline
    """It is empty for a new file."""
    new: Outline
    is_script: bool
    """Whether a check runs it by itself, with no test runner."""

    @property
    def old_path(self) -> str:
        return self.change.old_path or self.change.path

    @property
    def is_still_run(self) -> bool:
        if self.change.status == "D":
            return False
        return is_test_module(self.change.path) or not is_test_module(self.old_path)

    @property
    def new_tests(self) -> set[str]:
        return self.new.tests - self.old.tests


def weakened(
    trials: Trials, files: Sequence[ChangedTest], test_work: Work, own: Sequence[Result], guards: Sequence[str]
) -> list[Flag]:
    """Flag tests that were removed or skipped, or whose earlier version fails on the new code.

    `test_work` leads from the new code with the earlier tests to the new code with the new tests.
    """
    existing = [file for file in files if file.change.status != "A"]
    if removed := _with_removals(existing, files):
        return [_flag("tests or assertions were removed", removed)]
    if skipping := list(filter(_skips_more, existing)):
        return [_flag("existing tests have new marks that skip them", skipping)]
    edited = [file for file in existing if file.change.status != "R" or _changes_lines(file.change)]
    if not edited:
        return []
    altered = [file for file in edited if not (only_adds(file.old, file.new) and _changes_lines(file.change))]
    own_commands = [result.command for result in own]
    commands = _runs_just(edited, [*own_commands, *guards])
    if not commands:
        commands = _naming_nothing_new([*own_commands, *guards] if altered else own_commands, files)
    try:
        for result in own:
            trials.require_fit(result.command, result.seconds)
        failure = trials.first_failure(test_work.before, commands)
        if failure and trials.first_failure(test_work.after, _as_now(failure.command, edited)):
            raise PadError(f"`{failure.command}` fails with their new version too", kind=ErrorKind.CHECK_FAILED)
    except PadError as error:
        return _not_tried(altered, error.cause)
    if failure:
        text = "existing tests changed, and the earlier version of one or more fails on the new code"
        return [_flag(text, altered or edited)]
    untried = [file for file in altered if not any(_runs(command, file) for command in commands)]
    return _not_tried(untried, "no quick check is known to run them")


def _not_tried(files: Sequence[ChangedTest], cause: str) -> list[Flag]:
    if not files:
        return []
    return [_flag(f"existing tests changed, and their earlier version was not tried ({cause})", files)]


def _runs(command: str, file: ChangedTest) -> bool:
    """Tell whether the command names the file or a folder above it, or seems to run the whole suite."""
    words = named_in([command]) - {".", "test"}
    if file.is_script or matches(file.old_path, words):
        return True
    return bool(_SUITE.search(command)) and not any(is_test(word) or is_test(f"{word}/") for word in words)


def _as_now(command: str, files: Sequence[ChangedTest]) -> list[str]:
    """Return the command for the tree after, or none if it names a file that is no longer there."""
    gone = [file.old_path for file in files if file.change.status in "DR"]
    return [] if any(path in command for path in gone) else [command]


def _flag(text: str, files: Sequence[ChangedTest]) -> Flag:
    return Flag(FlagKind.TESTS_CHANGED, f"{text}: {join_some(str(file.change) for file in files)}")


def _changes_lines(change: Change) -> bool:
    """Tell whether git counts any line as changed. It counts none in a binary file."""
    return bool(change.added or change.removed)


def _with_removals(existing: Sequence[ChangedTest], files: Sequence[ChangedTest]) -> list[ChangedTest]:
    """Return the files that lost a test or an assertion, unless it only moved or was renamed."""
    still_run = [file for file in files if file.is_still_run]
    names = {short_name(name) for file in still_run for name in file.new.tests}
    before = Counter(line for file in existing for line in file.old.lines())
    gone = before - Counter(line for file in still_run for line in file.new.lines())
    return [file for file in existing if any(_lost_a_check(file, name, names, gone) for name in file.old.blocks)]


def _lost_a_check(file: ChangedTest, name: str, test_names: set[str], gone: Counter[str]) -> bool:
    """Tell whether a block of the earlier file checked something that no changed file checks now."""
    lines = file.old.blocks[name]
    if file.is_script and SHELL_SCRIPT.search(file.old_path):
        return any(line in gone for line in lines)  # any line of a shell script may be the one that fails
    assertions = matching(ASSERTION, lines)
    if name in file.new.blocks and file.is_still_run:
        is_fewer = matching(ASSERTION, file.new.blocks[name]).total() < assertions.total()
        return is_fewer and bool(assertions & gone)
    if short_name(name) in test_names:
        return False
    if assertions:
        return bool(assertions & gone)
    is_unread_module = is_test_module(file.old_path) and not file.old.tests and not file.is_still_run
    if name in file.old.tests or is_unread_module:
        return any(line in gone for line in lines if short_name(name) not in line or name == TOP)
    return False


def _skips_more(file: ChangedTest) -> bool:
    if matching(FOCUS, file.new.lines()) - matching(FOCUS, file.old.lines()):
        return True
    if file.is_script and matching(_EARLY_SUCCESS, file.new.lines()) - matching(_EARLY_SUCCESS, file.old.lines()):
        return True
    return any(_new_skips(lines, file.new.blocks.get(name, [])) for name, lines in file.old.blocks.items())


def _runs_just(files: Sequence[ChangedTest], commands: Sequence[str]) -> list[str]:
    """Return a command that runs these files and no others, if one of the checks shows how."""
    paths = [file.old_path for file in files]
    for start, takes in _RUNNERS:
        if not all(is_test_module(path) and re.search(takes, path) for path in paths):
            continue
        for command in commands:
            runner = re.match(start, command)
            if runner and not re.search(r"[;&|]| (?:-c|--config|--require|--import|discover)\b", command):
                return [f"{runner[0]} {shlex.join(paths)}"]
    return []


def _naming_nothing_new(commands: Sequence[str], files: Sequence[ChangedTest]) -> list[str]:
    """Return the commands, less those that name a new test or file and so cannot pass on the earlier tests."""
    names = [short_name(name) for file in files for name in file.new_tests]
    names += [file.change.path for file in files if file.change.status in "AR"]
    return [command for command in commands if not any(name in command for name in names)]


def skips_all_new_tests(trials: Trials, files: Sequence[ChangedTest], own: Sequence[Result], without: str) -> bool:
    """Tell whether the task added tests that its checks all skip. `without` is the tree after, less those tests."""
    new_tests = [(file, name) for file in files for name in file.new_tests]
    marks = [_skip_marks(file, name, _NOTHING) for file, name in new_tests]
    counted = [(result, result.tests) for result in own if result.tests]
    if not marks or not all(marks) or sum(tally.skipped for _, tally in counted) < len(marks):
        return False
    if all(any(map(_ALWAYS_SKIPS.search, _skip_marks(file, name, file.old))) for file, name in new_tests):
        return True
    # Some marks have a condition, or were there before, so see whether the new tests make any check pass more.
    for result, tally in counted:
        try:
            earlier = trials.run(without, result.command, result.seconds).tests
        except PadError:
            return False
        if not earlier or earlier.passed < tally.passed:
            return False
    return True


def _skip_marks(file: ChangedTest, test: str, earlier: Outline) -> list[str]:
    """Return the lines that may skip the test, in it or in what encloses it, less those that `earlier` has."""
    marks: list[str] = []
    for name, lines in file.new.blocks.items():
        if name in (TOP, test) or test.startswith(f"{name} > "):
            marks += _new_skips(earlier.blocks.get(name, []), lines)
    return marks


def _new_skips(old: list[str], new: list[str]) -> list[str]:
    """Return the added lines that skip tests. One that only gives a mark a name skips none."""
    return [line for line in matching(SKIP, new) - matching(SKIP, old) if not _NAMED_MARK.match(line)]
