"""`pad fleet status` and `log` say what is true."""

import pytest

from tests.fleet.services import QUIET, report


def state(project):
    [row] = project.json("fleet", "status")["tickets"]
    return row["state"]


@pytest.mark.parametrize(
    "fields, conclusion, said",
    [
        ({}, "SUCCESS", "waiting for review"),
        ({"isDraft": True}, "SUCCESS", "its pull request is a draft"),
        ({}, "FAILURE", "CI failed: tests"),
        ({}, "CANCELLED", "CI was cancelled: tests"),
        ({}, None, "CI is running: tests"),
        ({"mergeable": "CONFLICTING"}, "SUCCESS", "it conflicts with main"),
    ],
)
def test_only_a_pull_request_that_is_ready_waits_for_review(project, world, fields, conclusion, said):
    issue, pull = world.in_review()
    pull.update(fields)
    world.github.check(pull, conclusion)
    world.tick()
    world.cursor.finish(world.worker(issue))
    world.tick()
    assert state(project) == said


def test_a_question_is_open_until_a_trusted_person_has_written(project, world):
    issue = world.started()
    world.cursor.finish(world.worker(issue), report(question="Which way?"), pull="Closes #1")
    world.github.check(world.github.pulls[0], "FAILURE")
    world.tick()
    world.push(issue)
    world.github.comment(issue, "Any way.", "stranger")
    world.tick()
    assert state(project) == "asked a question: answer on the issue"
    world.github.comment(issue, "This way.")
    assert state(project) == "the next tick sends the worker news"


def test_it_names_whose_comments_are_withheld_and_how_to_admit_a_bot(project, world):
    _, pull = world.in_review()
    for author in ("stranger", "coderabbitai[bot]"):
        world.github.thread(pull, "Rename this.", author)
    said = project.pad("fleet", "status").stdout
    assert "comments by coderabbitai[bot], stranger" in said
    project.edit("[fleet]", "[fleet]\n" + said.rpartition(": ")[2], ".padwork/config.toml")
    assert project.json("fleet", "status")["tickets"][0]["withheld"] == ["stranger"]


@pytest.mark.parametrize("listed_under", ["Ready", "nowhere"])
def test_a_card_that_the_list_lags_on_is_shown_where_it_is(project, world, listed_under):
    world.started()
    world.github.cards[0] = world.github.cards[0] | {"_option": listed_under}
    shown = project.json("fleet", "status")
    assert shown["columns"] == {"Backlog": 0, "Ready": 0, "In Progress": 1, "Done": 0}
    assert [row["state"] for row in shown["tickets"]] == ["working"]


def test_log_tells_one_tickets_story_in_order(project, world, monkeypatch):
    issue = world.started()
    world.cursor.finish(world.worker(issue), "First reply.\x1b[2J", pull="Closes #1")
    world.github.comment(issue, f"Rename this. {issue['body']}")
    world.tick()
    world.cursor.finish(world.worker(issue), "Second reply.")
    world.cursor.handle("POST", f"/v1/agents/{world.worker(issue)['id']}/runs", {}, {"prompt": {"text": "By hand."}})
    world.cursor.finish(world.worker(issue), "", status="ERROR")
    world.tick()
    assert world.tick() == QUIET
    told = project.pad("fleet", "log", 1).stdout
    assert "\x1b" not in told
    first = ["Worker 1", "was in Ready", "First reply.", "Rename this.", "Second reply.", "typed in Cursor", "(error)"]
    for words in [*first, "Worker 2", "status ERROR", "Rename this."]:
        _, found, told = told.partition(words)
        assert found, words
    monkeypatch.delenv("CURSOR_API_KEY")
    runs = project.json("fleet", "log", "#1")["runs"]
    assert [(run["worker"], len(run["told"]), run["reply"]) for run in runs] == [(1, 0, ""), (1, 1, ""), (2, 1, "")]
    assert project.refusal("fleet", "log", 99) == "not_found"


def test_history_gives_way_when_the_body_is_nearly_full(world):
    issue = world.started(body="x" * 64_500)
    for number in range(5):
        world.push(issue)
        world.github.comment(issue, f"{number} " * 300)
        world.tick()
    assert world.block(issue)["nudge_count"] == 5 and len(world.block(issue)["history"]) < 3
