"""A failure that another folder's check caused is no proof."""

import pytest

from padwork.checkout.crowd import Crowd
from padwork.checkout.failures import is_own_fault
from padwork.checkout.results import Result
from tests.checkout.examined import examined


@pytest.mark.parametrize(
    ("command", "seconds", "output", "is_believed"),
    [
        ("test -f a.txt && grep -q 'a b' src/a.py", 0, "", True),
        ("pytest -q", 1, "E   assert 1 == 2", True),
        ("pytest -q", 1, "ImportError: cannot import name 'total'", True),
        ("pytest -q", 9, "E   assert 1 == 2", False),
        ("pytest -q", 1, "GET http://localhost:8000\nE   assert 404 == 200", False),
        ("pytest -q", 1, "sqlite3.OperationalError: database is locked", False),
        ("sh test.sh", 0, "", False),
        ("test ! -e /tmp/lock", 0, "", False),
        ('test -n "$(sh serve.sh)"', 0, "", False),
    ],
)
def test_only_an_explained_failure_is_believed(command, seconds, output, is_believed):
    assert is_own_fault(Result(command, 1, seconds, output), usual_seconds=1) == is_believed


def runs_in_company(crowd, failures, *, is_explained):
    """Return how often a check is called that has company, and that fails as `failures` says."""
    calls = []

    def check():
        if not calls:
            crowd.run(lambda: False, bool)
        calls.append(failures[len(calls)])
        return calls[-1]

    crowd.run(check, bool, lambda result: is_explained)
    return len(calls)


def test_an_explained_failure_costs_no_second_run_until_checks_have_clashed():
    crowd = Crowd()
    assert runs_in_company(crowd, [True, True], is_explained=False) == 2
    assert runs_in_company(crowd, [True, True], is_explained=True) == 1
    assert runs_in_company(crowd, [True, False], is_explained=False) == 2
    assert runs_in_company(crowd, [True, True], is_explained=True) == 2


def test_a_port_that_something_else_holds_is_no_proof(repo):
    check = "test -f a || { echo 'OSError: [Errno 98] Address already in use'; exit 1; }"
    assert examined(repo, {"b": ""}, {"a": ""}, check).proof.kind == "unknown"
