"""`pad mcp`, with the official client."""

import asyncio
import json
import os
import subprocess
from contextlib import suppress

import click
import pytest
from mcp import Client, StdioServerParameters

from padwork.cli import group
from padwork.editors.mcp_commands import TOOLS
from padwork.editors.mcp_server import ANSWER_WITHIN, make_server
from padwork.editors.mcp_tools import arguments_of, call, commands_of

# What needs a terminal or a browser, or calls a model of its own.
NOT_OVER_MCP = {"plan", "report", "status --watch"}


def text_of(result):
    return "\n".join(part.text for part in result.content)


def test_a_real_client_drives_a_request_to_done(bare_repo, tmp_path):
    bare_repo.pad("init", "--mcp")
    entry = json.loads(bare_repo.read(".cursor/mcp.json"))["mcpServers"]["padwork"]
    args = [arg.replace("${workspaceFolder}", str(bare_repo.root)) for arg in entry["args"]]
    server = StdioServerParameters(command=entry["command"], args=args, cwd=tmp_path, env=dict(os.environ))
    tasks = "### Greet\n- Check: `echo noise; test -f hello.txt`\n### Wave\n- Check: `test -f wave.txt`\n"

    async def story():
        async with Client(server) as client:

            async def say(tool, refused=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == refused, result.content
                return text_of(result)

            await say("work", command="request", text="Greet in Greek: γειά")
            await say("add", **{"from": tasks})
            assert "γειά" in await say("work", command="start")
            assert "test -f hello.txt" in await say("submit", refused=True)
            bare_repo.write("hello.txt", "γειά\n")
            await say("submit", note="Wrote it.", go_on=True)
            assert bare_repo.states() == {"T1": "review", "T2": "doing"}
            bare_repo.write("wave.txt", "o/\n")
            await say("submit")
            assert "+γειά" in await say("read", command="show", id="T1", diff=True)
            await say("work", command="audit", summary="It greets.")
            await say("accept", ids=["t1", "2"])
            await say("verify", command="check")
            await say("verify")
            return await client.list_tools()

    listing = asyncio.run(story())
    assert bare_repo.states() == {"T1": "done", "T2": "done"}
    assert len(listing.tools) == 7
    assert len(listing.model_dump_json(by_alias=True, exclude_none=True).encode()) <= 3500
    marked = [tool.name for tool in listing.tools if tool.annotations.destructive_hint]
    warned = [tool.name for tool in listing.tools if "outside the editor's sandbox" in tool.description]
    assert marked == warned == ["submit", "accept", "verify"]


def test_every_protocol_command_and_option_has_a_way_in():
    offered = {name: arguments_of(command) for tool in TOOLS for name, command in commands_of(tool).items()}
    context = click.Context(group.pad)
    headings = group.GROUPS.keys() - {"Setting up", "Tools", "Unattended"}
    missing = set()
    for name in (entry.split(".")[1] for heading in headings for entry in group.GROUPS[heading].split()):
        if name not in offered:
            missing.add(name)
            continue
        for option in group.pad.get_command(context, name).params:
            flag = option.opts[0]
            spellings = {option.name, option.name.removeprefix("task_"), flag.lstrip("-").replace("-", "_")}
            spellings.add((option.metavar or "").lower())
            if flag != "--json" and not spellings & offered[name].keys():
                missing.add(f"{name} {flag}")
    assert missing == NOT_OVER_MCP


def test_commands_that_share_a_tool_agree_on_each_arguments_type():
    for tool in TOOLS.values():
        schemas = {}
        for command in tool.commands:
            for name, schema in arguments_of(command).items():
                assert schemas.setdefault(name, schema) == schema


@pytest.fixture
def say(planned):
    def say(tool, **arguments):
        return text_of(call(planned.root, tool, arguments))

    return say


def test_a_question_an_answer_and_an_amendment_reach_the_brief(planned, say):
    say("add", title="Wave", needs=["1"], files=["a.py"])
    say("work", command="start", text="", checks=[], list=False, id=None)
    say("work", command="lesson", text="The world is round.")
    say("work", command="ask", text="Which world?")
    assert "Which world?" in say("read", command="brief", role="planner")
    say("decide", command="answer", id="T1", text="This one.")
    say("add", command="amend", id="T2", needs=[], reason="It stands alone.")
    assert "This one." in say("read", command="brief", role="executor")
    status = planned.json("status")
    assert (status["tasks"][1]["needs"], status["lessons"]) == ([], ["The world is round."])
    assert "a.py" in say("read", command="show", id="T2")


def test_a_request_from_a_file_an_assumption_and_findings_are_kept(planned, say):
    planned.write("spec.md", 'Say "hello".\n')
    say("work", command="request", file="spec.md")
    say("work", command="assume", text="In Latin.")
    say("work", command="assume", text="In English.", instead_of=1)
    say("work", command="audit", summary="Tried it.", findings="It says nothing.", checks=["true"])
    assert 'Say "hello".' in planned.json("show", "requests")["text"]
    assert planned.json("show", "assumptions")["text"] == "1. In English."
    assert planned.json("show", "T2")["notes"] == "It says nothing."
    say("decide", command="drop", id="request", reason="A slip.")
    assert 'Say "hello".' not in planned.json("show", "requests")["text"]


def test_a_small_fix_and_moving_its_guard(planned, say):
    say("work", command="start", new="Wave", checks=["test -f wave.txt"])
    planned.write("wave.txt", "o/")
    say("submit")
    say("accept", ids=["T2"])
    say("accept", command="retire", checks=["test -f wave.txt"], **{"for": "test -s wave.txt"})
    assert planned.json("show", "guards") == {"test -s wave.txt": "T2"}


def test_a_commit_the_gate_a_summary_and_an_undo(planned, say):
    say("work", command="start")
    planned.write("hello.txt", "hello")
    say("submit")
    say("accept", ids=["T1"], commit=True)
    assert planned.git("show", "HEAD:hello.txt") == "hello"
    gate = planned.pad("check", "--base", "HEAD~", "--task", "T1").stdout
    assert say("verify", command="check", base="HEAD~", task="T1") == gate.strip()
    assert "hello.txt" in say("read", command="summary")
    say("accept", command="undo", id="T1")
    assert not (planned.root / "hello.txt").exists()


def test_a_conflict_in_the_plan_is_resolved(planned, say):
    planned.git("config", "--unset", "merge.padwork.driver")
    for branch in ("ours", "theirs"):
        planned.git("switch", "-qc", branch, "main")
        planned.pad("add", f"Task of {branch}")
        planned.commit()
    assert subprocess.run(["git", "merge", "ours"], capture_output=True).returncode == 1
    say("work", command="resolve")
    assert sorted(planned.states()) == ["T1", "T2", "T3"]


@pytest.mark.parametrize("task", ["T1", "T9"])
def test_a_reply_tells_of_a_loss_even_when_it_is_a_refusal(planned, say, task):
    planned.pad("lesson", "Zebras bite.")
    version = planned.json("restore", "--list")[-1]["version"]
    planned.edit("- Zebras bite.\n", "")
    assert say("read", command="show", id=task).startswith("An edit outside pad lost 1 lesson")
    say("work", command="restore", version=version)
    assert planned.json("status")["lessons"] == ["Zebras bite."]


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("add", {"title": "Wave", "check": "true"}, "`check`"),
        ("add", {}, "title"),
        ("add", {"title": "Wave", "from": "### Wave"}, "`from`"),
        ("accept", {"ids": []}, "`ids`"),
        ("read", {"command": "brief"}, "`role`"),
        ("decide", {"command": "set", "section": "gaol", "text": "x"}, "'goal'"),
        ("decide", {"command": "drop", "id": "T1", "reason": "No.", "checks": ["true"]}, "`checks`"),
        ("decide", {"command": "retire"}, "no command 'retire'"),
        ("work", {"command": "request", "text": "-"}, "stdin"),
        ("work", {"command": "request", "file": "../notes.md"}, "outside the project"),
        ("plan", {}, "no tool 'plan'"),
    ],
)
def test_a_wrong_call_is_refused_and_changes_nothing(planned, tool, arguments, cause):
    planned.write("../notes.md", "Private.")
    before = planned.read()
    result = call(planned.root, tool, arguments)
    assert result.is_error
    assert cause in text_of(result)
    assert "\nNext: " in text_of(result)
    assert planned.read() == before


