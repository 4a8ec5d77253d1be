"""A person who edits the scratchpad or uses git, during a run or between two."""

import shutil

import pytest

from tests.rig import wait_until
from tests.run.night import DONE, GOAL, MAKES_ITS_FILE, posix, says

pytestmark = posix
WORK = ("run", "--branch", "night", "--work-only", "--workers", "1")


def test_a_person_may_answer_amend_and_drop_while_it_runs(night, repo):
    night.tasks(3)
    night.script("executor", says({"question": "Which colour?"}), "T1", call=1)
    waits = "until pad show T1 | grep -q blocked; do sleep 0.1; done\n"
    decides = night.as_user("pad answer T1 Blue.") + night.as_user("pad drop T2 --reason no")
    night.script("executor", waits + decides + MAKES_ITS_FILE, "T2")
    amends = night.as_user("pad amend T3 --check 'test -f other' --reason changed")
    night.script("executor", amends + MAKES_ITS_FILE, "T3", call=1)
    night.script("executor", "touch other", "T3", call=2)
    night.work()
    assert night.files() == {"T1.txt", "other"}
    assert "Blue." in night.prompt("executor-T1", 2)


def test_a_task_dropped_while_it_is_landing_does_not_land(night, repo):
    night.tasks(2)
    repo.pad("guard", f"! test -f T1.txt || (cd '{repo.root}' && pad drop T1 --reason no)")
    night.work("--workers", "1")
    assert night.landed() == ["T2"]


@pytest.mark.parametrize("spoil", ["rm scratchpad.md", ": > scratchpad.md", "echo '<<<<<<< ours' >> scratchpad.md"])
def test_the_run_waits_for_a_scratchpad_that_is_missing_empty_or_faulty(night, repo, spoil):
    night.tasks(2)
    spoils = night.as_user(f"""sh -c "cp scratchpad.md '$OUT/whole'; {spoil}" """)
    night.script("executor", spoils + MAKES_ITS_FILE, "T1")
    run = repo.spawn(*WORK)
    assert any("Waiting: " in line for line in run.stdout)
    (night.out / "whole").replace(repo.root / "scratchpad.md")
    run.communicate()
    assert run.returncode == 0
    assert night.calls() == ["executor-T1", "executor-T2"]


def test_a_run_never_takes_up_the_plan_of_a_branch_that_the_user_switches_to(night, repo):
    repo.commit()
    repo.git("switch", "-qc", "other")
    repo.pad("add", "Another plan", "--check", "test -f other")
    repo.commit()
    others_plan = repo.read()
    repo.git("switch", "-q", "main")
    repo.pad("add", "Mine", "--check", "test -f mine")
    night.script("executor", night.as_user("sh -c 'git stash -q; git switch -q other'") + "touch mine")
    run = repo.spawn(*WORK)
    assert any("has left main" in line for line in run.stdout)
    wait_until(lambda: repo.git("fsck", "--no-reflogs").count("dangling commit"))
    run.terminate()
    run.communicate()
    assert repo.read() == others_plan
    assert night.refusal() == "wrong_state"
    repo.git("switch", "-q", "main")
    repo.git("stash", "pop")
    night.work()
    assert "mine" in night.files()
    assert len(night.calls()) == 1


def test_a_new_branch_that_takes_the_plan_along_does_not_delay_the_run(night, repo):
    night.tasks(1)
    night.script("executor", night.as_user("git switch -qc feature") + MAKES_ITS_FILE)
    assert night.work()["moved"] == []


def test_the_report_names_commits_that_the_users_branch_gained_meanwhile(night, repo):
    night.tasks(1)
    night.script("executor", night.as_user("git commit -qm stray --allow-empty") + MAKES_ITS_FILE)
    [commit] = night.work()["moved"]
    assert commit.endswith(" stray")


def test_a_save_from_an_editor_that_missed_the_runs_edits_redoes_nothing(night, repo):
    night.tasks(3)
    repo.pad("amend", "T2", "--needs", "T1", "--reason", "order")
    repo.pad("amend", "T3", "--needs", "T2", "--reason", "order")
    (night.out / "buffer").write_text(repo.read() + "- Typed meanwhile.\n")
    night.script("executor", night.as_user('cp "$OUT/buffer" scratchpad.md') + MAKES_ITS_FILE, "T2", call=1)
    night.work()
    assert night.landed() == ["T1", "T2", "T3"]
    assert len(night.calls()) == 3
    assert "Typed meanwhile." in repo.read()


@pytest.mark.parametrize("how", ["untick", "amend"])
def test_a_landed_task_that_is_reopened_is_done_again(night, repo, how):
    night.tasks(2)
    night.settings(max_calls=1)
    night.work(code=1)
    if how == "untick":
        repo.edit("[x] T1", "[ ] T1")
    else:
        repo.pad("amend", "T1", "--done-when", "It is longer", "--reason", "more")
    night.settings()
    night.script("executor", 'echo more >> "$PADWORK_TASK.txt"')
    night.script("executor", "exit 1", "T1", call=2)
    night.run()
    assert len(night.calls("executor-T1")) == 3
    assert "+made\n+more" in night.diff("T1")


