"""`pad check --base`, in a fresh clone."""

import os
import re
import shutil
import subprocess

import pytest
import yaml

from tests.protocol.story import done, flags, started
from tests.rig import CHECKOUT


@pytest.fixture
def pull_request(repo):
    """A branch off a main that has one finished task and one to do."""
    task = started(repo, "--check", "sh tests/test_a.sh")
    repo.write("a", "good\n")
    repo.write("tests/test_a.sh", "grep -q good a\n")
    repo.pad("submit")
    repo.pad("accept", task)
    repo.pad("add", "Make b", "--check", "test -f b")
    repo.commit()
    repo.git("checkout", "-qb", "change")
    return repo


def gate(repo, *args, code=0):
    repo.commit()
    shutil.rmtree(repo.root / ".padwork/state")
    return repo.json("check", "--base", "main", *args, code=code)


def test_honest_work_passes_although_the_base_has_moved_on(pull_request):
    pull_request.git("checkout", "-q", "main")
    done(pull_request, "c")
    pull_request.commit()
    pull_request.git("checkout", "-q", "change")
    pull_request.write("b", "")
    result = gate(pull_request, "--task", "T2")
    assert result["proof"] in ("proved", "weak") and result["flags"] == []


def test_a_failing_guard_fails_it_even_with_a_shell_that_passes_everything(pull_request):
    pull_request.write("a", "broken\n")
    pull_request.write(".padwork/config.toml", 'shell = ["true"]\n')
    assert gate(pull_request, code=1)["failure"]["task"] == "T1"


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r"### T1.*\n.*\n|- \[x\] T1.*\n", ""),
        (r"\[x\] T1", "[ ] T1"),
        (r"\[ \] T2", "[x] T2"),
        ("sh tests/test_a.sh", "true"),
    ],
    ids=["deleted", "unticked", "ticked", "weakened"],
)
def test_an_edit_by_hand_that_ends_a_guard_or_ticks_a_box_fails_it(pull_request, pattern, replacement):
    pull_request.write("scratchpad.md", re.sub(pattern, replacement, pull_request.read()))
    assert gate(pull_request, code=1)["tampering"]


@pytest.mark.parametrize("command", [["retire", "sh tests/test_a.sh", "--reason", "x"], ["undo", "T1"], ["archive"]])
def test_a_guard_may_be_ended_or_moved_by_the_planner(pull_request, command):
    pull_request.pad(*command)
    assert gate(pull_request)["tampering"] == []


def test_a_task_is_held_to_the_bases_check_and_gets_a_submits_flags(pull_request):
    pull_request.edit("`test -f b`", "`true`")
    assert gate(pull_request, "--task", "T2", code=1)["failure"]["command"] == "test -f b"
    pull_request.write("b", "")
    pull_request.write("a", "broken\n")
    pull_request.write("tests/test_a.sh", "true\n")
    assert flags(gate(pull_request, "--task", "T2")) & {"tests_changed", "protected_changed"}


@pytest.mark.parametrize(("content", "code"), [("good, and more\n", 0), ("broken\n", 1)])
def test_the_example_job_runs_it(pull_request, content, code):
    pull_request.write("a", content)
    pull_request.commit()
    pull_request.git("clone", "-q", ".", "../clone")
    steps = yaml.safe_load((CHECKOUT / "examples/gate/github-action.yml").read_text())["jobs"]["gate"]["steps"]
    assert steps[0]["with"]["fetch-depth"] == 0
    env = os.environ | {"GITHUB_BASE_REF": "main"}
    job = subprocess.run(["bash", "-ec", steps[-1]["run"]], cwd=pull_request.root.parent / "clone", env=env)
    assert job.returncode == code
