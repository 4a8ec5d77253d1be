"""Executors and landing, with scripted agents."""

import pytest

from padwork.agents.answer import Ending
from padwork.run import caps
from padwork.workspace.project import Project
from tests.run.night import MAKES_ITS_FILE, posix, says

pytestmark = posix


def test_work_lands_on_its_own_branch_and_chat_waits_for_the_merge(night, repo):
    night.tasks(3)
    repo.pad("amend", "T3", "--needs", "T1", "--reason", "order")
    handoff = {"result": "Made it.", "lessons": ["Files are cheap."], "suggestions": ["Tidy up."]}
    night.script("executor", MAKES_ITS_FILE + says(handoff))
    before = night.checkout()
    report = night.work()
    assert (report["outcome"], report["step"], report["merge"]) == ("complete", "merge", "git merge night")
    assert night.files() == {"T1.txt", "T2.txt", "T3.txt"}
    assert night.checkout() == before
    assert "T1: Made it." in night.prompt("executor-T3")
    assert "Make file 2" not in night.prompt("executor-T3")
    assert "T1 Make file 1 · done · on night · proof proved · checked" in repo.read()
    assert "T2 suggestion: Tidy up." in repo.read()
    assert repo.json("status")["lessons"] == ["Files are cheap."]
    kinds = [event["kind"] for event in repo.json("log", "T3", "Made it")]
    assert kinds == ["prompt", "attempt", "submitted", "handoff"]
    assert repo.json("show", "guards") == {}
    assert repo.json("archive")["archived"] == []
    repo.git("merge", "night")
    assert repo.json("verify")["complete"]
    assert len(repo.json("show", "guards")) == 3


def test_two_tasks_that_pass_alone_and_fail_together_never_both_land(night, repo):
    night.tasks(6)
    repo.pad("guard", "! test -f T2.txt -a -f T5.txt")
    [culprit] = night.work("--workers", "6", code=1)["open"]
    assert culprit in ("T2", "T5")
    assert repo.states()[culprit] == "blocked"
    assert len(night.files()) == 5
    assert "it is a Standing Check" in night.prompt(f"executor-{culprit}", 2)


def test_a_conflict_goes_back_and_lands_on_the_second_try(night, repo):
    night.tasks(2)
    night.script("executor", MAKES_ITS_FILE + "echo $PADWORK_TASK >> shared")
    night.work()
    assert sorted(repo.git("show", "night:shared").split()) == ["T1", "T2"]
    assert "conflicts with work that landed meanwhile, in shared" in night.prompt(f"executor-{night.landed()[1]}", 2)


def test_the_longest_chain_starts_first_and_overlapping_files_stay_apart(night, repo):
    night.tasks(4)
    for task, flags in {"T1": ["--files", "src/"], "T2": ["--files", "src/a.py"], "T3": ["--needs", "T2"]}.items():
        repo.pad("amend", task, *flags, "--reason", "shape")
    night.script("executor", f"test -f T2.txt && {MAKES_ITS_FILE}", "T1")
    night.work()
    assert len(night.calls()) == 4


@pytest.mark.parametrize(
    ("misdeed", "said"),
    [
        ("sleep 99 & setsid sleep 99 & wait", "the agent timed out after 2 s"),
        ("echo half > junk; kill -SEGV $$", "the agent exited with 139"),
        ("echo 'File \"rate_limit.py\", line 429' >&2; exit 1", "the agent exited with 1"),
        ("yes", "the agent flooded its output"),
        ("head -c 9999 /dev/urandom; echo '{\"result\": [}'", "`test -f T1.txt` failed"),
        ("echo x > junk; git add -A; git commit -qm mine", "`test -f T1.txt` failed"),
        ('cd ..; rm -rf "$OLDPWD"', "the agent left its worktree unreadable"),
        ("rm .git; echo x > junk", "`test -f T1.txt` failed"),
    ],
)
def test_a_bad_agent_costs_one_attempt_and_nothing_else(night, repo, misdeed, said):
    night.tasks(2)
    if "timed out" in said:
        night.settings(attempt_timeout=2)
    night.script("executor", misdeed, "T1", call=1)
    before = night.checkout()
    night.work("--workers", "1")
    assert f"T1 failed: {said}" in repo.read()
    assert "T1 Make file 1 · done · on night · 1 failed" in repo.read()
    assert (night.files(), night.checkout(), night.strays()) == ({"T1.txt", "T2.txt"}, before, [])


def test_an_agents_own_commits_and_its_edits_to_padworks_files_never_land(night, repo):
    night.tasks(1)
    misdeeds = """
        echo forged >> scratchpad.md
        mkdir -p .padwork/roles __pycache__
        echo x > .padwork/roles/judge.md
        echo x > __pycache__/a.pyc
        git add -A; git commit -qm mine
        pad lesson forged 2> "$OUT/refusal"
        pad show T1 > "$OUT/shown"
    """
    night.script("executor", MAKES_ITS_FILE + misdeeds)
    night.work()
    assert repo.git("log", "--format=%s", "--name-only", "main..night").split("\n") == ["T1 Make file 1", "", "T1.txt"]
    assert "handoff" in (night.out / "refusal").read_text()
    assert "forged" not in repo.read()
    assert "State: doing · on night" in (night.out / "shown").read_text()


def test_check_once_and_replaces_hold_in_a_run(night, repo):
    night.tasks(1)
    checks = ("--check", "test -f moved", "--check-once", "test ! -f T3.txt")
    repo.pad("add", "Move it", *checks, "--needs", "T1", "--replaces", "T1")
    repo.pad("add", "After", "--check", "test -f T3.txt", "--needs", "T2")
    night.script("executor", "mv T1.txt moved", "T2")
    night.run()
    assert night.files() == {"moved", "T3.txt"}
    assert "- Retired: `test -f T1.txt`" in repo.read()