def test_done_is_refused_for_a_task_added_while_the_judge_thinks(night, repo):
    night.tasks(1)
    night.script("judge", night.as_user("pad add Late --check 'test -f T2.txt'") + says(DONE), GOAL, call=1)
    night.run()
    assert night.landed() == ["T1", "T2"]


def test_done_is_refused_while_a_guard_added_after_the_last_landing_fails(night, repo):
    night.tasks(1)
    night.settings(max_cycles=1)
    night.script("judge", night.as_user("pad guard false") + says(DONE), GOAL)
    night.run(code=1)
    assert "`false` fails" in repo.json("log", "refused")[-1]["text"]


def test_work_set_aside_is_judged_with_what_a_person_added_and_then_counts_as_landed(night, repo):
    repo.pad("add", "Flagged", "--check", "test -f T1.txt")
    repo.pad("add", "After", "--check", "test -f T2.txt", "--needs", "T1", "--files", "T1.txt")
    night.script("executor", MAKES_ITS_FILE + "rm README.md", "T1")
    night.script("executor", MAKES_ITS_FILE + "rm T1.txt", "T2", call=1)
    night.work(code=1)
    repo.git("checkout", "-q", "night-T1")
    night.commit({"mine": "by hand\n"})
    repo.git("checkout", "-q", "main")
    night.run()
    assert "-A project." in night.prompt("judge-T1")
    assert "+by hand" in night.prompt("judge-T1")
    assert "it protects T1" in night.prompt("executor-T2", 2)


@pytest.mark.parametrize(("was_merged", "state"), [(True, "done"), (False, "review")])
def test_work_whose_branch_was_deleted_is_accepted_only_if_it_was_merged(night, repo, was_merged, state):
    repo.pad("add", "With no check")
    night.work(code=1)
    if was_merged:
        repo.git("merge", "night-T1")
    repo.git("branch", "-D", "night-T1")
    night.run(code=0 if was_merged else 1)
    assert repo.states() == {"T1": state}


def test_a_task_amended_after_it_landed_is_not_taken_for_done_when_the_journal_is_lost(night, repo):
    night.tasks(1)
    night.work()
    repo.pad("amend", "T1", "--check", "test -f more", "--reason", "more")
    repo.pad("reject", "T1", "--reason", "more")
    night.script("executor", "touch more")
    night.script("executor", "sleep 99", "T1", call=2)
    run = repo.spawn(*WORK)
    wait_until(lambda: len(night.calls()) == 2)
    run.kill()
    run.communicate()
    shutil.rmtree(repo.root / ".padwork/state")
    night.work()
    assert "more" in night.files()


@pytest.mark.parametrize("command", ["merge", "merge --no-ff", "rebase --autostash", "merge --squash"])
def test_a_run_carries_on_after_its_work_was_taken(night, repo, command):
    night.tasks(2)
    night.settings(max_calls=1)
    night.work(code=1)
    repo.git(*command.split(), "night")
    repo.git("commit", "-qm", "mine", "--allow-empty")
    night.settings()
    night.work()
    repo.git("merge", "night")
    assert len(night.calls()) == 2
    assert repo.json("verify")["complete"]


def test_a_branch_deleted_unmerged_is_named_as_the_cause(night, repo):
    night.tasks(2)
    night.settings(max_calls=1)
    night.work(code=1)
    repo.git("branch", "-D", "night")
    assert "untick T1" in repo.pad(*WORK, code=1).stdout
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


def test_work_begun_before_its_done_when_was_amended_does_not_land(night, repo):
    night.tasks(1)
    amends = night.as_user("pad amend T1 --done-when 'It is blue' --reason colour")
    night.script("executor", amends + "echo red > T1.txt", "T1", call=1)
    night.script("executor", "echo blue > T1.txt", "T1", call=2)
    night.work()
    assert repo.git("show", "night:T1.txt") == "blue"
    assert "reuse what was right" in night.prompt("executor-T1", 2)


def test_a_commit_put_on_the_runs_branch_stops_the_run_and_is_kept_and_named(night, repo):
    night.tasks(1)
    moves = night.as_user('git branch -f night "$(git commit-tree -p main -m mine main^{tree})"')
    night.script("executor", moves + MAKES_ITS_FILE)
    assert night.work(code=1)["kind"] == "conflict"
    [foreign] = night.work()["foreign"]
    assert foreign.endswith(" mine")
    assert repo.git("log", "--format=%s", "main..night") == "T1 Make file 1\nmine"
    assert len(night.calls()) == 1
