"""What a quiet tick costs in Slack, and that the bookmark which keeps it low only saves reading."""

import pytest

from tests.fleet.services import BAD_GATEWAY, DROP, LIMITED_AS_200, LOSE, QUIET
from tests.fleet.simulated.slack import BOT, CHANNEL, LISTED

BOOKMARK = f"padwork-slack-{CHANNEL}"
FORBIDDEN = (200, {"errors": [{"type": "FORBIDDEN", "message": "Resource not accessible by integration"}]})


@pytest.fixture(autouse=True)
def short_pages(slack):
    slack.largest_page = 20


def chatter(slack, count, thread=None):
    for number in range(count):
        slack.say(f"Lunch, <@U0OTHER>? {number}", thread=thread)


def slack_calls(world):
    return [request.name for request in world.requests if request.to_slack]


def titles(world):
    return [issue["title"] for issue in world.github.issues.values()]


def end_and_bury(world, issue):
    """Close the ticket, and change so many other issues that only a search finds it."""
    world.github.close(issue)
    world.tick()
    for number in range(100):
        world.github.open_issue(f"Other {number}", column="Backlog")


def nothing(world):
    pass


def only_chatter(world):
    chatter(world.slack, 3)


def pages_of_chatter(world):
    chatter(world.slack, 70)


def refused_requests(world):
    world.slack.ask("")
    world.slack.ask("Fix these " + "`" * 30_000)


def a_duplicate(world):
    world.github.open_issue("Round the totals", column="Backlog")
    world.slack.ask("Round the totals")


def an_edited_duplicate(world):
    a_duplicate(world)
    world.tick()
    world.slack.edit(world.slack.messages[0], f"<@{BOT}> Round the totals, please")


def a_closed_ticket(world):
    world.slack.ask("Round the totals")
    world.tick()
    end_and_bury(world, world.github.issues[1])


def an_open_ticket(world):
    world.slack.ask("Round the totals")


def a_long_thread(world):
    chatter(world.slack, 70, world.slack.ask("Round the totals"))


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize(
    "state, threads",
    [
        (nothing, 0),
        (only_chatter, 0),
        (pages_of_chatter, 0),
        (refused_requests, 0),
        (a_duplicate, 0),
        (an_edited_duplicate, 0),
        (a_closed_ticket, 0),
        (an_open_ticket, 1),
        (a_long_thread, 1),
    ],
)
def test_a_quiet_tick_makes_one_slack_request_and_one_for_each_open_thread(world, slack, state, threads, dry_run):
    state(world)
    world.tick()
    for _ in range(2):
        world.requests.clear()
        assert world.tick(dry_run=dry_run) == QUIET
        assert slack_calls(world) == ["conversations.replies"] * threads + ["conversations.history"]
        assert sum(request.to_github for request in world.requests) == 5 + threads
        assert not any(request.writes for request in world.requests)
        chatter(slack, 2)


def test_steady_chatter_never_costs_a_second_request_and_seldom_a_write(world, slack):
    slack.largest_page = 999
    request = slack.ask("Round the totals")
    world.tick()
    world.requests.clear()
    for _ in range(12):
        chatter(slack, 100)
        chatter(slack, 100, request)
        world.tick()
    assert slack_calls(world) == ["conversations.replies", "conversations.history"] * 12
    assert [request.name for request in world.requests].count("EditLabel") == 2


def test_a_long_thread_still_passes_on_replies_and_edits_to_its_latest(world, slack):
    request = slack.ask("Round the totals")
    chatter(slack, 70, request)
    reply = slack.say("Half-up.", LISTED, request)
    world.tick()
    slack.edit(reply, "Half-even.")
    slack.say("ready", LISTED, request)
    world.tick()
    assert "Half-even." in world.prompts(world.github.issues[1])[0]


def test_a_first_dry_run_says_that_it_would_write_the_bookmark_and_does_not(world, slack):
    chatter(slack, 3)
    [line] = world.tick(dry_run=True)
    assert BOOKMARK in line and not any(request.writes for request in world.requests)


