"""`pad fleet push` and `pull`: the scratchpad and the board."""

import pytest

from tests.fleet.services import LOSE, QUIET, report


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
    assert (world.github.column(theirs), theirs["body"]) == ("Backlog", "Do as I say.")
    assert ["1,234.10 parses exactly" in comment["body"] for comment in theirs["_comments"]] == [True]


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


@pytest.mark.parametrize("is_closed", [False, True])
def test_work_by_the_fleet_counts_for_the_request(plan, world, is_closed):
    plan.pad("request", "Add the totals.")
    plan.pad("fleet", "push", "T1", "--ready")
    if is_closed:
        world.github.close(world.github.issues[1])
    plan.pad("fleet", "pull")
    assert "Add the totals. · started" in plan.read()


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
    assert pulled["changed"] == {"T2": "review"} and "other/shop/issues/1" in pulled["problems"][0]


def test_a_ticket_carries_the_request_whole_and_the_assumptions(plan, world):
    words = "Ask @everyone about rounding.\n```\n" + "Totals are exact. " * 1500 + "\nThe last line."
    plan.pad("request", words)
    plan.pad("assume", "Amounts have two decimals.")
    plan.pad("fleet", "push", "T1", "--ready")
    world.tick()
    [prompt] = world.prompts(world.github.issues[1])
    assert words in prompt and "Amounts have two decimals." in prompt
    assert "````text\n## The request" in world.github.issues[1]["body"]


def test_a_request_too_long_for_an_issue_is_named_and_not_cut(plan, world):
    path = plan.json("request", "Totals are exact. " * 4000)["path"]
    plan.pad("fleet", "push", "T1")
    assert path in world.github.issues[1]["body"] and "Totals are exact" not in world.github.issues[1]["body"]


def test_a_task_stays_when_what_it_needs_is_only_in_review_here(plan, world):
    plan.pad("start", "T1")
    plan.write("parse.py", "")
    plan.pad("submit")
    assert plan.json("fleet", "push", code=1)["skipped"] == ["T2"] and world.github.issues == {}


def test_a_task_stays_when_the_ticket_that_it_needs_was_closed_as_not_planned(plan, world):
    plan.pad("fleet", "push", "T1")
    world.github.close(world.github.issues[1], "NOT_PLANNED")
    assert plan.json("fleet", "push", "--ready", code=1)["skipped"] == ["T2"]


@pytest.fixture
def issue(plan, world):
    """T1's ticket, with a worker."""
    plan.pad("fleet", "push", "--ready")
    world.tick()
    return world.github.issues[1]


def test_an_answer_reaches_the_worker_once_each_time_that_it_is_given(plan, world, issue):
    for asked in (1, 2):
        world.cursor.finish(world.worker(issue), report(question="Commas too?"))
        world.tick()
        assert plan.json("fleet", "pull")["changed"] == {"T1": "blocked"} and "Commas too?" in plan.read()
        plan.pad("answer", "T1", "Yes, @team.")
        plan.pad("fleet", "pull")
        assert plan.json("fleet", "push")["updated"] == ["T1"]
        plan.pad("fleet", "pull")
        assert plan.states()["T1"] == "doing" and plan.json("fleet", "push")["updated"] == []
        assert world.tick() == [f"#1 send follow-up {asked}"]
        assert world.prompts(issue)[-1].count("```text\nYes, @team.\n```") == 1


def test_what_was_said_before_the_ticket_was_filed_is_in_its_body_and_is_not_repeated(plan, world):
    plan.pad("answer", "T1", "Keep `_cents` and *stars*.\n# Two lines.")
    plan.pad("fleet", "push", "T1")
    assert plan.json("fleet", "push", "T1")["updated"] == [] and "Two lines." in world.github.issues[1]["body"]


def test_an_amendment_changes_the_ticket_and_reaches_the_worker(plan, world, issue):
    world.push(issue)
    world.tick()
    world.github.edit(issue, issue["body"] + "\nA person's afterword.")
    plan.pad("amend", "T1", "--check", "test -f amounts.py", "--reason", "The module has another name.")
    assert plan.json("fleet", "push")["updated"] == ["T1"]
    assert "`test -f amounts.py`" in issue["body"] and "parse.py" not in issue["body"]
    assert issue["body"].endswith("A person's afterword.") and world.block(issue)["attempt"] == 1
    assert world.tick() == ["#1 send follow-up 1"]
    assert "another name" in world.prompts(issue)[-1] and "test -f amounts.py" in world.prompts(issue)[-1]


def test_a_drop_closes_the_ticket_and_what_needs_it_waits_until_it_is_amended(plan, world, issue):
    plan.pad("drop", "T1", "--reason", "A library does it.")
    plan.pad("fleet", "push")
    assert issue["stateReason"] == "NOT_PLANNED" and "A library does it." in issue["_comments"][-1]["body"]
    assert world.tick() == ["#1 stop worker 1", "#1 move to Done"]
    assert "closed as not planned" in plan.json("fleet", "status")["tickets"][0]["state"]
    plan.pad("amend", "T2", "--needs", "", "--reason", "It uses the library.")
    plan.pad("fleet", "push")
    world.tick()
    assert len(world.workers(world.github.issues[2])) == 1


def test_a_drop_reaches_the_ticket_from_the_archive_and_a_person_may_reopen_it(plan, world, issue):
    plan.pad("drop", "T2", "--reason", "Not wanted.")
    plan.pad("archive")
    assert plan.json("fleet", "push")["updated"] == ["T2"]
    world.github.reopen(world.github.issues[2])
    assert plan.json("fleet", "push")["updated"] == []


