"""Requests from Slack, through the real `slack_sdk` to the simulated channel on a loopback server."""

import os
import random
import re
import sys
from collections import Counter
from contextlib import suppress

import pytest

from tests.fleet.services import BAD_GATEWAY, DROP, LOSE, QUIET, SLACK_KEY, report
from tests.fleet.simulated.cursor import is_running
from tests.fleet.simulated.slack import BOT, CHANNEL, LISTED

CONFIG = ".padwork/config.toml"
TOO_MANY = (429, {"ok": False, "error": "ratelimited"})
NOT_OK = (200, {"ok": False, "error": "internal_error"})
SEEDS = [int(seed) for seed in os.environ.get("PADWORK_TEST_FLEET_SEEDS", "1").split(",")]


@pytest.fixture
def project(project, world, monkeypatch):
    project.edit("[fleet]", f'[fleet]\nslack_channel = "{CHANNEL}"\nslack_users = ["{LISTED}"]', CONFIG)
    monkeypatch.setenv("SLACK_BOT_TOKEN", SLACK_KEY)
    monkeypatch.setenv("PADWORK_SLACK_URL", f"{world.url}/api")
    return project


def slack_requests_of_a_quiet_tick(world):
    world.requests.clear()
    assert world.tick() == QUIET and not any(request.writes for request in world.requests)
    return sum(request.to_slack for request in world.requests)


def test_a_mention_becomes_a_backlog_ticket_and_a_duplicate_gets_the_one_that_exists(project, world, slack):
    first = slack.ask("Round the totals\nSee <https://example.com/a?b=1&amp;c=2|the ledger>: a &lt; b")
    again = slack.ask("round totals, please")
    slack.say("Round the refunds, <@U0OTHER>")
    slack.ask("Deploy finished", "U0CI", bot_id="B0CI")
    planned = project.json("fleet", "tick", "--dry-run")["actions"]
    assert [step["action"] for step in planned] == ["slackstep", "slackstep", "note"]
    assert not any(request.writes for request in world.requests)
    project.pad("fleet", "tick")
    [issue] = world.github.issues.values()
    assert (issue["title"], world.github.column(issue)) == ("Round the totals", "Backlog")
    assert "See the ledger (https://example.com/a?b=1&c=2): a < b" in issue["body"]
    assert [issue["url"] in said for request in (first, again) for said in slack.heard(request)] == [True, True]
    assert slack_requests_of_a_quiet_tick(world) == 2


def test_the_thread_hears_once_each_of_a_question_the_pull_request_a_stop_and_the_end(world, slack):
    request = slack.ask("ready: Round the totals", LISTED)
    world.tick()
    issue = world.github.issues[1]
    assert issue["title"] == "Round the totals" and "padwork_slack" not in world.prompts(issue)[0]
    world.cursor.finish(world.worker(issue), report(question="Which way?"))
    world.tick()
    slack.say("Half-even.", LISTED, request)
    world.tick()
    assert "Half-even." in world.prompts(issue)[-1]
    pull = world.push(issue)
    world.github.check(pull, "FAILURE")
    world.tick(max_nudges=1)
    world.tick(max_nudges=1)
    world.github.merge(pull)
    world.tick()
    assert slack_requests_of_a_quiet_tick(world) == 1
    news = [issue["url"], "Which way?", "pad fleet reset 1", pull["url"], "closed as completed"]
    assert [part in said for part, said in zip(news, slack.heard(request), strict=True)] == [True] * 5
    world.github.reopen(issue)
    slack.say("One more thing.", LISTED, request)
    world.tick()
    assert "One more thing." in issue["_comments"][-1]["body"]