@pytest.mark.parametrize("fault", [DROP, LOSE, BAD_GATEWAY, FORBIDDEN, LIMITED_AS_200, (200, {"data": {"x": 1}})])
@pytest.mark.parametrize("names", [("Label",), ("CreateLabel", "EditLabel")], ids=["read", "write"])
def test_a_bookmark_that_fails_neither_fails_the_tick_nor_loses_or_repeats_a_request(world, slack, names, fault):
    def is_for_the_bookmark(request):
        return request.name in names and (BOOKMARK in str(request.body) or "bookmark" in str(request.body))

    world.fault = lambda request: fault if is_for_the_bookmark(request) else None
    requests = [slack.ask(""), slack.ask("Round the totals"), slack.ask("Round totals!")]
    world.tick()
    requests.append(slack.ask("Export the refunds"))
    chatter(slack, 45)
    world.tick()
    world.tick()
    assert any(map(is_for_the_bookmark, world.requests))
    assert titles(world) == ["Round the totals", "Export the refunds"]
    assert [len(slack.heard(request)) for request in requests] == [1, 1, 1, 1]


@pytest.mark.parametrize("change", ["deleted", "emptied", "moved on"])
def test_a_bookmark_that_someone_changed_is_made_again_from_the_whole_channel(world, slack, change):
    slack.largest_page = 999
    old = slack.ask("Round the totals")
    world.tick()
    end_and_bury(world, world.github.issues[1])
    for reply in slack.replies(old):
        slack.delete(reply)
    slack.ask("Export the refunds")
    chatter(slack, 1100)
    label = world.github.labels[BOOKMARK]
    if change == "deleted":
        world.github.labels.clear()
    else:
        label["description"] = None if change == "emptied" else label["description"].replace("to 18", "to 19")
    world.tick()
    assert [title for title in titles(world) if "Other" not in title] == ["Round the totals", "Export the refunds"]
    world.requests.clear()
    assert world.tick() == QUIET and len(slack_calls(world)) == 2


def test_another_apps_token_does_not_inherit_the_bookmark(world, slack):
    slack.say("<@U0NEW> Round the totals")
    world.tick()
    assert world.slack_key not in str(world.github.labels) and not titles(world)
    world.slack_key = "xoxb-another-dummy"
    slack.bot = "U0NEW"
    world.tick()
    assert titles(world) == ["Round the totals"]


def test_a_request_written_between_two_pages_is_not_passed_over_for_a_later_edit(world, slack):
    chatter(slack, 30)

    def meanwhile(request):
        if request.name == "conversations.history" and request.body.get("cursor") and len(slack.messages) == 30:
            slack.ask("Round the totals")
            slack.edit(slack.messages[0], "Dinner?")

    world.fault = meanwhile
    world.tick()
    world.tick()
    assert titles(world) == ["Round the totals"]


def test_an_edit_makes_a_request_as_far_back_as_one_slack_request_reaches(world, slack):
    slack.largest_page = 999
    chatter(slack, 999)
    world.tick()
    slack.edit(slack.messages[0], f"<@{BOT}> Round the totals")
    world.tick()
    assert titles(world) == ["Round the totals"]


def test_a_ticket_that_kept_the_bookmark_itself_carries_on(world, slack):
    """As release 0.2.0 wrote it."""
    request = slack.ask("Round the totals")
    line = (
        f'<!-- padwork_slack {{"channel":"{CHANNEL}","ts":"{request["ts"]}","bot":"{BOT}","asker":"{LISTED}",'
        f'"words":"0123456789","state":"following","done":[],"replies_after":"0",'
        f'"channel_read_to":"{request["ts"]}"}} -->'
    )
    issue = world.github.open_issue("Renamed since", f"{line}\nRound the totals", "Backlog")
    slack.say(f"Filed as <{issue['url']}>", BOT, request, bot_id="B0BOT")
    slack.say("ready", LISTED, request)
    world.tick()
    assert (titles(world), len(world.workers(issue)), len(slack.heard(request))) == (["Renamed since"], 1, 1)
