"""Planners, sub-planners and the Judge, scripted."""

import json

import pytest

from tests.model_server import HttpError, ModelServer, conversation, in_turn
from tests.run.night import DONE, GOOD, MAKES_ITS_FILE, cases, posix, says

pytestmark = posix


def task(name, **more):
    return {"title": f"Make {name}", "checks": [f"test -f {name}.txt"], **more}


SPLIT = {"title": "A big part", "role": "planner"}


def test_done_is_refused_while_a_criterion_fails_and_the_next_cycle_starts_fresh(night, repo):
    first = {"criteria_checks": ["test -f T2.txt"], "add": [task("T1")]}
    night.script(planner="echo x > planner-was-here\n" + cases(root_1=says(first), root_2=says({"add": [task("T2")]})))
    night.run("Two files.")
    assert night.calls() == ["planner-", "executor-T1", "judge-", "planner-", "executor-T2", "judge-"]
    assert "Its verdict of done is refused" in night.prompt("planner-", 2) and "Two files." in night.prompt(
        "planner-", 2
    )
    assert night.files() == {"T1.txt", "T2.txt"}
    assert "- `test -f T2.txt` (T2)" in night.prompt("judge-", 2) and "T2.txt (new, +1 -0)" in night.prompt("judge-", 2)


def test_sub_planners_work_side_by_side_and_close_when_their_own_checks_pass(night, repo):
    meet = 'touch "$OUT/$PADWORK_TASK"; until test -f "$OUT/T1" -a -f "$OUT/T2"; do sleep 0.05; done\n'
    night.script(
        planner=cases(
            root=says(
                {"add": [SPLIT, SPLIT | {"checks": ["test -f T2.2.txt"]}, task("T3", needs=["T1"], role="tester")]}
            ),
            T1=meet + says({"add": [SPLIT]}),
            T1x1=says({"add": [task("T1.1.1")]}),
            T2_1=meet + says({"add": [task("T2.1")]}),
            T2_2=says({"add": [task("T2.2")]}),
        ),
        tester=f"test -f T1.1.1.txt && {MAKES_ITS_FILE}",
    )
    night.run("Nested work.")
    assert sorted(night.landed()) == ["T1", "T1.1", "T1.1.1", "T2", "T2.1", "T2.2", "T3"]
    assert "`test -f T2.2.txt` failed" in night.prompt("planner-T2", 2)
    assert "You are a tester." in night.prompt("tester-T3")


def test_planning_stops_at_depth_five(night, repo):
    night.script(planner=cases(T1x1x1x1_2=says({"add": [task("T1.1.1.1.1")]}), rest=says({"add": [SPLIT]})))
    night.run("Deep.")
    assert "5 levels deep at most" in night.prompt("planner-T1.1.1.1", 2) and night.files() == {"T1.1.1.1.1.txt"}


def test_a_question_goes_to_the_planner_and_after_two_reopenings_to_a_person(night, repo):
    night.tasks(2)
    night.script(
        executor=cases(T1=says({"question": "Which colour?"}), rest=MAKES_ITS_FILE),
        planner=cases(root_1=says({}), rest=says({"answer": [{"id": "T1", "text": "Any."}]})),
        judge=says({"verdict": "stuck", "reason": "Someone must choose."}),
    )
    said = night.run(code=1).stdout
    assert len(night.calls("executor-T1")) == 3 and night.landed() == ["T2"]
    assert "Questions for you (1)\n  T1: Which colour?" in said and "Someone must choose." in said


def test_work_that_changes_nothing_is_done_only_on_the_judges_verdict(night, repo):
    repo.pad("add", "Already so", "--check", "true")
    night.script(executor="true")
    assert "waits for review. Not landed, since no file changed" in night.work(code=1).stdout
    assert repo.states() == {"T1": "review"} and "is on the branch night-T1" in repo.pad("accept", "T1", code=1).stderr
    night.script(
        judge=cases(root=says(DONE), T1_1=says(GOOD | {"testing": 2, "rework": "Show that it holds."}), T1_2=says(GOOD))
    )
    night.run()
    assert "Show that it holds." in night.prompt("executor-T1", 2) and "no file changed" in night.prompt("judge-T1", 2)
    assert "T1 accepted: I read it." in repo.read() and repo.git("branch", "--list", "night-T1") == ""


