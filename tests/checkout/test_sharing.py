"""Each test runs once, and the verdict is that of running each guard alone."""

import json
import os

import pytest

from padwork.checkout.batch import run_checks
from padwork.checkout.own_runner import own_runner
from padwork.checkout.results import Tally
from padwork.checkout.sharing.commands import recognise_all
from padwork.workspace.project import Project
from tests.rig import need

PYTHON = """import os, unittest
def run(name):
    with open({log!r}, "a") as log:
        print(name, file=log)
    assert not os.path.exists({log!r} + "." + name)
class TestIt(unittest.TestCase):
    def test_1(self): run("{name}1")
    def test_2(self): run("{name}2")
    @unittest.skip("later")
    def test_3(self): pass
"""
JAVASCRIPT = """const fs = process.getBuiltinModule('fs')
test('1', () => {{ fs.appendFileSync({log!r}, '{name}1\\n'); expect(fs.existsSync({log!r} + '.{name}1')).toBe(false) }})
test.skip('2', () => {{}})
"""
A = "pytest tests/test_a.py"
B = "pytest tests/test_b.py"
C = "pytest -q ./tests/test_c.py"
EVERY_TEST = ["a1", "a2", "b1", "b2", "c1", "c2"]


class Shop:
    """A project whose tests write their names in a log, and can be broken one by one."""

    def __init__(self, repo):
        self.repo = repo
        self.log = repo.write("../log", "")
        repo.write("tests/__init__.py", "")
        for name in "abc":
            repo.write(f"tests/test_{name}.py", PYTHON.format(log=str(self.log), name=name))

    def break_test(self, name):
        self.repo.write(f"../log.{name}", "")

    def check(self, *guards, own=()):
        self.heard = []
        return run_checks(own, guards, own_runner(Project(self.repo.root)), on_result=self.heard.append)

    def ran(self):
        return sorted(self.log.read_text().split())