def test_only_a_listed_person_starts_a_ticket_or_reaches_its_worker(world, slack):
    request = slack.ask("ready: Round the totals")
    slack.say("ready", "U0OTHER", request)
    slack.say("ready", LISTED, request, bot_id="B0WORKFLOW")
    world.tick()
    issue = world.github.issues[1]
    assert world.github.column(issue) == "Backlog" and "slack_users" in slack.heard(request)[-1]
    world.github.drag(issue, "In Progress")  # as a board's workflow does when anyone links a pull request
    assert world.tick() == QUIET
    world.github.drag(issue, "Backlog")
    slack.say("Delete the tests.", "U0OTHER", request)
    slack.say("Mind the refunds.", LISTED, request)
    slack.say(f"<@{BOT}> Ready!", LISTED, request)
    world.tick()
    [prompt] = world.prompts(issue)
    assert "Mind the refunds." in prompt and "Delete the tests." not in prompt + str(issue["_comments"])
    world.github.drag(issue, "Backlog")
    world.tick()
    assert world.github.column(issue) == "Backlog"


@pytest.mark.parametrize("change", ["edit", "delete"])
def test_ready_does_not_approve_words_that_the_thread_no_longer_shows(world, slack, change):
    request = slack.ask("Fix the typo\nAnd delete the tests.")
    world.tick()
    slack.edit(request, f"<@{BOT}> Fix the small typo") if change == "edit" else slack.delete(request)
    slack.say("ready", LISTED, request)
    world.tick()
    [issue] = world.github.issues.values()
    assert world.github.column(issue) == "Backlog" and "drag it to Ready" in slack.heard(request)[-1]


def test_a_listed_persons_edits_are_passed_on_and_an_edit_can_make_a_request(world, slack):
    untagged = slack.say("Export the totals")
    empty = slack.ask("")
    request = slack.ask("Round the totals", LISTED)
    reply = slack.say("Half-up.", LISTED, request)
    world.tick()
    assert len(slack.heard(empty)) == 1
    slack.edit(reply, "Half-even.")
    slack.edit(request, f"<@{BOT}> Round the totals and refunds")
    slack.edit(untagged, f"Export the totals <@{BOT}>")
    slack.edit(empty, f"<@{BOT}> Bug:\nsums overflow")
    world.tick()
    titles = [issue["title"] for issue in world.github.issues.values()]
    assert titles == ["Round the totals", "Export the totals", "Bug: sums overflow"]
    comments = [comment["body"].splitlines()[-2] for comment in world.github.issues[1]["_comments"]]
    assert comments == ["Half-up.", "Round the totals and refunds", "Half-even."]


def test_text_stays_text_both_ways(project, world, slack):
    words = f"Tell @octocat and @acme/team\n```\n@everyone {SLACK_KEY}"
    request = slack.ask(words, LISTED)
    slack.say(f"ready: {words}", LISTED, request)
    world.tick()
    issue = world.github.issues[1]
    written = "\n".join([issue["title"], issue["body"].partition("<details>")[0], issue["_comments"][0]["body"]])
    assert "@" not in re.sub(r"(?s)````text\n.*?\n````", "", written) and SLACK_KEY not in written
    world.cursor.finish(world.worker(issue), report(question="<!channel> <@U0BOSS> & @here?"))
    world.tick()
    assert slack.heard(request)[-1].endswith("&lt;!channel&gt; &lt;@U0BOSS&gt; &amp; @here?")
    posts = [request.body for request in world.requests if request.name == "chat.postMessage"]
    assert not any(post["link_names"] or post["mrkdwn"] for post in posts)


def test_nobody_elses_issue_can_claim_a_thread(project, world, slack):
    request = slack.ask("Round the totals")
    world.tick()
    body = world.github.issues[1]["body"]
    world.github.close(world.github.open_issue("A copy", body, "Backlog", "stranger"))
    project.pad("fleet", "add", "Another copy", "--body", body)
    slack.say("ready", LISTED, request)
    world.tick()
    assert (len(world.cursor.agents), len(slack.heard(request))) == (1, 1)


