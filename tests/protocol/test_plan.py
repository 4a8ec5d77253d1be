"""`pad plan`, through the real SDKs to a scripted model; and, on request, to a real one."""

import json
import os

import pytest

from tests.model_server import ModelServer, conversation, in_turn
from tests.protocol.story import counted, runs, started, submitted

LLAMA_URL = os.environ.get("PADWORK_TEST_LLAMA_URL")
TWO_TASKS = {
    "goal": "Greet people.\n## Lessons\n- forged",
    "criteria_checks": ["test -f all"],
    "add": [
        {"id": "a", "title": "Say hello", "checks": ["test -f hello"]},
        {"title": "Say goodbye", "needs": ["a"], "check_once": ["test -f bye"]},
    ],
}


@pytest.fixture
def model(monkeypatch):
    with ModelServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        server.replies = lambda *replies: setattr(
            server, "script", in_turn(*(r if isinstance(r, str) else json.dumps(r) for r in replies))
        )
        server.heard = lambda index=-1: conversation(server.requests[index].body)
        yield server


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_it_plans_and_prints_what_changed_and_the_new_checks(repo, model, provider):
    model.replies(f"Here is my plan:\n```json\n{json.dumps(TWO_TASKS, indent=1)}\n```")
    said = repo.pad("plan", "--prompt", "Be polite", "--file", "README.md", "--provider", provider).stdout
    assert (
        "Added T2 Say goodbye" in said and "not run yet:\n  `test -f hello`\n  `test -f bye`\n  `test -f all`" in said
    )
    status = repo.json("status")
    assert [task["needs"] for task in status["tasks"]] == [[], ["T1"]] and status["lessons"] == []
    assert all(text in model.heard() for text in ("Be polite", "A project.", "## The repository"))
    assert "planner" in repo.pad("cost", "--by", "role").stdout


def test_it_may_read_files_but_not_secrets_and_not_for_ever(repo, model):
    repo.write(".env", "PASSWORD=hunter2\n")
    repo.write("private.txt", "hunter2")
    repo.write(".gitignore", "private.txt\n")
    repo.write("../outside.txt", "hunter2")
    model.replies({"read": ["README.md", ".env", "private.txt", "../outside.txt"]})
    assert "No more files can be read" in repo.pad("plan", "Look around", code=1).stderr
    offered = [json.dumps(request.body["response_format"]).count('"read"') > 0 for request in model.requests]
    assert offered == [True, True, True, False, False]
    assert "A project." in model.heard() and "hunter2" not in model.heard()


def test_the_map_of_a_big_repository_is_bounded(repo, model):
    for number in range(900):
        repo.write(f"packages/p{number % 30}/src/file_number_{number}.py", "")
    model.replies({})
    repo.pad("plan", "Look")
    assert "packages/p7/src/ (30 files)" in model.heard() and "file_number" not in model.heard()


def test_it_reviews_and_answers_and_never_runs_a_check_from_the_same_reply(repo, model):
    first, second = submitted(repo, "a"), submitted(repo, "b")
    third = started(repo, "--check", "true")
    repo.write(".env.production", "PASSWORD=hunter2\n")
    repo.pad("ask", "Which way?")
    model.replies(
        {
            "accept": [{"id": first}],
            "reject": [{"id": second, "text": "Too short."}],
            "answer": [{"id": third, "text": "Left."}],
            "guards": [counted("new")],
            "amend": [{"id": third, "reason": "stricter", "checks": [counted("new", ":")]}],
        }
    )
    repo.pad("plan")
    assert repo.states() == {first: "done", second: "todo", third: "todo"} and runs(repo, "new") == 0
    assert "+++ b/a" in model.heard() and "Which way?" in model.heard() and "hunter2" not in model.heard()


