"""A failure that chance or another folder's check caused is no proof."""

import pytest

from padwork.checkout.crowd import Crowd
from padwork.checkout.failures import only_looks
from tests.checkout.examined import UNITTEST, case, examined


@pytest.mark.parametrize(
    ("command", "is_certain"),
    [
        ("test -f a.txt && grep -q 'a b' src/a.py", True),
        ("pytest -q", False),
        ("sh test.sh", False),
        ("test ! -e /tmp/lock", False),
        ('test -n "$(sh serve.sh)"', False),
    ],
)
def test_only_a_check_that_just_reads_its_files_fails_for_certain(command, is_certain):
    assert only_looks(command) == is_certain


@pytest.mark.parametrize(("has_company", "always_confirm", "calls"), [(0, 0, 1), (1, 0, 2), (0, 1, 2), (1, 1, 2)])
def test_a_failure_gets_one_more_run_after_company_or_on_request(has_company, always_confirm, calls):
    crowd = Crowd()
    failures = []

    def check():
        if has_company and not failures:
            crowd.run(lambda: False, bool)
        failures.append(True)
        return True

    crowd.run(check, bool, always_confirm=always_confirm)
    assert len(failures) == calls


@pytest.mark.parametrize(("failing_runs", "kind"), [((2,), "none"), ((2, 3, 4), "unknown")])
def test_a_flaky_test_is_no_proof(repo, failing_runs, kind):
    runs = repo.root.parent / "runs"
    flaky = f"""def test_luck(self):
    with open({str(runs)!r}, "a") as runs:
        runs.write("x")
        self.assertNotIn(runs.tell(), {failing_runs})"""
    assert examined(repo, {"app.py": "", "test_app.py": case(flaky)}, {"app.py": "A = 1"}, UNITTEST).proof.kind == kind


def test_a_port_that_something_else_holds_is_no_proof(repo):
    check = "test -f a || { echo 'OSError: [Errno 98] Address already in use'; exit 1; }"
    assert examined(repo, {"b": ""}, {"a": ""}, check).proof.kind == "unknown"
