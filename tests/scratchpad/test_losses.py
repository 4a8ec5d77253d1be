"""What the tool does when someone else changes the file."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from padwork.scratchpad.outline import TEMPLATE
from padwork.scratchpad.store import Store
from padwork.workspace.project import Project
from tests.protocol.story import done, started, submitted
from tests.team.clones import add, edit, finish, plan_of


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


def test_an_empty_file_becomes_a_plan(repo):
    repo.write("scratchpad.md", "")
    repo.pad("lesson", "The first.")
    assert repo.json("status")["lessons"] == ["The first."]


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
    assert quiet()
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


@pytest.mark.parametrize(
    "commands",
    [
        ["reset -q --hard"],
        ["checkout -- ."],
        ["add -A", "reset -q --hard"],
        ["reset -q --hard", "clean -qfd"],
        ["reset -q --hard HEAD^"],
        ["checkout -qf -b other HEAD^"],
        ["stash", "stash drop"],
    ],
    ids=" and ".join,
)
def test_backing_out_with_git_loses_no_uncommitted_plan(repo, commands):
    repo.pad("set", "goal", "The first goal.")
    done(repo, "a")
    repo.pad("add", "Later", "--check", "test -f later")
    repo.commit()
    repo.write("scratchpad.md", repo.read() + "\n")
    repo.commit()
    repo.pad("set", "goal", "The second goal.")
    words = repo.json("request", "Make b, please.")["path"]
    repo.pad("assume", "b is a file.")
    repo.pad("amend", "T2", "--check", "test -e later", "--reason", "it may be a folder")
    done(repo, "b")
    repo.pad("lesson", "Keep me.")
    started(repo, "--check", "false")
    repo.pad("submit", code=1)
    before = repo.read()
    for command in commands:
        repo.git(*command.split())
    assert "`pad restore`" in repo.pad("status").stderr
    assert repo.json("show", "guards") == {"test -f a": "T1", "test -f b": "T3"}
    repo.pad("restore")
    assert sorted(filter(None, repo.read().splitlines())) == sorted(filter(None, before.splitlines()))
    assert repo.read(words) == "Make b, please."
    assert repo.json("status")["problems"] == []


def test_only_what_no_commit_has_is_lost_with_a_reset(worked):
    worked.commit()
    worked.pad("lesson", "Not committed.")
    worked.git("reset", "-q", "--hard", "HEAD^")
    assert "lost 1 lesson." in worked.pad("status").stderr
    worked.pad("restore")
    assert worked.json("status")["lessons"] == ["Not committed."] and worked.states() == {}


@pytest.mark.parametrize("command", ["reset -q --hard", "checkout -- ."])
def test_tasks_that_were_archived_since_the_last_commit_are_restored_to_the_board(worked, command):
    worked.pad("archive")
    worked.pad("add", "Make b", "--check", "test -f b")
    worked.commit()
    edit(worked, lambda plan: finish(plan, "T2"))
    worked.pad("archive")
    edit(worked, lambda plan: finish(plan, add(plan, "c")))
    worked.pad("archive")
    worked.git(*command.split())
    assert "task T3" in worked.pad("restore").stderr
    assert worked.states() == {"T2": "done", "T3": "done"} and "T3 handoff: wrote Make c" in worked.read()
    assert sorted(plan_of(worked).guards()) == [("test -f a", "T1"), ("test -f b", "T2"), ("test -f c", "T3")]


def test_changing_to_a_branch_that_has_archived_less_is_no_loss(worked):
    worked.pad("archive")
    worked.git("checkout", "-qb", "feature")
    worked.commit()
    worked.git("checkout", "-q", "main")
    assert worked.pad("status").stderr == ""


def test_a_restored_task_gives_way_to_one_that_has_taken_its_id(worked):
    worked.git("reset", "-q", "--hard")
    worked.pad("status")
    worked.edit("## Project Status Board", "### T1 A teammate's\n\n## Project Status Board")
    worked.pad("restore")
    tasks = {task["title"]: (task["id"], task["state"]) for task in worked.json("status")["tasks"]}
    assert tasks == {"A teammate's": ("T1", "todo"), "Make a": ("T2", "done")}


def test_a_flag_removed_by_hand_is_a_loss(repo):
    submitted(repo, "a", check="true")
    before = repo.read()
    repo.edit(" · flagged", "")
    assert "the state of T1" in repo.pad("status").stderr
    repo.pad("restore")
    assert repo.read() == before


def test_git_never_runs_under_the_journals_lock(worked, monkeypatch):
    project = Project(worked.root)
    run = subprocess.run
    calls = []

    def run_and_try_the_lock(*args, **options):
        with closing(sqlite3.connect(project.state / "journal.db", timeout=0)) as journal:
            journal.execute("BEGIN IMMEDIATE")  # it raises if the lock is held
        calls.append(args)
        return run(*args, **options)

    worked.git("stash")
    monkeypatch.setattr(subprocess, "run", run_and_try_the_lock)
    Store(project).edit(lambda plan: plan.learn("After the stash."))
    assert calls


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
    assert worked.json("status")["tasks"][0]["checks"] == ["test -e a"]
    assert "test -f a" not in worked.json("show", "guards")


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