@pytest.fixture
def shop(repo, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return Shop(repo)


@pytest.mark.parametrize("suite", [["pytest -q"], ["pytest tests/"], []])
def test_each_test_runs_once_and_each_guard_has_its_own_result(shop, suite):
    guards = [A, "pytest tests/test_b.py::TestIt::test_1", B, C, *suite]
    outcome = shop.check(*guards)
    assert shop.ran() == EVERY_TEST
    assert [result.command for result in outcome.passed] == guards
    assert [result.tests for result in outcome.passed[:3]] == [Tally(2, 0, 1), Tally(1, 0, 0), Tally(2, 0, 1)]
    assert sorted(shop.heard) == sorted(outcome.passed)


@pytest.mark.parametrize("suite", [["python -m unittest discover"], []])
def test_unittest_guards_share_a_run(shop, suite):
    targets = ["tests/test_a.py", "tests.test_a.TestIt.test_2", "tests.test_b.TestIt", "-v tests.test_c"]
    outcome = shop.check(*(f"python -m unittest {target}" for target in targets), *suite)
    assert shop.ran() == EVERY_TEST
    assert [result.tests.passed for result in outcome.passed[:4]] == [2, 1, 2, 2]


def test_a_tasks_own_whole_suite_check_stands_for_the_guards(shop):
    prefix = "PYTHONPATH=. "
    assert not shop.check(prefix + A, prefix + B, own=[prefix + "pytest"]).failure
    assert shop.ran() == EVERY_TEST


def test_a_failing_own_check_gets_no_second_run(shop):
    shop.break_test("c1")
    assert shop.check(A, own=["pytest"]).failure.command == "pytest"
    assert shop.ran() == EVERY_TEST


@pytest.mark.parametrize("suite", [["pytest"], ["pytest tests"], []])
def test_a_failure_names_the_first_guard_that_fails_and_not_the_suite(shop, suite):
    shop.break_test("b2")
    shop.break_test("c1")
    outcome = shop.check(*suite, A, B, C)
    assert (outcome.failure.command, outcome.failure.tests, outcome.flaky) == (B, Tally(1, 1, 1), [])


def test_a_failure_that_no_guard_holds_names_the_suite(shop):
    shop.break_test("c1")
    assert shop.check("pytest", A).failure.command == "pytest"


@pytest.mark.parametrize(
    ("suite", "files"),
    [
        ("pytest -k 'not test_2'", {}),
        ("pytest --deselect tests/test_b.py::TestIt::test_2", {}),
        ("pytest", {"conftest.py": "collect_ignore = ['tests/test_b.py']"}),
        ("pytest", {"pytest.ini": "[pytest]\ntestpaths = tests/test_a.py"}),
        ("pytest", {"conftest.py": "def pytest_collection_modifyitems(items):\n if len(items) > 6: del items[4]"}),
    ],
)
def test_a_suite_does_not_stand_for_tests_that_it_left_out(shop, suite, files):
    for name, text in files.items():
        shop.repo.write(name, text)
    shop.break_test("b2")
    guard = "pytest tests" if "pytest.ini" in files else B
    assert shop.check(suite, guard).failure.command == guard


def test_a_target_that_is_gone_fails_its_guard(shop):
    gone = "pytest tests/test_a.py::TestIt::test_9"
    assert shop.check("pytest", A, gone).failure.command == gone


def test_guards_that_clash_only_when_run_together_pass(shop):
    shop.repo.write("one/test_same.py", "def test(): pass")
    shop.repo.write("two/test_same.py", "def test(): pass")
    outcome = shop.check("pytest one", "pytest two")
    assert (len(outcome.passed), outcome.flaky) == (2, [])


def test_a_suite_that_the_reporter_breaks_runs_again_without_it(shop):
    shop.repo.write("conftest.py", "import sys\nassert 'padwork_pytest' not in sys.modules")
    outcome = shop.check("pytest", A)
    assert (len(outcome.passed), outcome.flaky) == (2, [])


def test_tests_see_nothing_of_the_reporter_in_their_environment(shop):
    names = {"PYTEST_PLUGINS", "PYTHONPATH", "PADWORK_REPORT"}
    shop.repo.write("tests/test_c.py", f"import os\ndef test(): assert not {names} & set(os.environ)")
    assert not shop.check("pytest", A).failure
    assert shop.ran() == EVERY_TEST[:4]


def test_a_covered_guard_takes_only_the_time_of_its_own_tests(shop):
    shop.repo.write("tests/test_c.py", "import time\ndef test(): time.sleep(0.2)")
    quick, slow, suite = shop.check(A, C, "pytest").passed
    assert quick.seconds + slow.seconds < suite.seconds and slow.seconds >= 0.2


@pytest.mark.parametrize("runner", ["vitest run --globals", "jest"])
def test_javascript_guards_share_a_run_also_behind_npm_test(shop, runner, monkeypatch):
    need("npm")
    monkeypatch.setenv("PATH", f"{need('js/node_modules/.bin')}{os.pathsep}{os.environ['PATH']}")
    shop.repo.write("web/package.json", json.dumps({"scripts": {"test": runner}}))
    for name in "ab":
        shop.repo.write(f"web/src/{name}.test.js", JAVASCRIPT.format(log=str(shop.log), name=name))
    first = f"cd web && {runner} src/a.test.js"
    second = "cd web && npm test -- ./src/b.test.js"
    outcome = shop.check(first, second, "cd web && npm test")
    assert shop.ran() == ["a1", "b1"]
    assert [result.tests for result in outcome.passed] == [Tally(1, 0, 1), Tally(1, 0, 1), Tally(2, 0, 2)]
    gone = f"cd web && {runner} src/gone.test.js"  # both runners pass when one of several targets is missing
    assert shop.check(second, first, gone).failure.command == gone
    assert shop.ran() == ["a1", "a1", "b1", "b1"]


@pytest.mark.parametrize(
    "command",
    [
        "pytest -k one tests",
        "pytest --lf",
        "pytest tests | tail",
        "pytest tests || true",
        "pytest tests/test_*.py",
        "pytest $FILE",
        "pytest 'tests",
        "pytest ../other",
        "! pytest",
        "PYTEST_ADDOPTS=--lf pytest",
        "python -m unittest tests",
        "python -m unittest discover -s tests",
        "vitest related a.js",
        "jest -t one",
        "npm test",
        "make test",
    ],
)
def test_what_is_not_understood_in_full_runs_alone(shop, command):
    assert not recognise_all([command], shop.repo.root)


@pytest.mark.parametrize(
    "other", ["python -m pytest", "pytest -m 'not slow'", "pytest -W error", "TZ=UTC pytest", "pytest api", "npm test"]
)
def test_commands_that_run_tests_differently_share_nothing(repo, other):
    repo.write("api/pytest.ini", "")
    repo.write("package.json", json.dumps({"scripts": {"pretest": "make", "test": "pytest"}}))
    calls = recognise_all([other, "pytest"], repo.root)
    assert calls[other].setting != calls["pytest"].setting


@pytest.mark.parametrize(("reporters", "is_shared"), [("['dot', 'junit']", True), ("['dot', new Strict()]", False)])
def test_a_projects_own_vitest_reporter_is_never_switched_off(repo, reporters, is_shared):
    repo.write("vitest.config.js", f"export default {{ test: {{ reporters: {reporters} }} }}")
    assert bool(recognise_all(["vitest run"], repo.root)) is is_shared


def test_guards_run_side_by_side_by_a_setting(shop):
    shop.repo.write(".padwork/config.toml", "side_by_side = 3\ncheck_timeout = 30\n")
    meet = "touch ../{}; until test -f ../{}; do sleep 0.02; done"
    outcome = shop.check(meet.format("x", "y"), meet.format("y", "x"), A, B)
    assert (len(outcome.passed), outcome.flaky, shop.ran()) == (4, [], EVERY_TEST[:4])
    assert shop.check("true", "sleep 0.1; false", "exit 2").failure.command == "sleep 0.1; false"


def test_guards_that_disturb_each_other_side_by_side_neither_fail_nor_count_as_flaky(shop):
    shop.repo.write(".padwork/config.toml", "side_by_side = 2\n")
    outcome = shop.check(*(f"mkdir ../lock && sleep 0.2 && rmdir ../lock # {number}" for number in range(2)))
    assert (len(outcome.passed), outcome.flaky) == (2, [])
