"""The real Claude Code and Codex load what init wrote. The model behind them is scripted, on loopback."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.model_server import ModelServer, ToolCall, conversation, in_turn, tool_names
from tests.rig import need

RULE, REMINDER = "is ordinary chat", "T1 is still in progress"
QUIET = ("DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


def run(argv, env):
    done = subprocess.run(argv, env=os.environ | env, stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def claude(model):
    program = need("node_modules/.bin/claude")
    env = model.env | dict.fromkeys(QUIET, "1") | {"CLAUDE_CODE_MAX_RETRIES": "0"}
    flags = ["--output-format=json", "--permission-mode=acceptEdits", "--allowedTools=Bash,Agent,mcp__padwork"]
    return lambda prompt, *more: json.loads(run([program, "-p", prompt, *flags, *more], env))


def test_claude_code_is_reminded_twice_and_gets_its_brief_back(planned, model, claude):
    model.script = in_turn(ToolCall("Bash", {"command": "pad start"}), "I will stop here.")
    session = claude("Act as Executor")["session_id"]
    first = json.dumps(model.requests[0].body)
    assert first.count(RULE) == 1
    assert all(f"- {role}: " in first for role in ("planner", "executor", "judge"))
    assert [conversation(request.body).count(REMINDER) > 0 for request in model.requests] == [False, False, True, True]

    claude("/compact", "--resume", session)
    claude("Go on", "--resume", session)
    resumed = conversation(model.requests[-1].body)
    assert "you are the Executor" in resumed and "Mind the zebra." in resumed

    model.requests.clear()
    claude("What time is it?")
    [request] = model.requests
    assert "Padwork: " not in conversation(request.body)


def test_claude_code_has_the_users_words_kept_before_the_model_is_called(planned, model, claude):
    model.script = in_turn("Noted.")
    message = 'Act as Planner: greet with "γειά".\n\nThen wave.'
    claude(message)
    [kept] = planned.root.glob(".padwork/requests/*")
    assert kept.read_text(encoding="utf-8") == message
    assert kept.name in conversation(model.requests[0].body)


def test_a_claude_code_subagent_has_its_own_prompt_model_and_reminder(planned, model, claude):
    planned.pad("init", "--editor=claude", "--executor-model=scripted-fast")
    handover = {"subagent_type": "executor", "description": "Next task", "prompt": "Go", "run_in_background": False}
    parent = in_turn(ToolCall("Agent", handover), "It is in review.")
    start, submit = (ToolCall("Bash", {"command": line}) for line in ("pad start", "touch hello.txt; pad submit"))
    executor = in_turn(start, "I will stop here.", submit, "Submitted.")
    model.script = lambda body: executor(body) if body["model"] == "scripted-fast" else parent(body)
    claude("Act as Executor")
    reminded = [request.body for request in model.requests if REMINDER in conversation(request.body)]
    assert [body["model"] for body in reminded] == ["scripted-fast"] * 2
    assert "You are the Executor." in json.dumps(reminded[0]["system"])
    assert planned.states() == {"T1": "review"}


def test_claude_code_starts_a_task_over_mcp_and_reads_the_shared_rule_once(planned, model, claude):
    planned.pad("init", "--editor=codex")
    planned.write(".claude/settings.local.json", '{"enabledMcpjsonServers": ["padwork"]}')
    work = in_turn(ToolCall("mcp__padwork__work", {"command": "start"}), "I will stop here.")
    wait = ToolCall("Bash", {"command": "sleep 0.3"})
    model.script = lambda body: work(body) if "mcp__padwork__work" in json.dumps(body) else wait
    claude("Act as Executor")
    assert json.dumps(model.requests[0].body).count(RULE) == 1
    assert planned.states() == {"T1": "doing"}
    assert REMINDER in conversation(model.requests[-1].body)


def test_codex_loads_the_rule_the_roles_and_the_mcp_server(bare_repo, model):
    bare_repo.pad("init", "--editor=codex", "--mcp")
    settings = Path.home() / ".codex" / "config.toml"
    settings.parent.mkdir()
    settings.write_text(f"""
        model = "scripted"
        model_provider = "loopback"
        check_for_update_on_startup = false
        analytics.enabled = false
        projects.{json.dumps(str(bare_repo.root))}.trust_level = "trusted"
        [model_providers.loopback]
        name = "loopback"
        base_url = "{model.url}/v1"
        env_key = "OPENAI_API_KEY"
    """)
    wait = ToolCall("exec_command", {"cmd": "sleep 0.3"})  # Codex begins before its MCP servers are up
    model.script = lambda body: "Ready." if "mcp__padwork" in tool_names(body) else wait
    run([need("node_modules/.bin/codex"), "exec", "Act as Planner"], model.env)
    body = model.requests[-1].body
    assert conversation(body).count(RULE) == 1
    assert "Does a task from the plan" in json.dumps(body["tools"])
    assert "mcp__padwork" in tool_names(body)
