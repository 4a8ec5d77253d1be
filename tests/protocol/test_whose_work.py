"""What changes around a task is no part of its work, so it is never proved, undone or committed with it."""

import subprocess

import pytest

from tests.protocol.story import done, flags, started, submitted

LINES = "".join(f"{number}\n" for number in range(30))


def committed_files(repo):
    return set(repo.git("show", "--name-only", "--format=").split()) - {"scratchpad.md"}


def has(repo, name):
    return (repo.root / name).exists()


@pytest.fixture
def mate(repo):
    """The branch `mate` has one commit more than this one, which adds `mate.txt`."""
    repo.commit()
    repo.git("checkout", "-qb", "mate")
    repo.write("mate.txt", "theirs\n")
    repo.commit()
    repo.git("checkout", "-q", "-")
    return repo


def test_ignored_configuration_is_not_committed(repo):
    repo.write(".gitignore", ".npmrc\n")
    repo.commit()
    task_id = started(repo, "--check", "test -f f")
    repo.write("f", "work\n")
    repo.write(".npmrc", "_authToken=dummy\n")
    repo.pad("submit")
    repo.pad("accept", task_id, "--commit", "--note", "seen")
    assert committed_files(repo) == {"f"}


@pytest.mark.parametrize("ending", ["undo", "commit"])
def test_files_that_git_stops_ignoring_are_flagged_and_left_alone(repo, ending):
    repo.write(".gitignore", ".env\ndata/\n")
    repo.commit()
    repo.write(".env", "PLACE=here\n")
    repo.write("data/db", "mine\n")
    task_id = started(repo, "--check", "test -f f")
    repo.write("f", "work\n")
    repo.write(".gitignore", "build/\n")
    assert flags(repo.json("submit")) == {"configuration_changed"}
    if ending == "undo":
        repo.pad("undo", task_id)
        assert (has(repo, ".env"), has(repo, "data/db"), has(repo, "f")) == (True, True, False)
    else:
        repo.pad("accept", task_id, "--commit", "--note", "seen")
        assert committed_files(repo) == {"f", ".gitignore"}


@pytest.mark.parametrize("has_a_commit", [True, False])
def test_a_file_that_git_begins_to_ignore_was_not_deleted(repo, has_a_commit):
    if has_a_commit:
        repo.commit()
    else:
        repo.git("checkout", "-q", "--orphan", "fresh")
    repo.write("out.log", "mine\n")
    task_id = started(repo, "--check", "test -f f")
    repo.write("f", "work\n")
    repo.write(".gitignore", "out.log\n")
    assert not flags(repo.json("submit"))
    repo.pad("undo", task_id)
    assert has(repo, "out.log")


@pytest.mark.parametrize("commits_first", [False, True])
@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_a_pull_is_not_undone_with_the_task(mate, how, commits_first):
    task_id = started(mate, "--check", "test -f f")
    mate.write("f", "work\n")
    if commits_first:
        mate.commit()
    mate.git("pull", "-q", "--no-edit", "--autostash", how, ".", "mate")
    assert mate.json("submit")["proof"] == "proved"
    assert mate.json("undo", task_id)["files"] == ["f"]


def test_a_change_of_branch_proves_nothing(mate):
    started(mate, "--check", "test -f mate.txt")
    mate.git("checkout", "-q", "mate")
    assert mate.json("submit")["proof"] == "none"


def test_a_reset_onto_a_teammates_commit_proves_nothing(mate):
    started(mate, "--check", "test -f mate.txt")
    mate.git("reset", "-q", "--keep", "mate")
    assert mate.json("submit")["proof"] == "none"


@pytest.mark.parametrize(
    "steps",
    [
        ["merge mate", "pad start", "reset --keep ORIG_HEAD", "add f", "commit -m work"],
        ["add f", "commit -m work", "reset --soft HEAD~1", "merge mate"],
        ["add f", "commit -m work", "reset --soft HEAD~2", "commit -m squashed"],
        ["checkout -b try", "add f", "commit -m work", "checkout -", "pad start", "merge try"],
        ["checkout -b try", "add f", "commit -m work", "checkout -", "merge mate", "pad start", "cherry-pick try"],
        ["merge --no-ff --no-commit mate", "add f", "commit -m both"],
        ["add f", "commit -m work", "rebase --autostash mate", "pad start", "commit --amend -m reworded"],
    ],
    ids=" / ".join,
)
def test_the_work_is_the_tasks_own_file_wherever_git_has_taken_it(mate, steps):
    task_id = started(mate, "--check", "test -f f")
    mate.write("f", "work\n")
    for step in steps:
        if step == "pad start":
            mate.pad("start")
        else:
            mate.git(*step.split())
    assert mate.json("submit")["proof"] == "proved"
    assert mate.json("undo", task_id)["files"] == ["f"]


def test_edits_that_go_into_the_commit_of_a_conflicted_merge_stay_the_tasks(mate):
    mate.write("mate.txt", "mine\n")
    mate.commit()
    task_id = started(mate, "--check", "test -f f")
    mate.write("f", "work\n")
    assert subprocess.run(["git", "merge", "mate"], cwd=mate.root, capture_output=True).returncode == 1
    mate.write("mate.txt", "both\n")
    mate.commit()
    assert mate.json("submit")["proof"] == "proved"
    assert mate.json("undo", task_id)["files"] == ["f"]