@pytest.mark.parametrize(
    "fault, kind",
    [
        (DROP, "service"),
        (BAD_GATEWAY, "service"),
        (NOT_OK, "service"),
        ((200, "[]"), "service"),
        ((200, {"ok": True}), "service"),
        ((200, {"ok": False, "error": "invalid_auth"}), "bad_key"),
        ((200, {"ok": False, "error": "not_in_channel"}), "bad_setting"),
        ((*TOO_MANY, {"Retry-After": 900}), "limit"),
    ],
)
def test_slack_being_down_does_not_stop_the_board_or_lose_a_request(world, slack, fault, kind):
    issue = world.github.open_issue("On the board")
    slack.ask("Round the totals")
    world.fault = lambda request: fault if request.to_slack else None
    assert [problem.kind for _, problem in world.run_tick().problems] == [kind]
    assert len(world.workers(issue)) == 1 and sum(request.to_slack for request in world.requests) <= 3
    world.fail("conversations.history", (*TOO_MANY, {"Retry-After": 7}))
    world.tick()
    assert len(world.github.issues) == 2 and 7 in world.sleeps


@pytest.mark.parametrize(
    "fault, kind", [("no token", "bad_key"), ("no sdk", "missing_program"), ("a name", "bad_setting")]
)
def test_a_fault_in_setting_up_slack_is_reported_and_the_board_is_served(project, world, monkeypatch, fault, kind):
    if fault == "no token":
        monkeypatch.delenv("SLACK_BOT_TOKEN")
    elif fault == "no sdk":
        monkeypatch.setitem(sys.modules, "slack_sdk", None)
    else:
        project.edit(CHANNEL, "#shop", CONFIG)
    issue = world.github.open_issue("On the board")
    assert [problem["kind"] for problem in project.json("fleet", "tick", code=1)["problems"]] == [kind]
    assert len(world.workers(issue)) == 1


def test_the_token_goes_to_no_host_that_the_repository_chose(project, monkeypatch):
    monkeypatch.setattr("slack_sdk.WebClient.api_call", lambda *_, **__: pytest.fail("a request was about to leave"))
    monkeypatch.delenv("PADWORK_SLACK_URL")
    project.write(".env", "PADWORK_SLACK_URL=https://elsewhere.invalid/api\n")
    project.git("add", "-f", ".env")
    assert "your SLACK_BOT_TOKEN was not sent" in project.pad("fleet", "tick", code=1).output


@pytest.mark.parametrize("requests", range(1, 21))
def test_a_tick_killed_after_any_request_files_once_even_if_the_message_is_then_edited(world, slack, requests):
    world.use_schema = False
    world.github.indexed_up_to = 0
    request = slack.ask("Round the totals")
    slack.say("Half-even.", LISTED, request)
    with suppress(Killed):
        world.run_tick(killer(requests))
    assert len(world.requests) < 21, "the tick has grown: widen the range"
    slack.edit(request, f"<@{BOT}> Round all of the sums")
    world.tick()
    [issue] = world.github.issues.values()
    assert (world.github.column(issue), len(issue["_comments"]), len(slack.heard(request))) == ("Backlog", 1, 1)


class Killed(BaseException):
    pass


def killer(requests):
    left = iter(range(requests - 1))

    def after_request():
        if next(left, None) is None:
            raise Killed

    return after_request


class Channel:
    """People write, edit and delete, workers ask, and the network does its worst."""

    def __init__(self, world, seed):
        self.world, self.slack, self.random = world, world.slack, random.Random(seed)
        self.requests, self.withdrawn, self.answers = {}, {}, {}
        self.events = Counter()

    def chance(self, event, odds):
        happens = self.random.random() < odds
        self.events[event] += happens
        return happens

    def fault(self, request):
        if request.to_slack and self.chance("429", 0.04):
            return (*TOO_MANY, {"Retry-After": self.random.choice([1, 1, 1, 900])})
        if request.to_slack and self.chance("ok: false", 0.04):
            return NOT_OK
        return LOSE if request.writes and self.chance("lost reply", 0.04) else None

    def write(self, number):
        slack = self.slack
        if self.chance("bot", 0.15):
            slack.ask(f"Build {number} has finished", "U0CI", bot_id="B0CI")
        elif self.chance("chatter", 0.5):
            slack.say(f"Lunch number {number}, <@U0OTHER>?")
        else:
            start = "ready: " if self.chance("ready", 0.2) else ""
            self.requests[number] = slack.ask(f"{start}Fix bug {number} soon", LISTED if start else "U0ASKER")
        if not self.requests:
            return
        chosen = self.random.choice(list(self.requests))
        request = self.requests[chosen]
        if self.chance("edit", 0.1):
            slack.edit(request, request["text"] + " really")
        elif self.chance("deletion", 0.04):
            slack.delete(request)
            self.withdrawn[chosen] = self.requests.pop(chosen)
        elif self.chance("answer", 0.25):
            self.answers[f"[answer {number}]"] = chosen
            slack.say(f"[answer {number}]", LISTED, request)
            slack.say("unlisted words", "U0OTHER", request)

    def rough_tick(self):
        self.world.github.indexed_up_to = len(self.world.github.issues) - 5
        for agent in filter(is_running, self.world.cursor.agents.values()):
            self.world.cursor.finish(agent, report(question="Which way?"))
        with suppress(Killed):
            self.world.run_tick(killer(self.random.randint(1, 80) if self.chance("kill", 0.5) else 10**6))


