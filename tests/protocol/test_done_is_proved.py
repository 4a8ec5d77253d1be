"""Promise 10: a check that would pass without the work, or that ran no test, vouches for nothing."""

import pytest

from tests.protocol.story import started

HOLDS_THE_WORK = "def test_new():\n    assert app.VALUE == 2\n"


@pytest.mark.parametrize(
    ("test", "proof", "flags"),
    [
        (HOLDS_THE_WORK, "proved", set()),
        ("def test_new():\n    assert app.VALUE\n", "none", {"no_proof"}),
        (f"@pytest.mark.skip\n{HOLDS_THE_WORK}", "none", {"no_proof", "no_test_passed"}),
    ],
)
def test_done_is_proved(repo, test, proof, flags):
    old_tests = "import app, pytest\ndef test_old():\n    assert app\n"
    repo.write("app.py", "VALUE = 1\n")
    repo.write("test_app.py", old_tests)
    task = started(repo, "--check", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q test_app.py::test_new")
    repo.write("app.py", "VALUE = 2\n")
    repo.write("test_app.py", old_tests + test)
    reply = repo.json("submit")
    assert reply["proof"] == proof
    assert {flag["kind"] for flag in reply["flags"]} == flags
    if flags:
        assert repo.refusal("accept", task) == "needs_note"
        repo.pad("accept", task, "--note", "I tried it by hand.")
    else:
        repo.pad("accept", task)
    assert repo.states() == {task: "done"}
