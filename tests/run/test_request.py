"""The user's words in a run: kept, given whole to every role, and audited."""

from tests.run.night import GOAL, GOOD, MAKES_ITS_FILE, new_task, posix, says

pytestmark = posix


def requests(repo):
    return sorted(path.read_text() for path in (repo.root / ".padwork/requests").iterdir())


def test_a_goal_is_kept_once_however_often_the_run_resumes(night, repo):
    night.tasks(2)
    night.settings(max_calls=2)
    for _ in range(2):
        assert night.run("Add tests to the parser", code=1)["kind"] == "limit"
    assert requests(repo) == ["Add tests to the parser"]
    assert len(night.calls()) == 2
    night.settings()
    night.run("Add tests")
    assert requests(repo) == ["Add tests", "Add tests to the parser"]


def test_a_new_goal_is_not_done_until_work_has_been_accepted_for_it(night):
    night.tasks(1)
    night.work()
    assert not night.run("Something else.", code=1)["done"]


def test_no_prompt_cuts_a_long_request_or_the_judges_rework(night, repo):
    goal = "\n".join(f"Column {number} must be padded to {number} characters." for number in range(500))
    rework = "Do this. " * 300 + "And last, this."
    night.script("planner", says({"add": [new_task("T1")]}))
    night.script("judge", says(GOOD | {"correctness": 1, "rework": rework}), "T1", call=1)
    night.settings(judge_every_task=True)
    night.run(goal)
    for key in ("planner-goal", "executor-T1", "judge-T1", "auditor-goal", "judge-goal"):
        assert goal in night.prompt(key), key
    assert rework in night.prompt("executor-T1", 2)


def test_the_audits_findings_are_one_task_that_is_worked_with_no_planner(night, repo):
    night.script("planner", says({"add": [new_task("T1")], "guards": ["test ! -f scribble"]}))
    handoff = {"doubts": "Is it fast?", "assumptions": ["Files are text."], "suggestions": ["Tidy up."]}
    night.script("executor", MAKES_ITS_FILE + says(handoff), "T1")
    tries = "touch scribble; test -f T1.txt || exit 1\n"
    night.script("auditor", tries + says({"tried": "All.", "findings": ["It is red.", "It is text."]}), GOAL, call=1)
    night.script("auditor", says({"tried": "All.", "findings": ["It is red."], "questions": ["Text?"]}), GOAL, call=2)
    said = repo.pad("run", "A blue file.", "--branch", "night").stdout
    audit = ["auditor-goal", "auditor-goal"]
    assert night.calls() == ["planner-goal", "executor-T1", *audit, "executor-T2", "judge-T2", "judge-goal"]
    assert "Files are text." not in night.prompt("auditor-goal", 1)
    assert "Make T1" not in night.prompt("auditor-goal", 1)
    assert "Files are text." in night.prompt("auditor-goal", 2)
    assert "It is red." in night.prompt("executor-T2")
    assert "It is text." not in night.prompt("executor-T2")
    assert night.files() == {"T1.txt", "T2.txt"}
    for text in ("T1: Is it fast?", "T1: Tidy up.", "Files are text.", "asks: Text?", "was audited", "git merge night"):
        assert text in said


def test_the_audit_can_be_turned_off(night, repo):
    night.tasks(1)
    repo.write(".padwork/config.toml", "audit = false\n" + repo.read(".padwork/config.toml"))
    assert night.run("A file.")["outcome"] == "complete"
    assert night.calls("auditor") == []