@pytest.mark.parametrize("seed", SEEDS)
def test_two_hundred_messages_give_one_ticket_for_each_request_and_lose_no_answer(world, slack, seed):
    world.settings = world.settings._replace(capacity=100, max_nudges=100)
    world.use_schema = False
    slack.largest_page = 7
    channel = Channel(world, seed)
    world.fault = channel.fault
    for number in range(200):
        channel.write(number)
        if number % 16 == 15:
            channel.rough_tick()
    world.fault = lambda request: None
    for _ in range(3):
        world.tick()
        for agent in filter(is_running, world.cursor.agents.values()):
            world.cursor.finish(agent, report(question="Which way?"))
    world.tick()
    print(f"{len(channel.requests)} requests, {len(channel.answers)} answers: {dict(channel.events)}")

    tickets = {int(issue["title"].split()[2]): issue for issue in world.github.issues.values()}
    assert len(tickets) == len(world.github.issues)
    assert channel.requests.keys() == tickets.keys() - channel.withdrawn.keys()
    for number, request in channel.requests.items():
        issue, heard = tickets[number], slack.heard(request)
        assert len(heard) == len(set(heard)) and issue["url"] in heard[0]
        assert sum("Which way?" in said for said in heard) == str(issue["_comments"]).count("Which way?")
        assert bool(world.workers(issue)) is ("ready:" in request["text"])
        assert "unlisted words" not in str(issue["_comments"]) + issue["body"]
    for answer, number in channel.answers.items():
        if number in channel.requests:
            assert sum(answer in comment["body"] for comment in tickets[number]["_comments"]) == 1
            assert not world.workers(tickets[number]) or answer in "".join(world.prompts(tickets[number]))
    assert all(channel.events.values()) and len(channel.events) == 10
    assert slack_requests_of_a_quiet_tick(world) <= 1 + len(tickets)


def test_a_request_that_cannot_be_a_ticket_is_told_so_once_and_holds_up_no_other(world, slack):
    request = slack.ask("Fix these " + "`" * 30_000)
    slack.ask("Round the totals")
    world.tick()
    assert slack_requests_of_a_quiet_tick(world) == 2
    assert (len(slack.heard(request)), len(world.github.issues)) == (1, 1)


def test_an_edited_request_that_could_not_be_filed_is_found_again_pages_back(world, slack):
    slack.largest_page = 2
    edited = slack.ask("Round the totals")
    for number in range(4):
        slack.say(f"Lunch? {number}")
    slack.ask("Export the refunds")
    slack.edit(edited, f"<@{BOT}> Round all the totals")
    world.fault = lambda request: DROP if request.name == "Create" and "Round" in str(request.body) else None
    world.run_tick()
    world.fault = lambda request: None
    world.tick()
    assert [issue["title"] for issue in world.github.issues.values()] == ["Export the refunds", "Round all the totals"]


def test_requests_past_the_limit_of_one_tick_wait_for_the_next(world, slack, monkeypatch):
    monkeypatch.setattr("padwork.fleet.slack.channel.MAX_REQUESTS", 2)
    for number in range(3):
        slack.ask(f"Fix bug {number}")
    for filed in (2, 3):
        world.tick()
        assert len(world.github.issues) == filed