def test_the_judge_reads_the_diff_of_a_protected_file_and_its_nonsense_lands_nothing(night, repo):
    night.tasks(1)
    night.script(executor=f"{MAKES_ITS_FILE}; echo 'skip = True' > conftest.py", judge="echo Looks great!")
    night.settings(max_cycles=1)
    assert "cap of 1 cycles" in night.run(code=1).stdout
    assert "+skip = True" in night.prompt("judge-T1") and repo.states() == {"T1": "review"}
    assert "conftest.py" in repo.git("ls-tree", "night-T1")


def test_a_planners_guard_must_pass_and_its_crash_costs_one_cycle(night, repo):
    replies = {
        "root_1": "exit 3",
        "root_2": says({"guards": ["false"]}),
        "root_3": says({"guards": ["true"], "add": [task("T1")]}),
    }
    night.script(planner=cases(**replies))
    night.settings(judge_every_task=True)
    night.run("A file.")
    assert "A guard must pass today" in night.prompt("planner-", 3) and "judge-T1" in night.calls()


def test_planner_and_judge_can_be_api_models_and_spend_is_capped(night, repo, monkeypatch):
    replies = [HttpError(429, headers={"retry-after": "0"})] * 3 + [
        json.dumps(r) for r in ({"read": ["README.md"]}, {"add": [task("T1")]}, DONE)
    ]
    roles = "".join(f'[{role}]\nagent = "openai"\nmodel = "gpt-4o"\n' for role in ("planner", "judge"))
    with ModelServer(in_turn(*replies)) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        night.settings(roles, max_spend=0.0005)
        assert "`max_spend`" in night.run("A file.", code=1).stdout
        assert night.calls() == [] and "A project." in conversation(server.requests[-1].body)
        night.settings(roles)
        assert json.loads(night.run("--json").stdout)["spend"]["usd"] == 3 * (100 * 2.5 + 10 * 10) / 1e6


def test_a_split_task_whose_parts_were_all_dropped_is_done_only_on_the_judges_verdict(night, repo):
    night.script(
        planner=cases(
            root=says({"add": [SPLIT]}),
            T1_2=says({"drop": [{"id": "T1.1", "text": "Too hard."}]}),
            T1_1=says({"add": [task("T1.1")]}),
            T1_3=says({"add": [task("T1.2")]}),
        ),
        executor=cases(T1x1=says({"question": "How?"}), rest=MAKES_ITS_FILE),
        judge=cases(root=says(DONE), T1=says(GOOD | {"completeness": 0, "rework": "Nothing was made."})),
    )
    night.run("A big thing.")
    assert night.landed() == ["T1.2", "T1"] and "Nothing was made." in night.prompt("planner-T1", 3)


@pytest.mark.parametrize("odd", ["\ud83d", "\0"])
def test_odd_characters_and_unknown_roles_in_replies_stop_nothing(night, repo, odd):
    night.script(
        planner=cases(root_1=says({"add": [task("T1", role="wizard", title=f"A {odd}")], "message": odd})),
        wizard=MAKES_ITS_FILE + "\n" + says({"result": odd, "lessons": [odd]}),
        judge=cases(root=says(DONE | {"reason": odd}), rest=says(GOOD | {"evidence": odd})),
    )
    night.settings(judge_every_task=True)
    night.run("A file.")
    assert night.landed() == ["T1"] and "\0" not in repo.read()


def test_a_task_whose_role_is_judge_goes_to_an_executor(night, repo):
    repo.pad("add", "Review it", "--check", "test -f T1.txt", "--role", "judge")
    night.work()
    assert night.calls() == ["executor-T1"]
