"""Planners, sub-planners and the Judge, scripted."""

import json

import pytest

from padwork.run.verdict import TaskVerdict
from tests.model_server import HttpError, ModelServer, conversation, in_turn
from tests.run.night import DONE, GOAL, GOOD, MAKES_ITS_FILE, NOTHING_FOUND, new_task, posix, says

pytestmark = posix
SPLIT = {"title": "A big part", "role": "planner"}


def test_done_is_refused_while_a_criterion_fails_and_the_next_cycle_starts_fresh(night, repo):
    first = {"criteria_checks": ["test -f T2.txt"], "add": [new_task("T1")]}
    night.script("planner", "echo x > planner-was-here\n" + says(first), GOAL, call=1)
    night.script("planner", says({"add": [new_task("T2")]}), GOAL, call=2)
    night.run("Two files.")
    first_cycle = ["planner-goal", "executor-T1", "judge-goal"]
    assert night.calls() == [*first_cycle, "planner-goal", "executor-T2", "auditor-goal", "judge-goal"]
    assert "Its verdict of done is refused" in night.prompt("planner-goal", 2)
    assert "Two files." in night.prompt("planner-goal", 2)
    assert "T2.txt (new, +1 -0)" in night.prompt("judge-goal", 2)
    assert night.files() == {"T1.txt", "T2.txt"}


def test_sub_planners_work_side_by_side_and_close_when_their_own_checks_pass(night, repo):
    meet = 'touch "$OUT/$PADWORK_TASK"; until test -f "$OUT/T1" -a -f "$OUT/T2"; do sleep 0.05; done\n'
    parts = [SPLIT, SPLIT | {"checks": ["test -f T2.2.txt"]}, new_task("T3", needs=["T1"], role="tester")]
    night.script("planner", says({"add": parts}), GOAL)
    night.script("planner", meet + says({"add": [SPLIT]}), "T1")
    night.script("planner", says({"add": [new_task("T1.1.1")]}), "T1.1")
    night.script("planner", meet + says({"add": [new_task("T2.1")]}), "T2", call=1)
    night.script("planner", says({"add": [new_task("T2.2")]}), "T2", call=2)
    night.script("tester", f"test -f T1.1.1.txt && {MAKES_ITS_FILE}")
    night.run("Nested work.")
    assert sorted(night.landed()) == ["T1", "T1.1", "T1.1.1", "T2", "T2.1", "T2.2", "T3"]
    assert "`test -f T2.2.txt` failed" in night.prompt("planner-T2", 2)
    assert "You are a tester." in night.prompt("tester-T3")


def test_planning_stops_at_depth_five(night, repo):
    night.script("planner", says({"add": [SPLIT]}))
    night.script("planner", says({"add": [new_task("T1.1.1.1.1")]}), "T1.1.1.1", call=2)
    night.run("Deep.")
    assert "5 levels deep at most" in night.prompt("planner-T1.1.1.1", 2)
    assert night.files() == {"T1.1.1.1.1.txt"}


def test_a_question_goes_to_the_planner_and_after_two_reopenings_to_a_person(night, repo):
    night.tasks(2)
    night.script("executor", says({"question": "Which colour?"}), "T1")
    night.script("planner", says({"answer": [{"id": "T1", "text": "Any."}]}))
    night.script("planner", says({}), GOAL, call=1)
    night.script("judge", says({"verdict": "stuck", "reason": "Someone must choose."}), GOAL)
    report = night.run(code=1)
    assert len(night.calls("executor-T1")) == 3
    assert night.landed() == ["T2"]
    assert report["questions"] == ["T1: Which colour?"]
    assert "Someone must choose." in report["why"]


def test_work_that_changes_nothing_is_done_only_on_the_judges_verdict(night, repo):
    repo.pad("add", "Already so", "--check", "true")
    night.script("executor", "true")
    night.work(code=1)
    assert night.flags("T1") == ["no_change"]
    assert repo.refusal("accept", "T1") == "not_ready"
    night.script("judge", says(GOOD | {"testing": 2, "rework": "Show that it holds."}), "T1", call=1)
    night.run()
    assert "Show that it holds." in night.prompt("executor-T1", 2)
    assert "no file changed" in night.prompt("judge-T1", 2)
    assert "T1 accepted: I read it." in repo.read()
    assert repo.git("branch", "--list", "night-T1") == ""