@pytest.mark.parametrize("next_call", ["submit", "verify"])
@pytest.mark.parametrize("is_cut", [False, True])
def test_a_long_submit_outlives_its_call_and_runs_once(planned, tmp_path, is_cut, next_call):
    gate = tmp_path / "gate"
    runs = tmp_path / "runs"
    planned.pad("guard", f"echo run >> '{runs}'; until test -f '{gate}'; do sleep 0.02; done")
    planned.pad("start")
    planned.write("hello.txt", "hello")

    async def story():
        async with Client(make_server(planned.root, answer_within=60 if is_cut else 0.05)) as client:
            first = asyncio.create_task(client.call_tool("submit", {}))
            while not runs.exists():
                await asyncio.sleep(0.02)
            if is_cut:
                first.cancel()
            with suppress(asyncio.CancelledError):
                assert "still running" in text_of(await first)
            assert not (await client.call_tool("read", {"command": "status"})).is_error
            gate.touch()
            while "still running" in text_of(result := await client.call_tool(next_call, {})):
                pass
            return result

    result = asyncio.run(story())
    assert "T1 is in review" in text_of(result)
    assert result.is_error == (next_call != "submit")
    assert runs.read_text() == "run\n"
    assert ANSWER_WITHIN < 60


def test_without_the_extra_it_says_how_to_get_it(planned):
    hidden = planned.write("hidden/mcp.py", "raise ImportError").parent
    said, _ = planned.spawn("mcp", "--json", env=os.environ | {"PYTHONPATH": str(hidden)}).communicate()
    assert json.loads(said)["kind"] == "missing_program"
