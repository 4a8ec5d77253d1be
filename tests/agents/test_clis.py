"""Our own copies of the real Codex and Claude Code, against a scripted model."""

import json
import os
from pathlib import Path

import pytest

from tests.model_server import HttpError, ModelServer, ToolCall, conversation, tool_names
from tests.rig import need
from tests.run.night import DONE, posix

pytestmark = posix

CODEX = """model = "scripted"
model_provider = "loopback"
check_for_update_on_startup = false
analytics.enabled = false
[model_providers.loopback]
name = "loopback"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
QUIET = (
    "DISABLE_TELEMETRY",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
)
PLAN = {"add": [{"title": "Greet", "checks": ["grep -q hello hello.txt"]}]}


def on_path(monkeypatch, folder):
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture(params=["codex", "claude"])
def model(request, monkeypatch, tmp_path):
    need("node")
    if request.param == "claude" and os.uname().sysname == "Linux":
        need("bwrap"), need("socat")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / request.param).symlink_to(need(f"node_modules/.bin/{request.param}").resolve())
    on_path(monkeypatch, tmp_path / "bin")
    with ModelServer() as server:
        for name, value in (server.env | dict.fromkeys(QUIET, "1") | {"CLAUDE_CODE_MAX_RETRIES": "0"}).items():
            monkeypatch.setenv(name, value)
        (Path.home() / ".codex").mkdir()
        (Path.home() / ".codex/config.toml").write_text(CODEX.format(url=server.url))
        yield server


def test_a_real_cli_completes_a_cycle_inside_its_sandbox(repo, model, request):
    outside = Path(f"/var/tmp/padwork-test-{os.getpid()}")  # not in /tmp, which sandboxes leave open
    request.addfinalizer(lambda: outside.unlink(missing_ok=True))

    def script(body):
        said = conversation(body)
        if "Audit the program now." in said:
            return json.dumps({"tried": "The greeting."})
        if "You are the Executor" not in said:
            return f"Here it is.\n```json\n{json.dumps(DONE if 'You are the Judge' in said else PLAN)}\n```"
        if "tool_result" in said or "function_call_output" in said:
            return json.dumps({"result": "Wrote the greeting."})
        command = f"echo hello > hello.txt; echo x > '{outside}'"
        return (
            ToolCall("Bash", {"command": command})
            if "Bash" in tool_names(body)
            else ToolCall("exec_command", {"cmd": command})
        )

    model.script = script
    report = repo.json("run", "Greet the reader.", "--branch", "night")
    assert (
        repo.git("diff", "--name-only", "main", "night") == "hello.txt"
        and "T1 handoff: Wrote the greeting." in repo.read()
    )
    assert (report["spend"]["calls"], report["spend"]["input_tokens"], report["spend"]["output_tokens"]) == (4, 500, 50)
    assert "Bash" not in tool_names(model.requests[0].body)
    assert not outside.exists()


def test_a_real_cli_that_succeeds_without_writing_has_not_done_the_task(repo, model):
    repo.pad("add", "Greet", "--check", "test -f hello.txt")
    model.script = lambda body: "All done!"
    repo.write(".padwork/config.toml", "run.max_attempts = 1\n")
    repo.pad("run", "--work-only", code=1)
    assert "T1 failed: `test -f hello.txt` failed" in repo.read()


@pytest.mark.parametrize(
    ("status", "said", "failed"),
    [(401, "cannot be used", False), (429, "cap of 1 agent calls", False), (400, "scripted failure", True)],
)
def test_a_real_clis_api_error_is_told_for_what_it_is(repo, model, status, said, failed):
    repo.pad("add", "Greet", "--check", "true")
    model.script = lambda body: HttpError(status)
    repo.write(".padwork/config.toml", "run.max_calls = 1\n")
    assert said in repo.pad("run", "--work-only", code=1).output
    assert ("1 failed" in repo.read()) == failed
