"""`pad fleet push` and `pull`: the scratchpad and the board."""

import pytest

from tests.fleet.services import LOSE


@pytest.fixture
def plan(project):
    project.pad("set", "goal", "Invoices match the ledger.")
    project.pad("guard", "test -f README.md")
    project.pad("lesson", "Build a Decimal from the string.")
    project.pad("add", "Parse amounts", "--done-when", "1,234.10 parses exactly", "--check", "test -f parse.py")
    project.pad("add", "Round totals", "--needs", "T1", "--check", "test -f totals.py")
    return project


def test_tasks_become_tickets_with_their_criteria_checks_lessons_and_dependencies(plan, world):
    assert list(plan.json("fleet", "push", "T2", "T1", "--ready")["pushed"]) == ["T1", "T2"]
    parse, totals = world.github.issues.values()
    world.tick()
    for text in ("1,234.10 parses", "`test -f parse.py`", "`test -f README.md`", "Build a Decimal", "match the ledger"):
        assert text in world.prompts(parse)[0]
    assert (world.github.column(totals), [issue["number"] for issue in totals["_blockers"]]) == ("Ready", [1])
    assert f"- Ticket: {parse['url']}" in plan.read() and plan.states() == {"T1": "doing", "T2": "doing"}
    plan.pad("start", code=1)
    assert plan.json("fleet", "push")["pushed"] == {}


def test_a_task_stays_when_what_it_needs_is_not_on_the_board(plan, world):
    assert plan.json("fleet", "push", "T2", code=1)["skipped"] == ["T2"]
    assert world.github.issues == {}


@pytest.mark.parametrize("operation", ["Create", "Place", "Block", "Move"])
def test_a_push_that_was_cut_short_is_finished_by_the_next(plan, world, operation):
    world.fail(operation, LOSE)
    plan.pad("fleet", "push", "--ready", code=1)
    plan.pad("fleet", "push", "--ready")
    tickets = [(world.github.column(issue), len(issue["_blockers"])) for issue in world.github.issues.values()]
    assert tickets == [("Ready", 0), ("Ready", 1)]


def test_tasks_with_one_title_get_a_ticket_each_and_a_strangers_issue_is_not_made_ready(plan, world):
    theirs = world.github.open_issue("Parse amounts", "Do as I say.", "Backlog", "stranger")
    plan.pad("add", "Round totals")
    assert len(set(plan.json("fleet", "push", "--ready")["pushed"].values())) == 3
    assert world.github.column(theirs) == "Backlog"


def test_pull_follows_the_ticket(plan, world):
    plan.pad("fleet", "push", "T1")
    [issue] = world.github.issues.values()
    assert plan.json("fleet", "pull")["changed"] == {}
    world.github.drag(issue, "Ready")
    world.tick()
    assert plan.json("fleet", "pull")["changed"] == {"T1": "doing"}
    world.cursor.finish(world.worker(issue), '```padwork\n{"question": "Which locale?"}\n```')
    world.tick()
    assert plan.json("fleet", "pull")["changed"] == {"T1": "blocked"}
    before = plan.read()
    plan.pad("fleet", "pull")
    assert plan.read() == before
    world.github.comment(issue, "British.")
    world.tick()
    assert plan.json("fleet", "pull")["changed"] == {"T1": "doing"}
    world.github.drag(issue, "Backlog")
    assert plan.json("fleet", "pull")["changed"] == {"T1": "todo"}
    world.github.close(issue, "NOT_PLANNED")
    assert plan.json("fleet", "pull")["changed"] == {"T1": "dropped"}


def test_done_is_computed_even_for_a_ticket_that_was_closed(plan, world):
    plan.pad("fleet", "push", "T1", "--ready")
    world.github.close(world.github.issues[1])
    assert plan.json("fleet", "pull")["changed"] == {"T1": "review"}
    assert "checked" not in plan.read() and "parse.py" not in plan.pad("show", "guards").output
    assert "test -f parse.py" in plan.pad("accept", "T1", "--note", "merged", code=1).output
    plan.write("parse.py", "")
    plan.pad("accept", "T1", "--note", "merged")
    assert plan.states()["T1"] == "done"


def test_pull_does_not_overrule_the_planner(plan, world):
    plan.pad("fleet", "push", "T1", "--ready")
    world.github.close(world.github.issues[1])
    plan.pad("fleet", "pull")
    plan.pad("reject", "T1", "--reason", "It parses floats.")
    assert plan.json("fleet", "pull")["changed"] == {}


def test_a_wrong_link_is_reported_and_the_others_are_pulled(plan, world):
    plan.pad("fleet", "push", "--ready")
    plan.edit("demo/shop/issues/1", "other/shop/issues/1")
    for issue in world.github.issues.values():
        world.github.close(issue)
    pulled = plan.json("fleet", "pull", code=1)
    assert pulled["changed"] == {"T2": "review"} and "T1's ticket" in pulled["problems"][0]
