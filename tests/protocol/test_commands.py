import re
import subprocess
import sys

import pytest

from tests.protocol.story import PLANNER_COMMANDS, done, started, submitted


def test_status_has_its_documented_shape(repo):
    assert repo.pad("add", "One", "--check", "true").stdout.startswith("T1 ")
    repo.pad("add", "Two", "--needs", "t1")
    repo.pad("lesson", "--force is needed")
    assert repo.json("status") == {
        "tasks": [
            {"id": "T1", "title": "One", "state": "todo", "needs": [], "checks": ["true"]},
            {"id": "T2", "title": "Two", "state": "todo", "needs": ["T1"], "checks": []},
        ],
        "lessons": ["--force is needed"],
        "problems": [],
        "elsewhere": {},
        "outcome": "not complete",
        "why": "2 tasks to do.",
        "next": {"role": "executor", "step": "work", "about": ["T1"]},
    }


def test_a_checkout_does_one_task_at_a_time_in_order_of_need(repo):
    repo.pad("add", "One")
    repo.pad("add", "Two", "--needs", "T1")
    repo.pad("add", "Three")
    assert "T2 waits for T1" in repo.pad("start", "T2", code=1).stderr
    assert repo.json("start")["id"] == repo.json("start")["id"] == "T1"
    assert "T1 is already in progress" in repo.pad("start", "T3", code=1).stderr
    repo.pad("release")
    repo.pad("start", "3")
    assert repo.states() == {"T1": "todo", "T2": "todo", "T3": "doing"}


def test_questions_and_suggestions_reach_the_planner_and_no_reply_names_its_commands(repo):
    repo.pad("add", "One", "--check", "false")
    steps = [
        ("start", 0),
        ("submit", 1),
        ("suggest tidy-the-logs", 0),
        ("ask which-format?", 0),
        ("start", 1),
        ("status", 0),
    ]
    said = [repo.pad(*step.split(), code=code).output for step, code in steps]
    assert not re.search(PLANNER_COMMANDS, "".join(said))
    brief = repo.pad("brief", "planner").stdout
    assert "T1 question: which-format?" in brief and "T1 suggestion: tidy-the-logs" in brief


def test_needing_a_dropped_task_is_a_problem_until_amended(repo):
    repo.pad("add", "One")
    repo.pad("add", "Two", "--needs", "T1")
    assert "Still needed by T2" in repo.pad("drop", "T1", "--reason", "not needed").stdout
    assert "T2 needs T1, which was dropped" in repo.json("status")["problems"][0]
    assert repo.json("archive") == {"archived": []}
    repo.pad("amend", "T2", "--needs", "", "--reason", "stands alone")
    assert repo.json("start")["id"] == "T2"


def test_amending_a_done_tasks_check_sends_it_back_to_review(repo):
    task = done(repo, "a")
    repo.pad("amend", task, "--title", "Make a file", "--notes", "More.", "--reason", "clearer")
    assert repo.states() == {task: "done"}
    repo.pad("amend", task, "--check", "test -s a", "--reason", "stricter")
    assert repo.states() == {task: "review"}
    assert "amended: stricter (changed check)\n- T1 retired: `test -f a` by that amendment" in repo.read()


def test_archive_keeps_checks_handoffs_and_ids(repo):
    done(repo, "a")
    repo.pad("accept", submitted(repo, "b", check="test -f a"), "--note", "The same check on purpose.")
    repo.pad("archive")
    assert "- `test -f a` (from T1, T2)\n" in repo.read() and "Make a" not in repo.read()
    assert "done · proof" in repo.pad("show", "T1").stdout
    assert started(repo, "--needs", "T2") == "T3"
    assert "T2: wrote b" in repo.pad("brief", "executor").stdout
    assert repo.json("status")["problems"] == []


def test_an_id_is_not_reused_after_its_task_is_deleted(repo):
    empty = repo.read()
    repo.pad("add", "One")
    repo.write("scratchpad.md", empty)
    assert repo.json("add", "Two")["id"] == "T2"


def test_add_warns_of_a_check_that_never_ends(repo):
    assert "looks like a server" in repo.pad("add", "One", "--check", "npm run dev").stdout
    assert "looks like" not in repo.pad("add", "One", "--check", "npm test -- --watch=false").stdout


def test_a_check_line_in_the_criteria_stays_text(repo):
    assert "stays text" in repo.pad("set", "criteria", "- Check: `touch ran`").stdout
    repo.pad("verify", code=1)


def test_the_judge_is_shown_the_diff_and_log_finds_what_was_said(repo):
    task = submitted(repo, "a")
    brief = repo.pad("brief", "judge").stdout
    assert "+++ b/a\n" in brief and "`test -f a` passed:" in brief
    assert [event["kind"] for event in repo.json("log", task.lower(), "WROTE")] == ["submitted", "handoff"]
    assert repo.json("log", "100%") == []