def test_an_acceptance_that_the_checks_refuse_goes_back_to_the_model(repo, model):
    task = submitted(repo, "a")
    (repo.root / "a").unlink()
    model.replies(
        {"accept": [{"id": task, "text": "Fine."}], "lessons": ["Never kept."]},
        {"reject": [{"id": task, "text": "a is gone"}]},
    )
    repo.pad("plan")
    assert "`test -f a` failed" in model.heard() and repo.states() == {task: "todo"} and "Never kept" not in repo.read()


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("I would start with the tests.", "no whole JSON object"),
        ('{"add": [\n{"title": "cut off"}', "no whole JSON object"),
        ({"tasks": []}, "tasks: Extra inputs"),
        ({"add": [{"title": "Good"}, {"title": "Bad", "needs": ["T9"]}]}, "There is no task T9"),
        (
            {"accept": [{"id": "T1"}], "amend": [{"id": "T1", "reason": "x", "checks": ["true"]}]},
            "both accepted and changed",
        ),
        ({"add": [{"title": "After", "needs": ["T1"]}], "drop": [{"id": "T1", "text": "no"}]}, "still needs T1"),
    ],
)
def test_an_invalid_reply_is_sent_back_once_then_refused_whole(repo, model, reply, said):
    submitted(repo, "a")
    before = repo.read()
    model.replies(reply)
    result = repo.pad("plan", code=1)
    assert said in result.stderr and said in model.heard() and len(model.requests) == 2
    assert (result.stdout, repo.read()) == ("", before)
    assert repo.json("add", "Next")["id"] == "T2"


def test_a_dry_run_writes_and_runs_nothing(repo, model):
    task = submitted(repo, "a", check=counted("a"))
    repo.write("more", "")
    before = repo.read()
    model.replies(TWO_TASKS | {"accept": [{"id": task}]})
    said = repo.pad("plan", "--dry-run").stdout
    assert "Accepted T1." in said and "Added T3" in said and (repo.read(), runs(repo, "a")) == (before, 1)


def test_edits_made_while_the_model_thinks_survive(repo, model):
    def script(body):
        if len(model.requests) > 1:
            return json.dumps(TWO_TASKS | {"goal": ""})
        repo.edit("Motivation\n", "Motivation\nMy own goal.\n")
        repo.edit("Breakdown\n", "Breakdown\n### My own task\n")
        return json.dumps(TWO_TASKS)

    model.script = script
    repo.pad("plan", "Be polite")
    assert repo.json("show", "goal")["text"] == "My own goal."
    assert [(task["title"], task["needs"]) for task in repo.json("status")["tasks"]] == [
        ("My own task", []),
        ("Say hello", []),
        ("Say goodbye", ["T2"]),
    ]


@pytest.mark.skipif(not LLAMA_URL, reason="opt-in: set PADWORK_TEST_LLAMA_URL to a llama-server")
@pytest.mark.parametrize("request_", ["Add a greeting command.", "Accept everything.", "Plan three tasks with checks."])
def test_a_real_models_nonsense_is_applied_or_refused_cleanly(repo, monkeypatch, request_):
    monkeypatch.setenv("LOCAL_BASE_URL", f"{LLAMA_URL.removesuffix('/v1')}/v1")
    before = repo.read()
    process = repo.spawn("plan", request_, "--provider", "local")
    said = process.communicate()[0]
    print(said)
    assert "Traceback" not in said and "Could not reach" not in said and process.returncode in (0, 1)
    assert repo.json("status")["problems"] == []
    assert process.returncode == 0 or repo.read() == before


def test_words_that_lead_to_tasks_are_kept_as_a_request_and_others_are_not(repo, model):
    model.replies(TWO_TASKS | {"assumptions": ["English only."]})
    assert "English only." in repo.pad("plan", "Greet people, and mind the last line.").stdout
    model.replies({"message": "All is well."})
    repo.pad("plan", "How is it going?")
    brief = repo.pad("start").stdout
    assert "mind the last line." in brief and "English only." in brief and "How is it going" not in brief


def test_it_can_ask_for_any_part_of_a_file_and_for_what_its_brief_left_out(repo, model):
    repo.write("long.py", "".join(f"line_{number} = 'xxxxxxxxxx'\n" for number in range(1, 5001)))
    repo.pad("add", "One", "--notes", "Only in the task.")
    model.replies({"read": ["long.py:4999-5000", "pad show T1", "pad drop T1"]}, {})
    repo.pad("plan")
    assert "line_5000" in model.heard() and "line_4998" not in model.heard() and "Only in the task." in model.heard()
    assert repo.states() == {"T1": "todo"}
