"""Running a test runner so that it reports each test, and reading from that report how a guard would have gone."""

import contextlib
import json
import os
import shlex
from bisect import bisect_left
from pathlib import Path
from typing import Any, NamedTuple

from padwork.checkout.checks import Runner, fresh_path
from padwork.checkout.results import Result, Tally
from padwork.checkout.sharing.commands import Call
from padwork.checkout.sharing.programs import JEST, PYTEST, UNITTEST, VITEST, includes

_REPORTERS = str(Path(__file__).with_name("reporters"))
_JAVASCRIPT_VERDICTS = {"pending": "skipped", "todo": "skipped", "disabled": "skipped"}
# A run that only finds a file's doctests may not have looked for its other tests, so doctests alone vouch for nothing.
_HARMLESS = {"passed", "skipped", "doctest passed"}


class Case(NamedTuple):
    """One test's result."""

    name: str
    """Its id in Python, and the path of its file in JavaScript."""
    verdict: str
    seconds: float


class Report:
    """The results of one run, test by test. It is empty when the runner left none."""

    def __init__(self, cases: list[Case], searched: list[str]) -> None:
        self.has_failure = any(case.verdict == "failed" for case in cases)
        self._cases = cases
        self._searched = searched
        self._by_name: dict[str, list[Case]] = {}
        for case in cases:
            self._by_name.setdefault(case.name, []).append(case)
        self._names = sorted(self._by_name)

    def vouch_for(self, guard: Call) -> tuple[Tally, float] | None:
        """Return the tally and the seconds of the guard's tests, if each target has a passed test and none in doubt."""
        if not all(self._was_searched(guard, target) for target in guard.targets):
            return None
        groups = [self._cases_of(guard, target) for target in guard.targets] or [self._cases]
        for group in groups:
            verdicts = {case.verdict for case in group}
            if "passed" not in verdicts or not verdicts <= _HARMLESS:
                return None
        cases = {id(case): case for group in groups for case in group}.values()
        skipped = sum(case.verdict == "skipped" for case in cases)
        return Tally(len(cases) - skipped, 0, skipped), sum(case.seconds for case in cases)

    def _was_searched(self, guard: Call, target: str) -> bool:
        """pytest's `testpaths` may name only a part of the folder that a guard names."""
        return guard.setting.program is not PYTEST or any(includes(PYTEST, place, target) for place in self._searched)

    def _cases_of(self, guard: Call, target: str) -> list[Case]:
        program = guard.setting.program
        names = self._names
        if program in (PYTEST, UNITTEST) and target != ".":  # such a target is how its tests' names begin
            names = names[bisect_left(names, target) : bisect_left(names, target + "\U0010ffff")]
        return [case for name in names if includes(program, target, name) for case in self._by_name[name]]


def run_with_report(command: str, call: Call, runner: Runner) -> tuple[Result, Report]:
    """Run the command, which is `call` or the same with other targets, with the runner asked to report each test."""
    with fresh_path() as folder:
        with contextlib.suppress(OSError):  # there will be no report, and each guard will run alone
            folder.mkdir(mode=0o700)
        file = folder / "report.json"
        if call.setting.program in (VITEST, JEST):
            result = runner.run(_asking_javascript(command, call, file))
        else:
            result = _run_python(command, call, runner, file)
        return result._replace(command=command), _read(file, call)


def _asking_javascript(command: str, call: Call, file: Path) -> str:
    path = shlex.quote(file.as_posix())
    if call.before.endswith(" --") and "--" not in command.split():
        command += " --"
    if call.setting.program is JEST:
        return f"{command} --json --outputFile={path}"
    if not any(option.startswith("--reporter") for option in call.options):
        command += " --reporter=default"
    return f"{command} --reporter=json --outputFile.json={path}"


def _run_python(command: str, call: Call, runner: Runner, file: Path) -> Result:
    """The reporter comes in through the environment, since tests may read the command line."""
    env = {**runner.env, "PADWORK_REPORT": str(file), "PADWORK_REPORTERS": _REPORTERS}
    env["PYTHONPATH"] = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), _REPORTERS]))
    command = command.replace("PYTHONPATH=", f'PYTHONPATH="$PADWORK_REPORTERS{os.pathsep}"')
    if call.setting.program is UNITTEST:
        command = command.replace("-m unittest", "-m padwork_unittest", 1)
    else:
        env["PYTEST_PLUGINS"] = ",".join(filter(None, [env.get("PYTEST_PLUGINS"), "padwork_pytest"]))
    return runner._replace(env=env).run(command)


def _read(file: Path, call: Call) -> Report:
    try:
        data = json.loads(file.read_bytes())
        if call.setting.program in (VITEST, JEST):
            return Report(_javascript_cases(data, call.setting.folder.resolve()), [])
        return Report([Case(*test) for test in data["tests"]], data["searched"])
    except (OSError, ValueError, LookupError, TypeError):
        return Report([], [])


def _javascript_cases(data: Any, folder: Path) -> list[Case]:
    """Read jest's JSON, which vitest writes too."""
    cases = []
    for file in data["testResults"]:
        name = Path(os.path.relpath(file["name"], folder)).as_posix()
        if file["status"] == "failed":
            cases.append(Case(name, "failed", 0))
        for test in file["assertionResults"]:
            verdict = _JAVASCRIPT_VERDICTS.get(test["status"], test["status"])
            cases.append(Case(name, verdict, (test.get("duration") or 0) / 1000))
    return cases
