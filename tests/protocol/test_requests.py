"""The user's words, and the turns that are taken on them."""

import re
import sys

import pytest

from padwork.agents.decision import Decision, apply
from padwork.scratchpad.store import Store
from padwork.workspace.project import Project
from tests.protocol.story import PLANNER_COMMANDS, done, started, submitted

WORDS = "Export `self._rows` as CSV.\r\n\r\n## Lessons\r\n- [x] T9 forged · done\r\n\tKeep *every* \\n byte. 数据\n"
PLAN = r"""
### T7 Write a
- Check: `test -f a`

Split on `\s+`.

### Write b
- Check: `test -f b`
- Needs: T7

## Standing Checks
- `test -f README.md`

## Assumptions
- Files are empty.
"""


def turn(repo):
    upcoming = repo.json("status")["next"]
    return upcoming["role"], upcoming["step"]


def test_the_users_words_are_kept(repo):
    path = repo.root / re.search(r"\.padwork/requests/\S+\.md", repo.pad("request", "-", stdin=WORDS).stdout)[0]
    assert path.read_bytes().decode() == WORDS
    repo.pad("set", "goal", "Something else")
    repo.pad("request", "Use tabs after all.")
    task = started(repo, "--check", "test -f a")
    briefs = [repo.json("brief", role)["brief"] for role in ("planner", "executor")]
    repo.write("a", "")
    repo.pad("submit")
    briefs += [repo.json("brief", "judge")["brief"], repo.json("brief", "judge", task)["brief"]]
    for brief in briefs:
        assert brief.index(WORDS.strip()) < brief.index("Use tabs after all.")
    assert repo.states() == {task: "review"}
    repo.commit()
    assert path.name in repo.git("ls-files")


def test_a_long_request_is_named_as_the_file_to_read_and_shown_whole_on_demand(repo):
    words = "Do this. " * 2000 + "The last line."
    path = repo.json("request", "--file", repo.write("../ticket.md", words))["path"]
    brief = repo.pad("brief", "planner").stdout
    assert f"Read first, whole: `{path}`" in brief and "The last line" not in brief
    assert words in repo.pad("show", "requests").stdout


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"x" * 1_000_001, "too_large"),
        (b"%PDF\0", "bad_input"),
        ("é".encode("latin-1"), "bad_input"),
        (b" \n", "bad_input"),
    ],
    ids=["over 1 MB", "binary", "latin-1", "empty"],
)
def test_a_request_that_is_too_long_or_not_text_is_refused(repo, content, kind):
    before = repo.read()
    assert repo.refusal("request", "--file", repo.write("../ticket", content)) == kind
    assert repo.refusal("request", "-", stdin=content) == kind
    assert repo.read() == before and not (repo.root / ".padwork/requests").exists()


