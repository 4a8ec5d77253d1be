"""Counting tests from the runner's own summary."""

import pytest

from padwork.checkout.own_runner import own_runner
from padwork.checkout.results import Tally
from padwork.checkout.tallies import read_tally
from padwork.workspace.project import Project
from tests.rig import need

PYTHON = """import unittest
class Prices(unittest.TestCase):
    def test_a(self): pass
    def test_b(self): pass
    def test_c(self): self.fail()
    @unittest.skip("later")
    def test_d(self): pass
"""
JAVASCRIPT = "it('a', () => {}); it('b', () => {}); it('c', () => { throw Error() }); it.skip('d', () => {})\n"


@pytest.fixture
def tally(repo):
    repo.write("test_prices.py", PYTHON)
    repo.write("package.json", "{}")
    repo.write("prices.test.js", JAVASCRIPT)
    repo.write("plain.js", "const { it } = require('node:test')\n" + JAVASCRIPT)
    return lambda command: own_runner(Project(repo.root)).run(command).tests


@pytest.mark.parametrize("command", ["pytest", "pytest -qq", "python -m unittest", "pytest -q; seq 100000"])
def test_python_runners(tally, command):
    assert tally(command) == Tally(2, 1, 1)


@pytest.mark.parametrize("command", ["vitest run --globals", "jest", "mocha prices.test.js"])
def test_javascript_runners(tally, command):
    folder = need("js/node_modules/.bin")
    assert tally(f"'{folder}'/{command}") == Tally(2, 1, 1)


def test_several_summaries_add_up(tally):
    need("node")
    assert tally("node --test plain.js; node --test --test-reporter=spec plain.js") == Tally(4, 2, 2)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("no tests ran in 0.01s", (0, 0, 0)),
        ("=== 2 deselected in 0.01s ===", (0, 0, 0)),
        ("== 5 passed, 1 xfailed, 2 warnings, 3 subtests passed in 75.10s (0:01:15) ==\r\n", (5, 0, 1)),
        ("Ran 0 tests in 0.000s\n\nNO TESTS RAN", (0, 0, 0)),
        ("Ran 3 tests in 0.000s\n\nOK (skipped=1, expected failures=1)", (1, 0, 2)),
        ("No tests found, exiting with code 0", (0, 0, 0)),
        ("No test files found, exiting with code 0", (0, 0, 0)),
        ("web:test:       Tests  3 passed (3)\napi test: Tests:       1 passed, 1 total", (4, 0, 0)),
        ("test result: ok. 2 passed; 0 failed; 1 ignored; 0 measured; 4 filtered out; finished in 0.00s", (2, 0, 1)),
        ("ok  \tshop\t0.002s [no tests to run]\n?   \tshop/cmd\t[no test files]", (0, 0, 0)),
        ("ok  \tshop\t(cached)\n--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tshop/tax\t0.003s", (1, 1, 0)),
        ("=== RUN   TestA\n--- SKIP: TestA (0.00s)\nPASS\nok  \tshop\t0.002s", (0, 0, 1)),
        ("12 files checked in 0.30s\nok\n3 passed", None),
    ],
)
def test_summaries(output, expected):
    assert read_tally(output) == expected