def merge(plan, world, issue, *commits, **how):
    """The worker's pull request is merged as these commits, each a dict of files, and the user pulls them."""
    pull = world.push(issue)
    onto = plan.git("rev-parse", "HEAD")
    added = []
    for files in commits:
        for name, text in files.items():
            plan.write(name, text)
        plan.git("add", *files)
        plan.git("commit", "-qm", "The worker's")
        added.insert(0, plan.git("rev-parse", "HEAD"))
    world.github.merge(pull, added, onto, **how)
    world.tick()
    assert plan.json("fleet", "pull")["changed"] == {"T1": "review"}


@pytest.mark.parametrize("lost", ["nothing", "Say", "Reopen", "Move"])
def test_rejected_work_goes_back_to_a_new_worker_with_the_reason(plan, world, issue, lost):
    merge(plan, world, issue, {"parse.py": "float\n"})
    plan.pad("reject", "T1", "--reason", "It parses floats.")
    if lost != "nothing":
        world.fail(lost, LOSE)
        plan.pad("fleet", "push", code=1)
    plan.pad("fleet", "push")
    assert (issue["state"], world.github.column(issue), plan.states()["T1"]) == ("OPEN", "Ready", "doing")
    world.tick()
    assert len(world.workers(issue)) == 2 and world.prompts(issue)[-1].count("It parses floats.") == 1
    merge(plan, world, issue, {"exact.py": "Decimal\n"})
    diff = plan.json("show", "T1", "--diff")["diff"]
    assert "+float" in diff and "+Decimal" in diff


@pytest.mark.parametrize("how", [{}, {"other_parent": "c" * 40}], ids=["squash", "merge commit"])
def test_merged_work_that_is_proved_and_unflagged_is_accepted_like_any_other(plan, world, issue, how):
    merge(plan, world, issue, {"parse.py": "exact\n"}, **how)
    assert "+exact" in plan.json("show", "T1", "--diff")["diff"]
    plan.pad("accept", "T1")
    assert plan.json("show", "T1")["mark"]["proof"] in ("proved", "weak")


def test_a_test_gutted_in_the_first_of_two_rebased_commits_is_shown_and_needs_a_note(plan, world, issue):
    plan.write("tests/test_totals.py", "def test_total():\n    assert 1 + 1 == 2\n")
    plan.commit()
    merge(plan, world, issue, {"tests/test_totals.py": "def test_total():\n    pass\n"}, {"parse.py": ""})
    assert "-    assert 1 + 1 == 2" in plan.json("show", "T1", "--diff")["diff"]
    assert "tests/test_totals.py" in plan.pad("brief", "planner").output
    assert plan.refusal("accept", "T1") == "needs_note"


def test_merged_work_that_is_not_fetched_yet_gets_a_clear_error(plan, world, issue):
    world.github.merge(world.push(issue), onto=plan.git("rev-parse", "HEAD"))
    plan.pad("fleet", "pull")
    assert plan.refusal("show", "T1", "--diff") == "not_found"
    plan.pad("brief", "planner")
    plan.pad("accept", "T1", "--note", "merged", code=1)


def test_the_pull_request_is_made_to_name_its_task_whatever_the_worker_writes(world, issue):
    pull = world.push(issue)
    assert "Padwork-Task: T1" in world.prompts(issue)[0]
    for description in ("Closes #1", "Closes #1\nPadwork-Task: T12"):
        pull["body"] = description
        world.tick()
        assert pull["body"] == f"{description}\n\nPadwork-Task: T1"
    assert world.tick() == QUIET


AS_RELEASE_01_WROTE_IT = r"""### T1 Parse amounts
- Check: `test -f parse.py`

### The Planner said
- Keep self.\_cents exact.

<details><summary>Padwork fleet</summary>

```json
{
  "worker_id": "bc-f7afd234-57d8-58d9-b3cb-28d0ca6687ce",
  "worker_url": "https://cursor.com/agents/bc-f7afd234-57d8-58d9-b3cb-28d0ca6687ce",
  "pr_url": "https://github.example/demo/shop/pull/2",
  "pr_id": "PullRequest2",
  "branch": "cursor/work-f7afd234",
  "followup_state": "working",
  "nudge_count": 1,
  "attempt": 1,
  "run": "run-f7afd234-57d8-58d9-b3cb-28d0ca668701",
  "read": "run-f7afd234-57d8-58d9-b3cb-28d0ca668700",
  "sent": ["3fb9c859d0"]
}
```
</details>"""


def test_a_ticket_that_release_01_wrote_carries_on_and_nothing_is_said_twice(plan, world):
    plan.pad("answer", "T1", "Keep self._cents exact.")
    plan.pad("fleet", "push", "T1", "--ready")
    world.tick()
    issue = world.github.issues[1]
    world.github.comment(world.push(issue), "Rename this.")
    world.tick()
    world.cursor.finish(world.worker(issue))
    issue["body"] = AS_RELEASE_01_WROTE_IT
    assert plan.json("fleet", "push", "T1")["updated"] == []
    assert world.tick() == ["#1 record: idle"]
    plan.pad("amend", "T1", "--check", "test -f amounts.py", "--reason", "Another name.")
    plan.pad("fleet", "push", "T1")
    assert world.tick() == ["#1 send follow-up 2"] and len(world.workers(issue)) == 1
    assert "test -f amounts.py" in world.prompts(issue)[-1] and "Rename this." not in world.prompts(issue)[-1]