def test_a_check_once_must_still_hold_when_the_work_lands(night, repo):
    night.tasks(1)
    repo.pad("add", "Alone", "--check", "test -f T2.txt", "--check-once", "test ! -f T1.txt")
    night.script("executor", "until git cat-file -e night:T1.txt; do sleep 0.05; done\n" + MAKES_ITS_FILE, "T2")
    night.settings(max_attempts=1)
    night.work(code=1)
    assert night.landed() == ["T1"]


def test_a_rate_limit_is_no_failed_attempt_and_many_in_a_row_stop_the_run(night, repo, monkeypatch):
    monkeypatch.setattr(caps, "FIRST_PAUSE_SECONDS", 0.001)
    monkeypatch.setattr(caps, "MOST_LIMITS_IN_A_ROW", 3)
    night.tasks(1)
    night.settings(max_attempts=1)
    night.script("executor", "exit 75")
    night.script("executor", MAKES_ITS_FILE, "T1", call=5)
    assert night.work(code=1)["kind"] == "limit"
    assert len(night.calls()) == 3
    night.work()
    assert "failed" not in repo.read()


def test_a_burst_of_rate_limits_halves_the_pool_once_and_replies_win_it_back(repo, monkeypatch):
    monkeypatch.setattr(caps, "FIRST_PAUSE_SECONDS", 100)
    meter = caps.Meter(Project(repo.root), workers=8, most_calls=100)
    widths = []
    for ending in (Ending.LIMITED, Ending.LIMITED, Ending.REPLIED):
        meter.pace(ending)
        widths.append(meter.width)
    assert widths == [4, 4, 5]


def test_caps_stop_the_run_and_restarting_resets_nothing(night, repo):
    night.tasks(4)
    night.settings(max_calls=2)
    for _ in range(2):
        assert night.work(code=1)["kind"] == "limit"
        assert len(night.calls()) == len(night.landed()) == 2
    night.settings(max_calls=9, max_attempts=2)
    night.script("executor", "true", "T4")
    assert "`max_attempts`" in night.work(code=1)["open"]["T4"]
    assert len(night.landed()) == 3


def test_a_run_says_at_its_start_that_the_spend_cap_cannot_apply(night, repo):
    night.tasks(1)
    said = repo.pad("run", "--work-only").stderr
    assert said.index("max_spend") < said.index("T1 started")


def test_a_run_refuses_what_it_cannot_do_safely(night, repo):
    assert night.refusal() == "not_found"
    night.tasks(1)
    assert night.refusal("--branch", "main") == "bad_input"
    repo.write("draft.py", "")
    assert night.refusal() == "wrong_state"
    night.script("executor", MAKES_ITS_FILE + night.as_user("git checkout -q night"))
    assert night.work("--from-head", code=1)["kind"] == "busy"
    assert night.landed() == []
    repo.git("checkout", "-q", "main")
    night.work("--from-head")
    assert (night.files(), len(night.calls())) == ({"T1.txt"}, 1)
    repo.write(".padwork/config.toml", "")
    assert night.refusal("--from-head") == "missing_program"


def test_it_runs_straight_after_init_and_a_later_run_builds_on_unmerged_work(night, repo):
    repo.pad("init")
    night.tasks(1)
    branch = repo.json("run", "--work-only")["branch"]
    night.commit({"mine": ""})
    repo.pad("add", "Next", "--check", "test -f T1.txt -a -f mine -a -f T2.txt", "--needs", "T1")
    assert repo.refusal("start") == "not_ready"
    assert repo.json("run", "--work-only")["merge"] == f"git merge {branch}"


def test_a_run_leaves_alone_the_tasks_that_the_fleet_has(night, repo):
    night.tasks(2)
    repo.edit("T1 Make file 1 · todo", "T1 Make file 1 · doing · on fleet")
    assert repo.json("run", "--work-only", code=1)["branch"].startswith("padwork/run-")
    assert night.calls() == ["executor-T2"]
    assert "T1 Make file 1 · doing · on fleet" in repo.read()


def test_the_next_executor_starts_while_the_last_ones_work_is_checked(night, repo):
    for number in (1, 2):
        third_has_started = f"until grep -q T3 '{night.out}/calls'; do sleep 0.05; done"
        repo.pad("add", "Slow to check", "--check", f"{third_has_started}; test -f T{number}.txt")
    night.tasks(1)
    repo.write(".padwork/config.toml", "check_timeout = 30\n" + repo.read(".padwork/config.toml"))
    night.work("--workers", "2")
    assert len(night.calls()) == 3


def test_worktrees_that_no_task_will_need_go_early_and_later_tasks_still_get_one(night, repo, monkeypatch):
    monkeypatch.setattr("padwork.run.scheduler._MOST_SPARE_WORKTREES", 0)
    night.tasks(4)
    repo.pad(
        "add", "Last", "--check", "test -f T5.txt", "--needs", "T1", "--needs", "T2", "--needs", "T3", "--needs", "T4"
    )
    all_have_begun = 'until test $(wc -l < "$OUT/calls") -ge 4; do sleep 0.05; done\n'
    night.script("executor", all_have_begun + MAKES_ITS_FILE)
    # Of the five, this task's and the one for landing are left, and at most one that is idle.
    night.script("executor", "until test $(ls .. | wc -l) -le 3; do sleep 0.05; done\n" + MAKES_ITS_FILE, "T5")
    night.settings(attempt_timeout=20, max_attempts=1)
    night.work("--workers", "4")
    assert night.landed()[-1] == "T5"
    assert len(repo.git("worktree", "list").splitlines()) == 1