@pytest.mark.parametrize(
    ("args", "kind"),
    [
        (["show", "T9"], "not_found"),
        (["accept", "T1"], "wrong_state"),
        (["submit"], "wrong_state"),
        (["add", " "], "bad_input"),
        (["add", "x", "--needs", "T9"], "not_found"),
        (["add", "x", "--check", "a\nb"], "bad_input"),
        (["amend", "T1", "--needs", "T1", "--reason", "x"], "bad_input"),
        (["retire", "true", "--reason", "x"], "not_found"),
        (["restore", "99"], "not_found"),
        (["undo", "T1"], "not_found"),
        (["assume", "x", "--instead-of", "1"], "not_found"),
        (["audit", "x"], "not_found"),
        (["drop", "request", "--reason", "x"], "not_found"),
        (["start", "--new", "No check"], "bad_input"),
        (["check", "--base", "nowhere"], "not_found"),
    ],
)
def test_a_wrong_command_has_a_kind_and_a_next_step_and_changes_nothing(repo, args, kind):
    repo.pad("add", "One")
    before = repo.read()
    assert repo.refusal(*args) == kind
    assert repo.read() == before


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("scratchpad.md", "# Caf\xe9".encode("latin-1"), "is not UTF-8 (line 1)"),
        ("scratchpad.md", "# x".encode("utf-16"), "is not UTF-8"),
        ("scratchpad.md", b"x" * 20_000_001, "over the limit of 20 MB"),
        ("scratchpad.md", b"## Project Status Board\n- [x] Set up\n", "`pad import`"),
        ("scratchpad.md", b"<!-- padwork format 2 -->", "upgrade Padwork"),
        (".padwork/config.toml", b"slow_aftr = 1", "the nearest is `slow_after`"),
        (".padwork/config.toml", b"[run]\nworkers = '4'", "`run.workers` must be a whole number"),
        (".padwork/config.toml", b"[run]\nshell = []", "move it above the first table"),
        (".padwork/config.toml", b"file = ", "not valid TOML"),
        (".padwork/state/journal.db", b"junk" * 999, "delete .padwork/state/"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_gets_one_message_and_is_left_alone(repo, name, content, said):
    path = repo.write(name, content)
    assert said in repo.pad("lesson", "x", code=1).stderr
    assert path.read_bytes() == content


def test_without_a_scratchpad_or_git_the_next_step_is_named(repo):
    repo.pad("add", "One")
    (repo.root / ".git").rename(repo.root / "was-git")
    assert "run `git init`" in repo.pad("start", code=1).stderr
    (repo.root / ".padwork").rename(repo.root / "was-state")
    (repo.root / "scratchpad.md").unlink()
    assert "`pad init`" in repo.pad("status", code=1).stderr
    assert not (repo.root / ".padwork").exists()


def test_output_is_utf8_on_any_console(repo, monkeypatch):
    repo.pad("add", "数据 ✅")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert "数据 ✅ · todo" in repo.spawn("status").communicate()[0]


LOADED = """
import sys
before = set(sys.modules)
from padwork.cli.group import pad
pad.main(sys.argv[1:], standalone_mode=False)
print(*{name.split(".")[0] for name in set(sys.modules) - before}, file=sys.stderr)
"""


@pytest.mark.parametrize("command", ["status", "show T1", "brief planner", "brief executor", "add x", "lesson x"])
def test_everyday_commands_import_only_what_they_use(repo, command):
    repo.pad("add", "One")
    loaded = set(
        subprocess.run([sys.executable, "-c", LOADED, *command.split()], capture_output=True, text=True).stderr.split()
    )
    assert loaded - sys.stdlib_module_names == {"click", "padwork", "pyromark"}
    assert not loaded & {"subprocess", "tempfile", "tomllib", "asyncio", "logging", "difflib"}


def test_the_journal_can_be_searched_for_bytes_that_are_not_text(repo):
    assert "Nothing in the journal matches" in repo.pad("log", "\udcff").stdout


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \n"])
def test_a_projects_own_role_reaches_the_brief_and_a_mistyped_one_is_named(repo, ending):
    repo.write(
        ".padwork/roles/DBA.MD", "\ufeff---\ndescription: x\n---\nYou are a DBA.\nAdd indexes.\n".replace("\n", ending)
    )
    assert "Warning" not in repo.pad("add", "Tune it", "--role", "dba").stdout
    assert "## Your speciality\nYou are a DBA.\nAdd indexes.\n" in repo.pad("start").stdout
    assert "the nearest is tester" in repo.pad("add", "Test it", "--role", "testr").stdout
