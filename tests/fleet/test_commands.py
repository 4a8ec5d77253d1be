"""The `pad fleet` commands, as typed."""

import json
import re
from pathlib import Path

import pytest

import padwork.fleet
from tests.fleet.services import GITHUB_KEY, LIMITED_AS_200, LOSE
from tests.fleet.simulated.queries import SCHEMA, checked
from tests.rig import need

CONFIG = ".padwork/config.toml"


def operations():
    return [path.read_text(encoding="utf-8") for path in Path(padwork.fleet.__file__).parent.glob("*.graphql")]


def test_every_operation_fits_githubs_schema():
    need(SCHEMA)
    assert [checked(source)[1] for source in operations()] == [[]] * 5


def test_no_operation_merges():
    assert not re.search(r"(mergePullRequest|AutoMerge|enqueuePullRequest)", "".join(operations()))


@pytest.mark.parametrize("selection", ["issues(first: 101) { totalCount }", "issues { totalCount }", "isues"])
def test_the_test_github_refuses_what_github_would(selection):
    need(SCHEMA)
    assert len(checked(f'{{ repository(owner: "a", name: "b") {{ {selection} }} }}')[1]) == 1


def test_init_adds_the_missing_columns_keeps_the_cards_and_saves_the_settings(project, world, monkeypatch):
    world.github.options = [{**world.github.options[0], "id": name, "name": name} for name in ("Todo", "In progress")]
    issue = world.github.open_issue("Old", column="Todo")
    assert "no column Backlog, Ready, Done" in project.pad("fleet", "tick", code=1).output
    project.write(CONFIG, "slow_after = 5")
    monkeypatch.setenv("PADWORK_GITHUB_URL", world.url)
    board = "https://github.com/orgs/demo/projects/1/views/2"
    said = project.pad("fleet", "init", "--repository", "demo/shop", "--project", board).output
    assert "added Backlog, Ready, Done" in said and "`repo` and `project`" in said
    assert world.github.column(issue) == "Todo"
    assert project.read(CONFIG) == f'slow_after = 5\n[fleet]\nrepository = "demo/shop"\nproject = "{board}"\n'
    assert project.json("fleet", "init")["added"] == []


@pytest.mark.parametrize("start, line_end", [("", "\n"), ("\ufeff", "\r\n")])
def test_init_changes_settings_that_are_there_and_keeps_the_rest(project, start, line_end):
    project.edit('project = "demo/1"', 'project = "demo/9" # the board\ncapacity = 3', CONFIG)
    before = project.read(CONFIG).replace("\n", line_end)
    project.write(CONFIG, start + before)
    project.pad("fleet", "init", "--project", "demo/1")
    assert project.read(CONFIG) == before.replace("demo/9", "demo/1")


def test_a_dry_run_shows_the_actions_and_takes_none(project, world):
    for n in range(12):
        world.github.open_issue(f"Ticket {n}")
    planned = project.json("fleet", "tick", "--dry-run")["actions"]
    assert not any(request.writes for request in world.requests)
    assert [action["ticket"] for action in planned if action["action"] == "launch"] == list(range(1, 11))
    assert project.json("fleet", "tick")["actions"] == planned


def test_a_project_has_its_own_worker_prompt_and_workers_get_no_token(project, world):
    first = world.github.open_issue("First")
    project.pad("fleet", "tick")
    project.write(".padwork/roles/worker.md", "Write in Rust.")
    second = world.github.open_issue("Second")
    project.pad("fleet", "tick")
    assert world.prompts(first)[0].startswith("You turn one ticket into one pull request.")
    assert world.prompts(second)[0].startswith("Write in Rust.\n\n## Reporting back")
    assert GITHUB_KEY not in json.dumps([request.body for request in world.requests])


def test_every_keeps_ticking_through_a_rate_limit(project, world, monkeypatch):
    pauses = []

    def pause(seconds):
        pauses.append(seconds)
        if len(pauses) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr("padwork.fleet.commands.sleep", pause)
    world.github.open_issue("Round totals")
    world.fail("Cards", (*LIMITED_AS_200, {"Retry-After": 900}))
    printed = project.pad("fleet", "tick", "--every", "3m", "--json", code=1).stdout
    assert [(len(tick["problems"]), len(tick["actions"])) for tick in map(json.loads, printed.splitlines())] == [
        (1, 0),
        (0, 3),
    ]
    assert pauses == [900, 180]
    assert "a minute or more" in project.pad("fleet", "tick", "--every", "3", code=2).output


