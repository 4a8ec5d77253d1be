"""What the guards of a submit cost, beside the test runner by itself and beside release 0.1.

python benchmarks/guards.py OLD_PAD [--rounds N] [--only RUNNER] [--old-at-360]

OLD_PAD is the `pad` of release 0.1. The projects are generated. pytest is this environment's, and vitest and jest are
those that `.ci/rigs` installs. Release 0.1 needs minutes for 360 guards, so it runs there only when asked.
"""

import argparse
import resource
import shutil
import statistics
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from projects import repository
from timing import PAD, RIGS, Call, clean_env, once, table

from padwork.scratchpad.outline import TEMPLATE, Part

TESTS = 1080
PYTHON_TEST = """
    def test_{test}(self):
        self.assertEqual(sum(price(amount) for amount in range(20_000)), 199_990_000 + 20_000 * {file})
"""
JAVASCRIPT_TEST = "test('price {test}', () => expect(price({test})).toBe({test} + {file}))\n"


class Case(NamedTuple):
    runner: str
    guards: int
    has_suite: bool
    """Whether a Standing Check runs the whole suite."""

    @property
    def is_python(self) -> bool:
        return self.runner in ("pytest", "python -m unittest")

    @property
    def files(self) -> int:
        """In JavaScript a guard names a whole file, so each needs one."""
        return 36 if self.is_python else self.guards


CASES = (
    Case("pytest", 36, True),
    Case("pytest", 360, True),
    Case("pytest", 36, False),
    Case("pytest", 360, False),
    Case("python -m unittest", 36, False),
    Case("python -m unittest", 360, False),
    Case("vitest run --globals", 36, True),
    Case("jest", 36, True),
    Case("jest", 360, True),
)


class Cost(NamedTuple):
    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.wall:.2f} / {self.cpu:.2f}"

    def times(self, other: "Cost") -> str:
        return f"{self.wall / other.wall:.2f} / {self.cpu / other.cpu:.2f}"


def write_module(root: Path, case: Case, file: int) -> str:
    """Write one module and its tests, and return the path of the tests."""
    if case.is_python:
        source = (f"shop/part{file}.py", f"def price(amount):\n    return amount + {file}\n")
        head = f"import unittest\n\nfrom shop.part{file} import price\n\n\nclass Prices(unittest.TestCase):"
        path = f"tests/test_part{file}.py"
        template = PYTHON_TEST
    else:
        source = (f"shop/part{file}.js", f"exports.price = (amount) => amount + {file}\n")
        head = f"const {{ price }} = require('../shop/part{file}.js')\n"
        path = f"tests/part{file}.test.js"
        template = JAVASCRIPT_TEST
    (root / source[0]).write_text(source[1])
    tests = (template.format(file=file, test=test) for test in range(TESTS // case.files))
    (root / path).write_text(head + "".join(tests))
    return path


def write_code(root: Path, case: Case) -> list[str]:
    """Write the project, and return its guards' targets: every test file, and in Python single tests for the rest."""
    for folder in ("shop", "tests"):
        (root / folder).mkdir(parents=True)
        (root / folder / "__init__.py").touch()
    (root / "package.json").write_text("{}")
    (root / ".gitignore").write_text("node_modules/\n")
    files = [write_module(root, case, file) for file in range(case.files)]
    single = "tests/test_part{}.py::Prices::test_{}" if case.runner == "pytest" else "tests.test_part{}.Prices.test_{}"
    rest = range(case.guards - case.files)
    return files + [single.format(number % case.files, number // case.files) for number in rest]


def start_task(root: Path, case: Case, pad: str, env: Mapping[str, str]) -> list[str]:
    """Make the project with one task in progress, which adds a module and its tests. Return the guards' targets."""
    targets = write_code(root, case)
    guards = [f"- `{case.runner} {target}` (from T{number})\n" for number, target in enumerate(targets, 1)]
    if case.has_suite:
        guards.insert(0, f"- `{case.runner}`\n")
    new_tests = targets[0].replace("part0", "part999")
    task = f"\n### T999 Add a price\n- Check: `{case.runner} {new_tests}`\n"
    text = TEMPLATE.replace("## Standing Checks\n", "## Standing Checks\n" + "".join(guards))
    (root / "scratchpad.md").write_text(text.replace(f"## {Part.TASKS}\n", f"## {Part.TASKS}\n{task}"))
    repository(root, env, files=0)
    once(Call([pad, "start"], root), env)
    write_module(root, case, 999)
    return targets


def cost_of(call: Call, env: Mapping[str, str]) -> Cost:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    wall = once(call, env).ms / 1000
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def measure(case: Case, folder: Path, old_pad: str, rounds: int) -> dict[str, Cost]:
    """Return the median costs. The calls take turns, and each submit is the first in a fresh copy of the project."""
    env = clean_env(folder / "home", CI="1", PYTHONDONTWRITEBYTECODE="1", TMPDIR=str(folder))
    env["PATH"] += f":{RIGS / 'js/node_modules/.bin'}:{Path(shutil.which('node') or '/').parent}"
    costs: dict[str, list[Cost]] = {}
    for number in range(rounds):
        new = folder / f"new{number}"
        targets = start_task(new, case, PAD, env)
        files = [] if case.has_suite else targets[: case.files]
        runner = Call([*case.runner.split(), *files], new)
        once(runner, env)  # jest and vitest fill their caches
        calls = {
            "runner": runner,
            "guards": Call([PAD, "check"], new),
            "submit": Call([PAD, "submit", "--note", "timed"], new),
        }
        if old_pad:
            old = folder / f"old{number}"
            start_task(old, case, old_pad, env)
            once(runner._replace(cwd=old), env)
            calls["old"] = Call([old_pad, "submit", "--note", "timed"], old)
        for name, call in calls.items():
            costs.setdefault(name, []).append(cost_of(call, env))
    return {name: Cost(*map(statistics.median, zip(*found, strict=True))) for name, found in costs.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("old_pad")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--only", default="")
    parser.add_argument("--old-at-360", action="store_true")
    options = parser.parse_args()
    heads = [
        "Runner",
        "Guards",
        "Whole-suite check",
        "Runner once",
        "`pad check`",
        "Ratio",
        "Submit",
        "In 0.1",
        "Faster",
    ]
    table("Seconds and ratios, wall / CPU. `pad check` is the guards of a submit, with pad's own start.", heads, [])
    for case in CASES:
        if options.only not in case.runner:
            continue
        old_pad = str(Path(options.old_pad).absolute()) if case.guards == 36 or options.old_at_360 else ""
        with tempfile.TemporaryDirectory() as folder:
            costs = measure(case, Path(folder), old_pad, options.rounds)
        row = [case.runner, case.guards, "yes" if case.has_suite else "no", costs["runner"], costs["guards"]]
        row += [costs["guards"].times(costs["runner"]), costs["submit"]]
        row += [costs["old"], costs["old"].times(costs["submit"])] if old_pad else ["", ""]
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


if __name__ == "__main__":
    main()
