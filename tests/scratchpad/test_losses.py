"""What the tool does when someone else changes the file."""

import os
import shutil

import pytest

from padwork.scratchpad.outline import TEMPLATE
from tests.protocol.story import done, started, submitted


@pytest.fixture
def worked(repo):
    done(repo, "a")
    repo.pad("lesson", "Keep me.")
    return repo


def test_rewriting_the_scratchpad_without_its_lessons_is_told_once_and_restored(worked):
    worked.edit("- Keep me.\n", "- A new one.\n")
    assert "lost 1 lesson" in worked.pad("status").stderr
    assert worked.pad("lesson", "Later.").stderr == ""
    worked.pad("restore")
    assert worked.json("status")["lessons"] == ["A new one.", "Later.", "Keep me."]
    assert "Nothing is missing" in worked.pad("restore").stdout


@pytest.mark.parametrize("rewrite", [TEMPLATE, "", "# My plan\n- [ ] start again\n", None])
def test_a_whole_rewrite_or_deletion_is_restored(worked, rewrite):
    before = worked.json("status")
    if rewrite is None:
        (worked.root / "scratchpad.md").unlink()
    else:
        worked.write("scratchpad.md", rewrite)
    assert "`pad restore`" in worked.spawn("status").communicate()[0]
    worked.pad("restore")
    assert worked.json("status") == before
    assert "T1 handoff: wrote a" in worked.read()


def test_a_state_moved_backwards_is_told_even_by_a_command_that_is_refused(worked):
    worked.edit("[x] T1", "[ ] T1")
    assert "the state of T1" in worked.pad("drop", "T9", "--reason", "x", code=1).stderr
    assert worked.pad("status").stderr == ""
    worked.pad("restore")
    assert worked.states() == {"T1": "done"}


def test_restore_leaves_a_guard_that_was_retired_since(worked):
    worked.edit("- Keep me.\n", "")
    worked.pad("retire", "test -f a", "--reason", "obsolete")
    worked.pad("restore")
    assert worked.json("show", "guards") == {} and "Keep me." in worked.read()


def test_what_a_checkout_pull_or_stash_changed_is_no_loss(worked):
    def quiet():
        result = worked.pad("status")
        return result.stderr == "" and "Problem" not in result.stdout

    worked.git("stash", "-u")
    assert quiet() and worked.states() == {}
    worked.git("stash", "pop")
    kept = worked.read()
    assert quiet()
    worked.git("checkout", "--", "scratchpad.md")
    assert quiet() and worked.states() == {}
    worked.write("scratchpad.md", kept)
    worked.git("checkout", "-qb", "feature")
    worked.commit()
    assert quiet() and worked.states() == {"T1": "done"}
    worked.git("checkout", "-qb", "theirs")
    worked.edit("- Keep me.\n", "")
    worked.commit()
    worked.git("checkout", "-q", "feature")
    worked.git("pull", "-q", ".", "theirs")
    assert quiet() and "Keep me" not in worked.read()
    worked.git("checkout", "-q", "main")
    worked.write("scratchpad.md", worked.read() + "- Typed after the checkout.\n")
    assert quiet() and worked.states() == {}
    worked.pad(
        "restore", max(row["version"] for row in worked.json("restore", "--list") if row["tasks"] * row["lessons"])
    )
    assert worked.states() == {"T1": "done"} and "Keep me." in worked.read()


def test_popping_a_stash_is_no_loss(repo):
    submitted(repo, "a")
    repo.commit()
    repo.pad("reject", "T1", "--reason", "not yet")
    repo.git("stash")
    assert repo.states() == {"T1": "review"}
    repo.git("stash", "pop")
    assert repo.json("status")["problems"] == []


def test_a_stash_does_not_excuse_an_editor_that_saves_its_old_text(worked):
    old = worked.read()
    worked.git("stash")
    worked.pad("lesson", "Written since.")
    worked.write("scratchpad.md", old)
    assert "lost 1 lesson" in worked.pad("status").stderr


def test_restore_does_not_undo_work_accepted_since(repo):
    started(repo, "--check", "test -f a")
    repo.pad("submit", code=1)
    repo.edit(" · 1 failed", "")
    repo.write("a", "")
    repo.pad("submit")
    repo.pad("accept", "T1")
    repo.pad("restore")
    assert repo.states() == {"T1": "done"} and "1 failed" in repo.read()


def test_restore_leaves_a_check_that_was_confirmed_since(worked):
    worked.edit("test -f a", "test -e a")
    worked.pad("amend", "T1", "--reason", "it may be a folder")
    worked.pad("restore")
    assert worked.json("show", "guards") == {"test -e a": "T1"}


def test_a_removed_guard_outlasts_a_review_with_the_same_check(repo):
    repo.pad("guard", "test -f a")
    submitted(repo, "a")
    repo.edit("\n- `test -f a`", "")
    assert "lost 1 guard" in repo.pad("reject", "T1", "--reason", "not so").stderr
    assert repo.json("show", "guards") == {"test -f a": ""}


def test_reading_works_where_the_state_cannot_be_written(worked, monkeypatch):
    submitted(worked, "b")
    worked.edit("- Check: `test -f a`\n", "")
    state = worked.root / ".padwork/state"
    journal = (state / "journal.db").read_bytes()
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # modes do not bind root, or Windows
    assert "test -f a" in worked.json("show", "guards")
    assert (state / "journal.db").read_bytes() == journal
    shutil.rmtree(state, ignore_errors=True)
    assert "## To review" in worked.pad("brief", "planner").stdout


def test_a_new_branch_does_not_excuse_a_loss(worked):
    worked.git("checkout", "-qb", "other")
    worked.edit("- Keep me.\n", "")
    assert "lost 1 lesson" in worked.pad("status").stderr


@pytest.mark.skipif(os.name == "nt", reason="needs symlinks and POSIX modes")
def test_a_write_keeps_the_files_link_and_mode(repo):
    real = repo.write("docs/plan.md", TEMPLATE)
    real.chmod(0o640)
    (repo.root / "scratchpad.md").unlink()
    (repo.root / "scratchpad.md").symlink_to(real)
    repo.pad("lesson", "Through the link.")
    assert "Through the link." in real.read_text() and real.stat().st_mode & 0o777 == 0o640