def test_the_judge_reads_the_diff_of_flagged_work_and_its_nonsense_lands_nothing(night, repo):
    night.tasks(1)
    night.script("executor", MAKES_ITS_FILE + "rm README.md")
    night.script("judge", "echo Looks great!")
    night.settings(max_cycles=1)
    assert night.run(code=1)["kind"] == "limit"
    assert "-A project." in night.prompt("judge-T1")
    assert repo.states() == {"T1": "review"}
    assert "T1.txt" in repo.git("ls-tree", "night-T1")


@pytest.mark.parametrize(
    ("scores", "passes"),
    [((7, 7, 7, 7), True), ((7, 7, 5, 5), False), ((9, 7, 5, 5), True), ((6, 10, 10, 10), False)],
)
def test_work_must_reach_the_weighted_pass_mark_and_each_least_score(scores, passes):
    named = dict(zip(("correctness", "completeness", "quality", "testing"), scores, strict=True))
    assert TaskVerdict(**named).passed is passes


def test_a_planners_guard_must_pass_and_its_crash_costs_one_cycle(night, repo):
    night.script("planner", "exit 3", GOAL, call=1)
    night.script("planner", says({"guards": ["false"]}), GOAL, call=2)
    night.script("planner", says({"guards": ["true"], "add": [new_task("T1")]}), GOAL, call=3)
    night.settings(judge_every_task=True)
    night.run("A file.")
    assert "A guard must pass today" in night.prompt("planner-goal", 3)
    assert "judge-T1" in night.calls()


@pytest.mark.parametrize("cycles", [1, 5])
def test_a_planner_that_keeps_crashing_is_not_reported_as_a_cap(night, cycles):
    night.script("planner", "echo 'no such module' >&2; exit 3")
    night.settings(max_cycles=cycles)
    report = night.run("A file.", code=1)
    assert report["kind"] == "bad_reply"
    assert "no such module" in report["why"]


def test_a_run_stops_when_a_cycle_has_changed_nothing(night):
    night.tasks(1)
    night.script("judge", says({"verdict": "continue", "reason": "More."}), GOAL)
    assert night.run(code=1)["kind"] == "not_ready"
    assert len(night.calls("planner")) == 2


def test_planner_and_judge_can_be_api_models_and_spend_is_capped(night, repo, monkeypatch):
    limited = [HttpError(429, headers={"retry-after": "0"})] * 3
    replies = [{"read": ["README.md:1-1"]}, {"add": [new_task("T1")]}, NOTHING_FOUND, DONE]
    roles = "".join(f'[{role}]\nagent = "openai"\nmodel = "gpt-4o"\n' for role in ("planner", "judge"))
    with ModelServer(in_turn(*limited, *map(json.dumps, replies))) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        night.settings(roles, max_spend=0.0005)
        assert night.run("A file.", code=1)["kind"] == "limit"
        assert night.calls() == []
        assert "A project." in conversation(server.requests[-1].body)
        night.settings(roles)
        assert night.run()["spend"]["usd"] == 4 * (100 * 2.5 + 10 * 10) / 1e6


def test_a_split_task_whose_parts_were_all_dropped_is_done_only_on_the_judges_verdict(night, repo):
    night.script("planner", says({"add": [SPLIT]}), GOAL)
    night.script("planner", says({"add": [new_task("T1.1")]}), "T1", call=1)
    night.script("planner", says({"drop": [{"id": "T1.1", "text": "Too hard."}]}), "T1", call=2)
    night.script("planner", says({"add": [new_task("T1.2")]}), "T1", call=3)
    night.script("executor", says({"question": "How?"}), "T1.1")
    night.script("judge", says(GOOD | {"completeness": 0, "rework": "Nothing was made."}), "T1")
    night.run("A big thing.")
    assert night.landed() == ["T1.2", "T1"]
    assert "Nothing was made." in night.prompt("planner-T1", 3)


@pytest.mark.parametrize("odd", ["\ud83d", "\0"])
def test_odd_characters_and_unknown_roles_in_replies_stop_nothing(night, repo, odd):
    night.script("planner", says({"add": [new_task("T1", role="wizard", title=f"A {odd}")], "message": odd}))
    night.script("wizard", MAKES_ITS_FILE + says({"result": odd, "lessons": [odd], "assumptions": [odd]}))
    night.script("judge", says(GOOD | {"evidence": odd}))
    night.script("judge", says(DONE | {"reason": odd}), GOAL)
    night.settings(judge_every_task=True)
    night.run("A file.")
    assert night.landed() == ["T1"]
    assert "\0" not in repo.read()


def test_a_task_whose_role_is_judge_goes_to_an_executor(night, repo):
    repo.pad("add", "Review it", "--check", "test -f T1.txt", "--role", "judge")
    night.work()
    assert night.calls() == ["executor-T1"]
