"""Ticks that overlap do each thing once."""

from contextlib import suppress

import pytest

from tests.fleet.services import BAD_GATEWAY, DROP, FORBIDDEN, LOSE, QUIET, report
from tests.fleet.simulated.slack import LISTED

LOCK = "padwork-tick-1"


def columns(world):
    return [world.github.column(issue) for issue in world.github.issues.values()]


def overlap_after_each_request(world, prepare, check):
    """For each request of a tick, run a second tick, whole, just after it."""
    world.use_schema = False
    moment = 0
    has_overlapped = True
    while has_overlapped:
        moment += 1
        world.forget()
        prepared = prepare()
        world.requests.clear()
        second = []

        def overlap(moment=moment, second=second):
            if len(world.requests) == moment:
                second.append(world.tick())

        assert world.run_tick(overlap).problems == []
        check(prepared)
        assert LOCK not in world.github.labels
        has_overlapped = bool(second)
    assert moment > 20


def test_two_ticks_repeat_no_question_suggestion_or_follow_up_and_do_not_overfill_the_column(world):
    world.settings = world.settings._replace(capacity=3)

    def prepare():
        asking = world.started("Asking")
        reviewed, pull = world.in_review("Reviewed")
        world.cursor.finish(world.worker(asking), report(question="Which way?", tickets=[{"title": "Fix refunds"}]))
        world.github.comment(pull, "Rename this.")
        world.github.open_issue("Next")
        world.github.open_issue("After that")
        return asking, reviewed

    def check(prepared):
        asking, reviewed = prepared
        assert (len(asking["_comments"]), len(world.prompts(reviewed))) == (1, 2)
        assert columns(world) == ["In Progress"] * 3 + ["Ready", "Backlog"]

    overlap_after_each_request(world, prepare, check)


def test_two_ticks_repeat_no_slack_ticket_message_or_answer(world, slack):
    def prepare():
        request = world.slack.ask("Round the totals")
        world.slack.say("Half-even.", LISTED, request)
        return request, world.slack.ask("")

    def check(requests):
        [issue] = world.github.issues.values()
        assert [len(world.slack.heard(request)) for request in requests] == [1, 1]
        assert len(issue["_comments"]) == 1

    overlap_after_each_request(world, prepare, check)


def killed_with_the_lock(world):
    def kill():
        if LOCK in world.github.labels:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        world.run_tick(kill)


@pytest.mark.parametrize("then", ["time passes", "the label is deleted", "its clock was a day ahead"])
def test_a_killed_ticks_lock_holds_the_board_up_only_for_a_while(world, then):
    issue = world.github.open_issue("Round totals")
    killed_with_the_lock(world)
    [line] = world.tick()
    assert LOCK in line and not world.workers(issue)
    if then == "time passes":
        world.wait_out_lock()
    elif then == "the label is deleted":
        world.github.labels.clear()
    else:
        world.now -= 86_400
    world.tick()
    assert len(world.workers(issue)) == 1 and not world.github.labels


def test_an_interrupted_tick_gives_the_lock_back(world, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("padwork.fleet.tick.perform", interrupt)
    world.github.open_issue("Round totals")
    with pytest.raises(KeyboardInterrupt):
        world.tick()
    assert world.requests[-1].name == "DeleteLabel" and not world.github.labels


def test_a_long_tick_keeps_its_lock(world):
    for n in range(5):
        world.github.open_issue(f"Ticket {n}")
    others = []

    def slow_launch():
        if world.requests[-1].name == "POST agents":
            world.now += 400
            others.append(world.tick())

    world.run_tick(slow_launch)
    assert [len(lines) == 1 and LOCK in lines[0] for lines in others] == [True] * 5
    assert world.tick() == QUIET


def test_a_tick_that_slept_past_its_lock_stops_and_leaves_the_new_holders_label(world):
    issue = world.github.open_issue("Round totals")

    def sleep_once():
        if world.requests[-1].name == "Move":
            world.wait_out_lock()
            world.github.labels.clear()
            killed_with_the_lock(world)

    assert LOCK in world.run_tick(sleep_once).lines()[-1]
    assert not world.workers(issue) and LOCK in world.github.labels


@pytest.mark.parametrize("fault", [DROP, LOSE, BAD_GATEWAY])
@pytest.mark.parametrize("name", ["CreateLabel", "Label", "DeleteLabel"])
def test_one_failed_request_neither_stops_the_tick_nor_leaves_the_lock(world, name, fault):
    world.fail(name, fault)
    assert len(world.workers(world.started())) == 1 and not world.github.labels


def test_nothing_is_changed_while_the_lock_cannot_be_had(world):
    issue = world.github.open_issue("Round totals")
    world.fail("CreateLabel", BAD_GATEWAY, times=99)
    assert [problem.kind for _, problem in world.run_tick().problems] == ["service"]
    assert (world.github.column(issue), issue["body"]) == ("Ready", "")


def test_a_token_that_may_make_no_label_is_told_so_and_still_serves_the_board_and_slack(world, slack):
    slack.ask("ready: Round the totals", LISTED)
    world.fail("CreateLabel", FORBIDDEN, times=99)
    assert LOCK in world.tick()[0] and columns(world) == ["In Progress"]
