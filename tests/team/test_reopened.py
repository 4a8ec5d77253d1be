"""One side of a merge archived a task and the other reopened it, so the archive holds an earlier copy."""

import re

import pytest

from tests.protocol.story import done
from tests.team.clones import use_driver


@pytest.fixture(params=[("main", "other"), ("other", "main")], ids=["reopened there", "reopened here"])
def merged(repo, request):
    """T2 replaced T1, and is undone. The archive still calls it done."""
    use_driver(repo)
    done(repo, "a")
    repo.pad("archive")
    repo.pad("add", "Make b", "--check", "test -f b", "--replaces", "T1")
    repo.pad("start")
    repo.write("b", "")
    repo.pad("submit")
    repo.pad("accept", "T2", "--note", "It is meant to.")
    repo.commit()
    repo.git("checkout", "-qb", "other")
    repo.pad("undo", "T2")
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.pad("archive")
    repo.commit()
    ours, theirs = request.param
    repo.git("checkout", "-q", ours)
    repo.pad("status")
    repo.git("merge", "--no-edit", theirs)
    assert "lost" not in repo.pad("status").output
    return repo


def test_the_task_is_open_for_every_purpose_until_it_is_archived_again(merged):
    assert merged.json("show", "T2")["state"] == "todo"
    assert merged.json("show", "guards") == {"test -f a": "T1"}
    assert "- [ ] T2" in merged.pad("summary").stdout
    assert merged.json("add", "Later", "--needs", "T2")["id"] == "T3"
    assert merged.refusal("start", "T3") == "not_ready"
    merged.pad("drop", "T3", "--reason", "Not needed.")
    merged.pad("drop", "T2", "--reason", "Not needed.")
    merged.pad("archive")
    assert merged.json("show", "T2")["state"] == "dropped"
    assert merged.read(".padwork/archive.md").count("### T2") == 1
    assert "3 tasks in the archive" in merged.read()


def test_deleting_the_task_by_hand_is_a_loss_and_does_not_make_it_done(merged):
    merged.write("scratchpad.md", re.sub(r"### T2.*\n(- .*\n)*|- \[ \] T2.*\n", "", merged.read()))
    assert "lost task T2" in merged.pad("status").output
    merged.pad("restore")
    assert merged.states() == {"T2": "todo"}


def test_the_earlier_copy_does_not_excuse_deleting_the_guard_that_it_replaced(merged):
    merged.git("branch", "base")
    merged.write("scratchpad.md", re.sub(r"- `test -f a`.*\n", "", merged.read()))
    merged.commit()
    assert merged.json("check", "--base", "base", code=1)["tampering"]