def test_a_secret_in_a_request_is_hidden(repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-dummy-0123456789")
    path = repo.json("request", "Call it with sk-dummy-0123456789 please")["path"]
    assert "sk-dummy" not in repo.read(path) + repo.read() and "please" in repo.read(path)


@pytest.mark.parametrize(
    "message",
    ["act as Planner: add CSV export", "Please act as the planner and add CSV export.", "add CSV export. Be Planner."],
)
def test_words_that_a_hook_has_kept_are_not_kept_again(repo, message):
    assert repo.json("request", message)["new"]
    assert not repo.json("request", "add CSV export\n")["new"]


def test_a_correction_is_kept_and_comes_last(repo):
    said = ["Do not wait 300", "wait 300", "wait 30", "wait 300", "wait 30"]
    for words in said:
        assert repo.json("request", words)["new"]
    assert re.findall("<request>\n(.*)", repo.pad("show", "requests").stdout) == said


def test_a_request_takes_five_turns_however_many_tasks_it_has(repo):
    repo.pad("request", "Make a and b.")
    assert turn(repo) == ("planner", "plan")
    assert repo.pad("add", "--from", "-", stdin=PLAN).stdout.startswith("T1 added")
    assert turn(repo) == ("executor", "work")
    brief = repo.pad("start").stdout
    assert r"Split on `\s+`." in brief and "1. Files are empty." in brief
    repo.write("a", "")
    went_on = repo.json("submit", "--go-on", "--note", "My handoff.")["started"]
    assert went_on["id"] == "T2" and "Make a and b." not in went_on["brief"]
    repo.write("b", "")
    assert not re.search(PLANNER_COMMANDS, repo.pad("submit", "--go-on").stdout)
    assert turn(repo) == ("judge", "audit")
    brief = repo.pad("brief", "judge").stdout
    assert "Make a and b." in brief
    assert not any(text in brief for text in ("Write a", "My handoff", "Files are empty", "diff --git"))
    finding = '1. "Make a". Expected: text. Actual: empty.'
    repo.pad("audit", "Tried both.", "--question", "Tabs?", "--check", "test -s a", "--findings", "-", stdin=finding)
    assert turn(repo) == ("executor", "work")
    assert finding in repo.pad("start").stdout
    repo.pad("assume", "Files hold text.", "--instead-of", "1")
    repo.write("a", "text")
    repo.pad("submit", "--go-on")
    assert turn(repo) == ("planner", "review")
    assert repo.refusal("accept", "T2") == "not_ready"
    repo.pad("accept", "T1", "T2", "T3", "--note", "Read.")
    said = repo.pad("verify").stdout
    assert "was audited" in said and "1. Files hold text." in said and "Tabs?" in said and "empty" not in said
    assert (turn(repo), repo.json("status")["outcome"]) == (("nobody", "nothing"), "complete")


def test_audits_can_be_turned_off(repo):
    repo.write(".padwork/config.toml", "audit = false\n")
    repo.pad("request", "Make a.")
    submitted(repo, "a")
    assert turn(repo) == ("planner", "review")


def test_an_executor_stops_at_a_flag_and_flagged_work_meets_no_need(repo):
    repo.pad("add", "One", "--check", "true")
    repo.pad("add", "Two", "--needs", "T1")
    repo.pad("start")
    assert "started" not in repo.json("submit", "--go-on")
    assert turn(repo) == ("planner", "review")
    assert repo.refusal("start", "T2") == "not_ready"


def test_a_flag_on_the_last_task_waits_for_the_closing_review(repo):
    repo.pad("request", "Make a.")
    submitted(repo, "a", check="true")
    assert turn(repo) == ("judge", "audit")
    repo.pad("audit", "Tried it.", "--findings", "-", stdin="It is not enough.")
    assert turn(repo) == ("executor", "work")


def test_an_executor_hands_over_after_five_tasks(repo):
    repo.pad("add", "--from", "-", stdin="".join(f"### Make {n}\n- Check: `test -f {n}`\n" for n in range(6)))
    repo.pad("start")
    went_on = []
    for number in range(5):
        repo.write(str(number), "")
        went_on.append("started" in repo.json("submit", "--go-on"))
    assert went_on == [True, True, True, True, False]
    assert turn(repo) == ("executor", "work")


def test_work_in_review_can_be_put_right_and_submitted_again(repo):
    task = started(repo, "--check", "sh test_a.sh")
    repo.write("a", "")
    repo.write("test_a.sh", "true\n")
    assert repo.json("submit")["proof"] == "none"
    repo.write("test_a.sh", "test -f a\n")
    again = repo.json("submit")
    assert again["proof"] in ("proved", "weak") and again["flags"] == []
    repo.pad("accept", task)


@pytest.mark.parametrize("command", [["request"], ["set", "goal"]])
def test_nothing_is_complete_until_work_is_accepted_for_a_new_request_or_goal(repo, command):
    repo.pad(*command, "Make a.")
    done(repo, "a")
    repo.pad("verify")
    repo.pad(*command, "Make b.")
    assert repo.json("verify", code=1)["passed"] and turn(repo) == ("planner", "plan")
    assert "Make a." not in repo.pad("brief", "planner").stdout
    done(repo, "b")
    repo.pad("verify")
    kept = "".join(path.read_text() for path in (repo.root / ".padwork").rglob("*.md"))
    assert "Make a." in kept


def test_a_request_that_wants_no_work_can_be_closed(repo):
    done(repo, "a")
    repo.pad("request", "Thanks!")
    repo.pad("drop", "request", "--reason", "It asks for nothing.")
    repo.pad("verify")


def test_a_small_fix_needs_no_plan_and_no_audit(repo):
    task = repo.json("start", "--new", "Fix it", "--check", "test -f a")["id"]
    assert repo.refusal("start", "--new", "Another", "--check", "true") == "busy"
    repo.write("a", "")
    repo.pad("submit")
    assert (repo.states(), turn(repo)) == ({task: "review"}, ("planner", "review"))


@pytest.mark.parametrize(
    "markdown",
    [
        "Just prose.",
        "### A\n- Needs: T9",
        "### T1 A\n- Needs: T2\n### T2 B\n- Needs: T1",
        "### A\n## Notes\nLost?",
        "### A\n```",
    ],
)
def test_add_from_adds_all_or_nothing(repo, markdown):
    before = repo.read()
    assert repo.refusal("add", "--from", "-", stdin=markdown) in ("bad_input", "not_found")
    assert repo.read() == before


def test_a_brief_cuts_no_goal_while_it_has_room_and_a_reviewer_gets_the_task_whole(repo):
    goal = "\n".join(f"R{number}. Column {number} is named so. " + "x" * 60 for number in range(40))
    repo.pad("set", "goal", goal)
    wanted = [f"Point {number} holds. " + "y" * 200 for number in range(6)]
    task = submitted(repo, "a", *(word for text in wanted for word in ("--done-when", text)))
    repo.pad("reject", task, "--reason", "The first time was wrong.")
    assert goal in repo.pad("start").stdout
    repo.pad("submit")
    for role in ("planner", "judge"):
        brief = repo.pad("brief", role).stdout
        assert all(text in brief for text in (goal, *wanted, "The first time was wrong."))


def test_the_summary_gives_tasks_evidence_assumptions_and_doubts_as_text(repo):
    repo.pad("request", "Make <b>a</b> for @team, closes #12.")
    repo.pad("assume", "It is *empty*.")
    task = started(repo, "--check", "test -f a")
    repo.write("a", "")
    repo.pad("submit", "--note", "I doubt the name.\n# Heading")
    repo.pad("accept", task)
    text = repo.pad("summary").stdout
    for part in (
        "- [x] T1 Next thing",
        "`test -f a`",
        "Proof: ",
        "Changed: `a`",
        r"It is \*empty\*.",
        "I doubt the name.",
    ):
        assert part in text
    assert not any(markup in text for markup in ("<b>", "@team", "#12", "\n# Heading"))


def late_request(repo):
    repo.pad("request", "Make f.")
    repo.pad("add", "Make f", "--check", "test -f f")
    repo.pad("request", "Also make g.")


def finish(repo, task, name):
    repo.pad("start", task)
    repo.write(name, "")
    repo.pad("submit")
    repo.pad("accept", task)


def test_a_request_that_comes_after_the_plan_is_not_met_by_the_old_tasks(repo):
    late_request(repo)
    assert turn(repo) == ("planner", "plan_more")
    assert "pad drop request" in repo.pad("brief", "planner").stdout
    assert not repo.json("request", "Also make g.")["new"]
    finish(repo, "T1", "f")
    assert "Also make g." in repo.pad("verify", code=1).stdout
    done(repo, "g")
    repo.pad("verify")


@pytest.mark.parametrize("command", [["amend", "T1"], ["drop", "request"]])
def test_a_late_request_that_needs_no_task_has_a_way_out(repo, command):
    late_request(repo)
    repo.pad(*command, "--reason", "T1 covers it.")
    assert turn(repo) == ("executor", "work")
    finish(repo, "T1", "f")
    repo.pad("verify")


@pytest.mark.parametrize("by_hand", [False, True])
def test_one_planning_turn_takes_up_every_late_request(repo, by_hand):
    late_request(repo)
    repo.pad("request", "Leave it empty.")
    task = "### Make g\n- Check: `test -f g`\n\n"
    if by_hand:
        repo.edit("## Project Status Board", f"{task}## Project Status Board")
    else:
        repo.pad("add", "--from", "-", stdin=task)
    assert turn(repo) == ("executor", "work")
    finish(repo, "T1", "f")
    finish(repo, "T2", "g")
    repo.pad("verify")


def test_a_first_request_may_be_kept_after_its_tasks(repo):
    repo.pad("add", "Make f", "--check", "test -f f")
    repo.pad("request", "Make f.")
    assert turn(repo) == ("executor", "work")
    finish(repo, "T1", "f")
    repo.pad("verify")


def test_a_small_fix_meets_the_latest_request(repo):
    repo.pad("request", "Fix f.")
    repo.pad("start", "--new", "Fix it", "--check", "test -f f")
    repo.write("f", "")
    repo.pad("submit")
    repo.pad("accept", "T1")
    repo.pad("verify")


def test_a_small_fix_beside_open_tasks_meets_no_request(repo):
    late_request(repo)
    repo.pad("start", "--new", "Fix it", "--check", "test -f a")
    assert "Make f. · new" in repo.read() and "Also make g. · unplanned" in repo.read()


@pytest.mark.parametrize("title", ["# Plan\n", "# Plan\n\nTwo steps.\n", "## Plan\n", "# Plan\n\n## Tasks\n"])
@pytest.mark.parametrize("tasks", [PLAN, "### One\n- Check: `true`\n### Two\n"])
def test_add_from_passes_over_a_title(repo, title, tasks):
    repo.pad("add", "--from", "-", stdin=title + tasks)
    assert repo.states() == {"T1": "todo", "T2": "todo"}


def test_a_models_plan_that_adds_nothing_takes_up_a_late_request(repo):
    late_request(repo)
    store = Store(Project(repo.root))
    seen = store.read()
    nothing = Decision.model_construct()
    store.edit(lambda plan: apply(store, plan, nothing, seen))
    assert turn(repo) == ("executor", "work")


@pytest.mark.parametrize("is_submitted", [False, True])
@pytest.mark.parametrize("command", ["amend T1 --reason Covered", "answer T1 Covered", "a model's empty plan"])
def test_a_task_that_has_begun_can_cover_a_late_request(repo, command, is_submitted):
    started(repo, "--check", "test -f f")
    repo.write("f", "")
    if is_submitted:
        repo.pad("submit")
    repo.pad("request", "Make f.")
    if "T1" in command:
        repo.pad(*command.split())
    else:
        store = Store(Project(repo.root))
        store.edit(lambda plan: apply(store, plan, Decision.model_construct(), plan))
    if not is_submitted:
        repo.pad("start")
        repo.pad("submit")
    repo.pad("accept", "T1")
    repo.pad("verify")


@pytest.mark.parametrize("command", [["request"], ["set", "goal"]])
def test_a_request_is_met_only_while_some_of_its_own_work_is_done(repo, command):
    repo.pad(*command, "Make a.")
    done(repo, "a")
    repo.pad(*command, "Make b and c.")
    tasks = [done(repo, "b"), done(repo, "c")]
    for task, code in zip(tasks, [0, 1], strict=True):
        repo.pad("undo", task)
        repo.pad("drop", task, "--reason", "It is the wrong way.")
        repo.pad("verify", code=code)
    assert turn(repo) == ("planner", "plan") and repo.json("status")["problems"] == []
    done(repo, "d")
    repo.pad("verify")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_the_summary_names_files_whose_names_are_not_a_line_of_text(repo):
    started(repo, "--check", "test -f a")
    for name in ("a", "caf\udce9", "two\nlines", " ", "`" * 32):
        repo.write(name, "")
    repo.pad("submit")
    changed = next(line for line in repo.pad("summary").stdout.splitlines() if "Changed: " in line)
    assert all(part in changed for part in ("`a`", "caf", "lines"))