def test_status_and_log_show_the_board_and_the_agents_with_no_cursor_key(project, world, monkeypatch):
    monkeypatch.delenv("CURSOR_API_KEY")
    issue, pull = world.in_review("Round totals")
    world.github.block(world.github.open_issue("Export \x1b[2Jtotals"), issue)
    world.github.open_issue("Some day", column="Backlog")
    agent = f"https://cursor.com/agents/{world.worker(issue)['id']}"
    first = ["#1 Round totals · In Progress · waiting for review", f"    {pull['url']}", f"    {agent}"]
    head, *rest = project.pad("fleet", "status").stdout.splitlines()
    assert head.endswith("Backlog 1 · Ready 1 · In Progress 1 · Done 0 · capacity 10")
    assert rest == [*first, "#3 Export [2Jtotals · Ready · blocked by #1"]
    assert project.pad("fleet", "log", "round", "TOTALS").stdout.splitlines() == first
    assert project.json("fleet", "log", '" repo:other/secrets')["tickets"] == []
    [*_, search] = (request for request in world.requests if request.name == "Search")
    assert search.body["variables"]["words"] == 'repo:demo/shop is:issue "repo" "other" "secrets"'


def test_reset_lets_a_stopped_ticket_carry_on_and_mends_a_damaged_block(project, world):
    issue = world.started()
    for _ in range(3):
        world.cursor.finish(world.worker(issue))
        world.tick(max_nudges=1)
    assert "stopped" in project.pad("fleet", "status").output
    project.pad("fleet", "reset", 1)
    assert world.tick(max_nudges=1) == ["#1 send follow-up 1"]
    issue["body"] = issue["body"].replace('"attempt": 1', '"attempt": one')
    assert "damaged" in project.pad("fleet", "tick", code=1).output
    project.pad("fleet", "reset", 1)
    world.tick()
    assert (len(world.workers(issue)), world.block(issue)["attempt"]) == (1, 1)
    assert project.refusal("fleet", "reset", 9) == "not_found"


def test_add_files_each_title_once(project, world):
    def add(*args):
        added = project.json("fleet", "add", *args)
        return added["number"], added["column"], added["duplicate"]

    assert add("Convert CSV to JSON") == (1, "Backlog", False)
    assert add("convert the  CSVs to json!", "--ready") == (1, "Backlog", True)
    assert add("Convert JSON to CSV", "--ready") == (2, "Ready", False)
    assert add("Convert JSON to CSV", "--force") == (3, "Backlog", False)
    for n in range(150):
        world.github.open_issue(f"Newer {n}", column="Done")
    world.github.close(world.github.issues[1], "NOT_PLANNED")
    assert add("Convert CSV to JSON") == (1, "Backlog", True)
    world.github.close(world.github.issues[1])
    assert add("Convert CSV to JSON") == (154, "Backlog", False)
    assert project.refusal("fleet", "add", " ") == "bad_input"


def test_an_add_whose_reply_was_lost_is_finished_by_the_next(project, world):
    world.fail("Create", LOSE)
    project.pad("fleet", "add", "Round totals", code=1)
    project.pad("fleet", "add", "Round totals")
    assert [world.github.column(issue) for issue in world.github.issues.values()] == ["Backlog"]


def test_a_new_ticket_holds_no_key_and_no_block(project, world):
    project.pad("fleet", "add", "A copy", "--ready", "--body", f"{GITHUB_KEY} {world.started()['body']}")
    copy = world.github.issues[2]
    world.tick()
    assert copy["body"].startswith("[key hidden]") and world.block(copy)["worker_id"] == world.worker(copy)["id"]


@pytest.mark.parametrize(
    "old, new, message",
    [
        ('"demo/shop"', '"shop"', '`repository` must be "OWNER/NAME"'),
        ('"demo/1"', '"Roadmap"', '`project` must be "OWNER/NUMBER" or its URL'),
        ('"demo/shop"', '"demo/other"', "no repository demo/other"),
        ('"demo/1"', '"demo/2"', "no project demo/2"),
        ('github_url = "http://', 'github_url = "', "is not an http or https address"),
    ],
)
def test_a_wrong_setting_gets_one_message(project, old, new, message):
    project.edit(old, new, CONFIG)
    said = project.pad("fleet", "tick", code=1).output
    assert message in said and said.count("Next:") == 1


def test_keys_come_from_the_environment_or_env_files(project, monkeypatch):
    monkeypatch.setenv("PADWORK_GITHUB_TOKEN", "a-wrong-dummy")
    assert "GitHub refused the key" in project.pad("fleet", "status", code=1).output
    monkeypatch.delenv("PADWORK_GITHUB_TOKEN")
    assert "There is no key for GitHub" in project.pad("fleet", "status", code=1).output
    project.write(".env.local", f"GH_TOKEN={GITHUB_KEY}\n")
    assert project.json("fleet", "status")["capacity"] == 10


@pytest.mark.parametrize("setting, key", [("github_url", "PADWORK_GITHUB_TOKEN"), ("cursor_url", "CURSOR_API_KEY")])
def test_no_key_goes_to_a_host_that_the_repository_chose(project, world, monkeypatch, setting, key):
    monkeypatch.setattr("httpx2.Client.send", lambda *_, **__: pytest.fail("a request was about to leave"))
    project.edit(f'{setting} = "{world.url}"', f'{setting} = "https://elsewhere.invalid"', CONFIG)
    said = project.pad("fleet", "tick", code=1).output
    assert "config.toml is tracked by git" in said and f"your {key} was not sent" in said
