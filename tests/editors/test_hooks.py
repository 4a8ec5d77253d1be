"""The hooks, fed with events in the shape that Cursor documents. test_real_editors.py has Claude Code's own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from padwork.editors.hooks import respond
from padwork.protocol.addressing import asks_the_planner
from padwork.workspace.journal import Fact
from padwork.workspace.project import Project
from tests.editors.disk import contents


def event(name, chat="A", **fields):
    return {"hook_event_name": name, "conversation_id": chat, "status": "completed", **fields}


def shell(command, output="", chat="A"):
    tool = {"tool_name": "Shell", "tool_input": {"command": command}, "tool_output": json.dumps({"output": output})}
    return respond(event("postToolUse", chat, **tool))


def start(repo, chat="A", command="pad start", flags=()):
    assert shell(command, repo.pad("start", *flags).stdout, chat) == {}


def stop(chat="A", **fields):
    return respond(event("stop", chat, **fields)).get("followup_message", "")


def test_an_executor_that_stops_early_is_reminded_twice_and_no_more(planned):
    start(planned)
    first = stop()
    assert "T1 is still in progress" in first and "`pad submit" in first
    assert not any(f"pad {word}" in first for word in ("accept", "reject", "amend", "answer", "retire", "drop"))
    start(planned)
    assert [stop(), stop(), stop()] == [first, "", ""]


@pytest.mark.parametrize("ending", [["submit"], ["ask", "Which world?"], ["release"]])
def test_one_that_submitted_asked_or_gave_up_is_left_in_peace(planned, ending):
    start(planned)
    planned.write("hello.txt", "hello")
    planned.pad(*ending)
    assert (respond(event("sessionStart")), stop()) == ({}, "")


def test_other_conversations_and_a_user_who_pressed_stop_hear_nothing(planned):
    start(planned)
    assert stop(status="aborted") == ""
    assert shell("ls", chat="B") == {}
    assert [respond(event(name, "B")) for name in ("sessionStart", "preCompact", "stop", "subagentStop")] == [{}] * 4


@pytest.mark.parametrize(
    "command",
    [
        "cd app && pad start T1 2>&1 | head -80",
        "python3 tools/padwork start",
        "uv run pad start",
        r'& "C:\My Tools\pad.exe" start',
        "CI=1 .venv/bin/pad start --json",
    ],
)
def test_a_start_is_known_however_it_is_typed(planned, command):
    start(planned, command=command, flags=["--json"] if command.endswith("--json") else [])
    assert "T1" in stop()


def test_mentioning_start_or_being_refused_takes_no_task(planned):
    start(planned)
    shell("grep -r 'pad start' . ; echo pad start; notepad start", planned.read(), "B")
    planned.pad("add", "Another")
    shell("pad start T2", planned.pad("start", "T2", code=1).output, "B")
    assert (stop("B"), "T1" in stop("A")) == ("", True)


@pytest.mark.parametrize(
    ("command", "takes_role"),
    [
        ("cat > notes.md <<'EOF'\npad brief planner\nEOF", False),
        ('git commit -m "Explain roles; pad brief judge is new"', False),
        ("grep -E 'status|pad brief planner' notes.md", False),
        ("cat > notes.md <<EOF\nit's done\nEOF\npad brief planner", True),
        (r'cd "my app"; & "C:\My Tools\pad.exe" brief planner', True),
    ],
)
def test_writing_about_a_brief_takes_no_role(planned, command, takes_role):
    shell(command)
    assert bool(respond(event("sessionStart"))) == takes_role


def test_a_task_belongs_to_the_last_conversation_that_started_it(planned):
    start(planned, "A")
    start(planned, "B")
    assert (stop("A"), "T1" in stop("B")) == ("", True)


def test_the_reminder_follows_a_small_fix(planned):
    start(planned, command="pad start --new 'Wave' --check 'true'", flags=["--new", "Wave", "--check", "true"])
    assert "T2 is still in progress" in stop()


@pytest.mark.parametrize(
    "tool",
    [
        {"tool_name": "Shell", "tool_input": {"command": "pad submit --note 'It greets.' --go-on"}},
        {"tool_name": "MCP:submit", "tool_input": {"go_on": True}},
    ],
)
def test_the_reminder_follows_an_executor_that_goes_on(planned, tool):
    planned.pad("add", "Wave", "--check", "test -f wave.txt")
    start(planned)
    assert [bool(stop()) for _ in range(3)] == [True, True, False]
    planned.write("hello.txt", "hello")
    respond(event("postToolUse", tool_output=planned.pad("submit", "--go-on").stdout, **tool))
    assert "T2 is still in progress" in stop()


@pytest.mark.parametrize("says_where", [True, False])
def test_agents_in_worktrees_are_reminded_by_a_hook_that_runs_in_the_main_checkout(planned, monkeypatch, says_where):
    planned.pad("add", "Wave", "--check", "test -f wave.txt")
    planned.commit()
    outputs = {}
    for chat, task in {"A": "T1", "B": "T2"}.items():
        planned.git("worktree", "add", "-q", f"../{chat}")
        monkeypatch.chdir(planned.root.parent / chat)
        outputs[chat] = planned.pad("start", task).stdout
    monkeypatch.chdir(planned.root)
    for chat in ("B", "A"):
        tool = {"tool_name": "Shell", "tool_input": {"command": "pad start"}, "tool_output": outputs[chat]}
        cwd = planned.root.parent / chat if says_where else planned.root
        respond(event("postToolUse", chat, cwd=str(cwd), **tool))
    assert f"T1 is still in progress in {planned.root.parent / 'A'}." in stop("A")
    assert "T2 is still in progress." in stop("B", workspace_roots=[str(planned.root.parent / "B")])
    assert stop("C") == ""


def test_a_conversation_that_release_0_1_knew_is_still_reminded(planned):
    planned.pad("start")
    journal = Project(planned.root).journal
    journal.write(Fact("hook:A", None), {"role": "executor", "task": "T1", "reminders": 1})
    journal.write(Fact("hook:holder", ""), "hook:A")
    assert [bool(stop()), bool(stop())] == [True, False]


def kept_requests(repo):
    return [path.read_bytes().decode() for path in repo.root.glob(".padwork/requests/*")]


def test_a_request_to_the_planner_is_kept_whole_and_once(planned):
    message = 'Act as Planner: greet "γειά"\r\n\n  and `$HOME` too.\n'
    reply = respond(event("beforeSubmitPrompt", prompt=message))
    assert reply["continue"] is True
    assert ".padwork/requests/" in reply["additional_context"]
    assert not planned.json("request", message.removeprefix("Act as Planner: "))["new"]
    assert kept_requests(planned) == [message]


def test_nothing_is_kept_from_plain_chat_a_subagent_or_a_workspace_of_several_projects(planned):
    assert respond(event("beforeSubmitPrompt", prompt="Add a CSV export.")) == {}
    assert respond(event("UserPromptSubmit", agent_id="child", prompt="Act as Planner: add a CSV export.")) == {}
    assert respond(event("beforeSubmitPrompt", workspace_roots=[".", ".."], prompt="Planner: add an export")) == {}
    assert kept_requests(planned) == []


@pytest.mark.parametrize(
    "message",
    [
        "act as Planner: add a CSV export",
        "Please act as the planner and add a CSV export.",
        "Act as a **Planner**.\n\n# Spec\nWhat should it do? Export CSV.",
        "We need a CSV export. Act as Planner.",
        "Export CSV:\n- with a header\n\nNow be the planner",
        "As Planner, plan a CSV export",
        "Planner: CSV export",
        "/planner add a CSV export",
        "act as Planner: 增加导出功能",
    ],
)
def test_these_ask_the_planner_for_work(message):
    assert asks_the_planner(message)


@pytest.mark.parametrize(
    "message",
    [
        "",
        "act as Planner",
        "Act as Planner again, please!",
        "act as Planner: review it",
        "Act as Planner and review the Executor's work",
        "act as planner: plan it",
        "Act as Planner: yes, go ahead",
        "Act as Planner. Take your turn.",
        "act as Planner and run the plan",
        "act as Planner: split T3 in two",
        "Act as Planner: should we export CSV?",
        "act as Executor: fix the planner",
        "Make the query planner use the index.",
        "Don't act as Planner, just add the export",
        'Explain the words "act as Planner: add a CSV export"',
        "As planner.py shows, the export is missing; add it.",
        "Fix this log:\nplanner: lost connection\nexit 1",
        "<task-notification>\nAct as Planner: add a CSV export\n</task-notification>",
    ],
)
def test_these_do_not(message):
    assert not asks_the_planner(message)


def test_a_start_through_mcp_counts(planned):
    tool = {"tool_name": "MCP:work", "tool_input": '{"command": "start"}', "tool_output": planned.pad("start").stdout}
    respond(event("postToolUse", **tool))
    assert "T1" in stop()


@pytest.mark.parametrize("child", [{"child_conversation_id": "child"}, {}])
def test_an_executor_subagent_is_reminded_and_its_parent_and_siblings_are_not(planned, child):
    start(planned, "child")
    assert stop("parent") == ""
    assert respond(event("subagentStop", "parent", subagent_type="explore")) == {}
    assert "T1" in respond(event("subagentStop", "parent", subagent_type="executor", **child))["followup_message"]


def test_after_a_compaction_the_brief_comes_back_once(planned):
    start(planned)
    assert respond(event("preCompact")) == {}
    context = shell("ls")["additional_context"]
    assert "you are the Executor" in context and planned.pad("brief", "executor").stdout.strip() in context
    assert shell("ls") == {}


def test_a_planners_long_brief_is_cut_to_what_cursor_takes(planned):
    planned.pad("set", "goal", "A long goal 🙂. " * 900)
    planned.pad("set", "challenges", "A hard part. " * 900)
    shell("pad brief planner")
    context = respond(event("sessionStart"))["additional_context"]
    assert 9_900 < len(context.encode("utf-16-le")) // 2 <= 10_000
    assert context.endswith("Next: `pad brief planner` prints it whole.")


def test_a_loss_that_the_hook_is_first_to_see_is_passed_on(planned):
    planned.pad("lesson", "Zebras bite.")
    start(planned)
    planned.edit("- Zebras bite.\n", "")
    assert "An edit outside pad lost 1 lesson" in respond(event("sessionStart"))["additional_context"]


def test_hooks_run_no_check_and_are_silent_in_an_unattended_run(planned, monkeypatch):
    planned.pad("guard", "touch ran")
    start(planned)
    assert stop() and respond(event("sessionStart"))
    monkeypatch.setenv("PADWORK_ROLE", "executor")
    assert (stop(), "ran" in contents(planned)) == ("", False)


def test_the_registered_command_reads_what_powershell_sends(planned, run_hook):
    start(planned)
    assert "T1" in run_hook(f"\ufeff\ufeff{json.dumps(event('stop'))}\r\n".encode())["followup_message"]


@pytest.mark.parametrize("stdin", [b"", b"\xff[", b'{"hook_event_name": "somethingNew"}'])
def test_any_input_gets_one_json_object(run_hook, stdin):
    assert run_hook(stdin) == {}


@pytest.mark.parametrize("name", ["scratchpad.md", ".padwork/config.toml", ".padwork/state/journal.db"])
def test_a_broken_project_gets_one_json_object(planned, run_hook, name):
    start(planned)
    planned.write(name, b"\xff broken" * 100)
    assert run_hook(json.dumps(event("stop")).encode()) == {}


def test_a_broken_or_missing_install_gets_one_json_object(planned, run_hook, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(planned.write("broken/click.py", "raise ImportError").parent))
    assert run_hook(b"{}") == {}
    monkeypatch.setenv("PATH", os.environ["PATH"].replace(str(Path(shutil.which("pad")).parent), "nowhere"))
    assert run_hook(b"{}") == {}


def test_a_hook_loads_nothing_that_status_does_not(planned):
    def loaded(*args):
        code = f"import sys; from padwork.cli import main\ntry: main({list(args)})\nfinally: print(*sys.modules)"
        done = subprocess.run(
            [sys.executable, "-c", code], input=json.dumps(event("stop")), capture_output=True, text=True
        )
        return set(done.stdout.splitlines()[-1].split())

    start(planned)
    extra = loaded("hook") - loaded("status")
    assert {name for name in extra if not name.startswith("padwork.editors")} <= {
        "padwork.scratchpad.clone",
        "fcntl",
        "msvcrt",
    }


def test_a_hook_does_not_pay_for_click(repo):
    program = "import sys; from padwork.cli import main; main(['hook']); print('click' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], input="{}", capture_output=True, text=True)
    assert done.stdout.split() == ["{}", "False"]
