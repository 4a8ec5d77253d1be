"""A person who edits the scratchpad or uses git, during a run or between two."""

import shutil

import pytest

from tests.rig import wait_until
from tests.run.night import DONE, GOOD, MAKES_ITS_FILE, cases, posix, says

pytestmark = posix


def person(repo, command):
    return f"(cd '{repo.root}' && env -u PADWORK_ROLE {command}) > /dev/null\n"


@pytest.mark.parametrize("spoil", ["rm scratchpad.md", ": > scratchpad.md", "echo '<<<<<<< ours' >> scratchpad.md"])
def test_the_run_waits_for_a_scratchpad_that_is_missing_empty_or_faulty(night, repo, spoil):
    night.tasks(2)
    spoils = person(repo, f"""sh -c "cp scratchpad.md '$OUT/whole'; {spoil}" """)
    night.script(executor=cases(T1=spoils + MAKES_ITS_FILE, rest=MAKES_ITS_FILE))
    run = repo.spawn("run", "--branch", "night", "--work-only", "--workers", "1")
    assert any("Waiting: " in line for line in run.stdout)
    (night.out / "whole").replace(repo.root / "scratchpad.md")
    assert "Done." in run.communicate()[0] and night.calls() == ["executor-T1", "executor-T2"]


def test_a_save_from_an_editor_that_missed_the_runs_edits_redoes_nothing(night, repo):
    night.tasks(3)
    repo.pad("amend", "T2", "--needs", "T1", "--reason", "order")
    repo.pad("amend", "T3", "--needs", "T2", "--reason", "order")
    (night.out / "buffer").write_text(repo.read() + "- Typed meanwhile.\n")
    night.script(executor=cases(T2_1=person(repo, 'cp "$OUT/buffer" scratchpad.md'), rest="") + "\n" + MAKES_ITS_FILE)
    night.work()
    assert night.landed() == ["T1", "T2", "T3"] and len(night.calls()) == 3 and "Typed meanwhile." in repo.read()


def test_unticking_a_landed_task_has_it_done_again(night, repo):
    night.tasks(2)
    night.settings(max_calls=1)
    night.work(code=1)
    repo.edit("[x] T1", "[ ] T1")
    night.settings()
    night.script(executor=cases(T1_2="exit 1", rest='echo more >> "$PADWORK_TASK.txt"; touch "new$N"'))
    night.run()
    assert len(night.calls("executor-T1")) == 3


def test_done_is_refused_for_a_task_added_while_the_judge_thinks(night, repo):
    night.tasks(1)
    night.script(judge=cases(root_1=person(repo, "pad add Late --check 'test -f T2.txt'")) + "\n" + says(DONE))
    night.run()
    assert night.landed() == ["T1", "T2"]


def test_done_is_refused_while_a_guard_added_after_the_last_landing_fails(night, repo):
    night.tasks(1)
    night.settings(max_cycles=1)
    night.script(judge=person(repo, "pad guard false") + says(DONE))
    assert "done is refused. `false` fails" in night.run(code=1).stderr


def test_work_set_aside_is_judged_whole_and_then_counts_as_landed(night, repo):
    repo.pad("add", "Flagged", "--check", "test -f T1.txt")
    repo.pad("add", "After", "--check", "test -f T2.txt", "--needs", "T1")
    night.script(executor=cases(T1="echo 'skip = True' > conftest.py", T2_1="rm T1.txt") + "\n" + MAKES_ITS_FILE)
    night.work(code=1)
    repo.git("checkout", "-q", "night-T1")
    repo.git("commit", "-qm", "mine", "--allow-empty")
    repo.git("checkout", "-q", "main")
    night.run()
    assert "+skip = True" in night.prompt("judge-T1") and "it protects T1" in night.prompt("executor-T2", 2)


def test_a_task_amended_after_it_landed_is_not_taken_for_done_when_the_journal_is_lost(night, repo):
    night.tasks(1)
    night.work()
    repo.pad("amend", "T1", "--check", "test -f more", "--reason", "more")
    repo.pad("reject", "T1", "--reason", "more")
    night.script(executor=cases(T1_2="sleep 99", rest="touch more"))
    run = repo.spawn("run", "--branch", "night", "--work-only")
    wait_until(lambda: len(night.calls()) == 2)
    run.kill()
    run.communicate()
    shutil.rmtree(repo.root / ".padwork/state")
    night.work()
    assert "more" in night.files()


@pytest.mark.parametrize("command", ["merge night", "merge --no-ff night", "rebase night", "merge --squash night"])
def test_a_run_carries_on_after_its_work_was_taken(night, repo, command):
    night.tasks(2)
    night.settings(max_calls=1)
    night.work(code=1)
    repo.git(*command.replace("rebase", "rebase --autostash").split())
    repo.git("commit", "-qm", "mine", "--allow-empty")
    night.settings()
    night.work()
    repo.git("merge", "night")
    assert len(night.calls()) == 2 and repo.json("verify")["complete"]


def test_a_branch_deleted_unmerged_is_named_as_the_cause(night, repo):
    night.tasks(2)
    night.settings(max_calls=1)
    night.work(code=1)
    repo.git("branch", "-D", "night")
    assert "untick T1" in night.work(code=1).stdout
    repo.edit("[x] T1", "[ ] T1")
    night.settings()
    night.work()
    assert night.files() == {"T1.txt", "T2.txt"}


def test_with_the_branch_deleted_and_the_board_put_back_a_run_starts_over(night, repo):
    night.tasks(2)
    board = repo.read()
    night.settings(max_calls=1)
    night.work(code=1)
    repo.git("branch", "-D", "night")
    repo.write("scratchpad.md", board)
    night.settings()
    night.work()
    assert night.files() == {"T1.txt", "T2.txt"}


def test_a_goal_is_new_even_if_an_older_one_holds_its_words(night, repo):
    night.tasks(1)
    night.script(judge=cases(root=says(DONE), rest=says(GOOD)))
    for goal in ("Add tests to the parser", "Add tests", "Add tests"):
        night.run(goal)
    assert "Motivation\nAdd tests\n\nBefore that:\n\nAdd tests to the parser\n" in repo.read()


def test_work_begun_before_its_done_when_was_amended_does_not_land(night, repo):
    night.tasks(1)
    amend = person(repo, "pad amend T1 --done-when 'It is blue' --reason colour")
    night.script(executor=cases(T1_1=amend + "echo red > T1.txt", rest="echo blue > T1.txt"))
    night.work()
    assert repo.git("show", "night:T1.txt") == "blue" and "reuse what was right" in night.prompt("executor-T1", 2)


def test_a_commit_put_on_the_runs_branch_meanwhile_stops_the_run_and_is_not_lost(night, repo):
    night.tasks(1)
    night.script(
        executor=person(repo, 'git branch -f night "$(git commit-tree -p main -m mine main^{tree})"') + MAKES_ITS_FILE
    )
    assert "Something else has moved night" in night.work(code=1).stdout
    night.work()
    assert repo.git("log", "--format=%s", "main..night") == "T1 Make file 1\nmine" and len(night.calls()) == 1