@pytest.mark.parametrize("ending", [("drop", "T1", "--reason", "unwanted"), ("release",), ("ask", "Which?")])
def test_an_attempt_ends_even_after_a_pull(mate, ending):
    started(mate, "--check", "test -f f")
    mate.write("f", "work\n")
    mate.git("pull", "-q", ".", "mate")
    mate.pad(*ending)
    mate.write("mine", "written afterwards\n")
    assert mate.json("undo", "T1")["files"] == ["f"]


def test_a_fix_on_another_branch_is_not_reverted_by_the_task_that_it_interrupted(repo):
    repo.pad("add", "One", "--check", "test -f f")
    repo.commit()
    repo.pad("start")
    repo.write("f", "work\n")
    repo.git("stash", "-u")
    repo.git("checkout", "-qb", "hot")
    repo.pad("start", "--new", "Hot", "--check", "test -f hot")
    repo.write("hot", "fix\n")
    repo.pad("submit")
    repo.pad("accept", "T2", "--commit")
    repo.git("checkout", "-q", "-")
    repo.git("stash", "pop")
    assert not flags(repo.json("submit"))
    assert repo.json("undo", "T1")["files"] == ["f"]


def test_an_ignored_file_that_the_task_made_and_then_uncovered_is_its_work(repo):
    repo.write(".gitignore", "lib/\n")
    repo.commit()
    task_id = started(repo, "--check", "test -f lib/helper")
    repo.write("lib/helper", "work\n")
    assert "needs_ignored_file" in flags(repo.json("submit"))
    repo.write(".gitignore", "")
    assert not flags(repo.json("submit"))
    repo.pad("accept", task_id, "--commit")
    assert committed_files(repo) == {"lib/helper", ".gitignore"}


@pytest.mark.parametrize(("line", "proof"), [("", "none"), ("a remark", "none"), ("two", "proved")])
def test_a_reopened_task_is_not_proved_by_what_was_accepted_before(repo, line, proof):
    task_id = started(repo, "--check", "sh test.sh")
    repo.write("test.sh", "grep -q one f\n")
    repo.write("f", "one\n")
    repo.pad("submit")
    repo.pad("accept", task_id)
    repo.pad("amend", task_id, "--done-when", "It says two as well", "--reason", "more")
    repo.pad("start")
    repo.write("f", f"one\n{line}")
    if line == "two":
        repo.write("test.sh", "grep -q one f\ngrep -q two f\n")
    submission = repo.json("submit")
    assert (submission["proof"], "no_proof" in flags(submission)) == (proof, proof == "none")


def interleave(repo):
    repo.write("a", LINES)
    repo.commit()
    first = started(repo, "--check", "grep -q ONE a")
    repo.edit("\n5\n", "\nONE\n", "a")
    repo.pad("submit")
    started(repo, "--check", "grep -q TWO a")
    repo.edit("\n6\n", "\nTWO\n", "a")
    repo.pad("submit")
    return first


def test_a_second_submission_does_not_commit_another_tasks_work(repo):
    first = interleave(repo)
    repo.pad("submit", first)
    repo.pad("accept", first, "--commit", "--note", "seen")
    assert "ONE" in repo.git("show", "HEAD:a")
    assert "TWO" not in repo.git("show", "HEAD:a")


def test_undo_refuses_where_another_task_worked_between_two_attempts(repo):
    first = interleave(repo)
    repo.write("more", "work\n")
    repo.pad("submit", first)
    assert repo.refusal("undo", first) == "conflict"
    assert "TWO" in repo.read("a")


def test_a_fix_made_while_a_task_was_stashed_is_not_its_work(repo):
    repo.pad("init")  # for the merge driver
    repo.write("a", LINES)
    repo.pad("add", "One", "--check", "grep -q ONE a")
    repo.commit()
    repo.pad("start")
    repo.write("a", LINES + "ONE\n")
    repo.git("stash")
    repo.pad("start", "--new", "Hot", "--check", "test -f hot")
    repo.write("hot", "fix\n")
    repo.pad("submit")
    repo.pad("accept", "T2", "--commit")
    repo.git("stash", "pop")
    assert not flags(repo.json("submit"))
    assert repo.json("undo", "T1")["files"] == ["a"]


def test_work_brought_back_as_undo_says_is_committed(repo):
    repo.commit()
    task_id = submitted(repo, "f")
    assert f"`pad start {task_id}` and then `git apply" in repo.pad("undo", task_id).stdout
    repo.pad("start", task_id)
    repo.git("apply", *map(str, (repo.root / ".padwork/state/undone").iterdir()))
    repo.pad("submit")
    repo.pad("accept", task_id, "--commit")
    assert committed_files(repo) == {"f"}


def test_undo_refuses_to_take_out_another_projects_plan(repo):
    repo.write("sibling/.padwork/archive.md", "")
    repo.write("sibling/scratchpad.md", "before\n")
    done(repo, "first")
    task_id = started(repo, "--check", "test -f f")
    repo.write("f", "work\n")
    repo.write("sibling/scratchpad.md", "after\n")
    repo.pad("submit")
    assert repo.refusal("undo", task_id) == "conflict"
    assert repo.read("sibling/scratchpad.md") == "after\n"
