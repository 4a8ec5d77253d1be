"""Cursor's CLI is a script here, which behaves as its documents and its users' reports say. The real one never ran."""

import json
import os

import pytest

from padwork import agents
from padwork.agents.answer import Ending
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.process import Group
from padwork.workspace.project import Project
from padwork.workspace.settings import RoleSettings, Settings

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in is a POSIX shell script")

NO_SANDBOX = "Error: Sandbox mode is enabled but not available on this system."
RACE = "Error: EPERM: operation not permitted, rename\n'C:/u/.cursor/cli-config.json.1.tmp'\n-> 'cli-config.json'"


def message(text):
    return {"type": "assistant", "message": {"role": "assistant", "content": [{"type": "text", "text": text}]}}


EVENTS = [
    {"type": "system", "subtype": "init", "model": "Auto"},
    message("Looking."),
    {"type": "tool_call", "subtype": "completed"},
    message("Made it."),
    {
        "type": "result",
        "is_error": False,
        "result": "Looking.Made it.",
        "usage": {"inputTokens": 7, "cacheReadTokens": 30, "outputTokens": 5},
    },
]
WORKS = "touch made\ncat <<'END'\n" + "\n".join(map(json.dumps, EVENTS)) + "\nEND\n"


def fails(said):
    return f"cat >&2 <<'END'\n{said}\nEND\nexit 1\n"


@pytest.fixture
def install(repo, tmp_path, monkeypatch):
    """Put a script on PATH as `agent`, first, and in the folder that Cursor's installer uses unless told another."""

    def put(script, folder="cursor-agent"):
        record = f"printf '%s\\n' \"$*\" >> '{tmp_path}/arguments'; cat > '{tmp_path}/prompt'"
        program = repo.write(f"../{folder}/agent", f"#!/bin/sh\n{record}\n{script}")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")

    return put


def call(repo, writes=True, **settings):
    role = RoleSettings(**{"agent": "cursor", **settings})
    return agents.call(role, 'Two\n"lines"', repo.root, os.environ, 60, Group(), writes=writes)


def test_the_prompt_goes_on_stdin_and_the_documented_output_is_read(repo, install):
    install(WORKS)
    answer = call(repo)
    assert (answer.ending, answer.text, answer.model) == (Ending.REPLIED, "Made it.", "Auto")
    assert (answer.tokens, answer.usd) == ((37, 30, 5), None)
    assert repo.read("../prompt") == 'Two\n"lines"'
    assert repo.read("../arguments") == "--print --output-format stream-json --trust --sandbox enabled\n"


@pytest.mark.parametrize("writes", [True, False])
def test_without_a_sandbox_it_works_only_when_the_user_says_so(repo, install, writes):
    install(f'case "$*" in *"--sandbox enabled"*) {fails(NO_SANDBOX)};; esac\n{WORKS}')
    error = agents.unusable(call(repo, writes))
    assert error.kind is ErrorKind.SANDBOX
    assert "unsafe = true" in error.fix
    assert not (repo.root / "made").exists()
    assert call(repo, writes, unsafe=True).ending is Ending.REPLIED
    assert ("--force" in repo.read("../arguments")) == writes


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        (NO_SANDBOX, ErrorKind.SANDBOX),
        ("Warning: The provided API key is invalid.", ErrorKind.BAD_KEY),
        ("You've hit your usage limit. Get Cursor Pro for more Agent usage.", ErrorKind.LIMIT),
    ],
)
def test_what_no_task_can_mend_stops_a_run_at_no_cost(repo, install, said, kind):
    install(fails(said))
    assert call(repo).error_kind is kind
    repo.pad("add", "Make it", "--check", "test -f made")
    assert said in repo.pad("run", "--work-only", code=1).output
    assert repo.states() == {"T1": "todo"}
    assert "failed" not in repo.read()
    assert len(repo.read("../arguments").splitlines()) == 2


def test_overload_is_a_rate_limit(repo, install):
    install(fails("ConnectError: [resource_exhausted] Error\n    at call (index.js:1:2)"))
    assert call(repo).ending is Ending.LIMITED


@pytest.mark.parametrize(
    "crash",
    [
        "/opt/index.js:429\n  throw new Error('HTTP 429 rate limited')\nTypeError: rateLimit is not a function",
        "Error: broken\n    at authentication (/opt/login/index.js:401:529)",
        "a=1;" * 200 + "'Too many requests'",
        "AssertionError: expected status 429",
    ],
)
def test_words_in_a_crash_are_no_limit_and_no_bad_key(repo, install, crash):
    install(fails(crash))
    assert call(repo).ending is Ending.FAILED


@pytest.mark.parametrize(("code", "ending"), [(1, Ending.FAILED), (75, Ending.LIMITED)])
def test_only_its_exit_code_says_that_a_command_is_limited(repo, code, ending):
    script = f"echo 'line 429: HTTP 429, rate limit exceeded' >&2; exit {code}"
    assert call(repo, agent="command", command=("sh", "-c", script)).ending is ending


def test_a_launch_that_loses_the_race_for_its_settings_is_made_again(repo, install):
    install(f"if mkdir tried; then {fails(RACE)} fi\n{WORKS}")
    assert call(repo).ending is Ending.REPLIED
    assert repo.read("../prompt") == 'Two\n"lines"'


def test_another_vendors_agent_is_not_taken_for_cursor(repo, install):
    install("touch foreign", folder="vendor")
    with pytest.raises(PadError) as refusal:
        agents.choose(Settings(), "executor")
    assert refusal.value.kind is ErrorKind.MISSING_PROGRAM
    install(WORKS)
    install("touch foreign", folder="vendor")
    assert agents.choose(Settings(), "executor").agent == "cursor"
    assert call(repo).text == "Made it."
    assert not (repo.root / "foreign").exists()


@pytest.mark.parametrize(
    ("settings", "warns"),
    [
        ("", True),
        ("executor.model = 'Composer 2.5'", True),
        ("executor.command = ['true']", True),
        ("executor.model = 'gpt-4o'", False),
    ],
)
def test_it_is_known_beforehand_when_the_spend_cap_cannot_apply(repo, install, settings, warns):
    install(WORKS)
    repo.write(".padwork/config.toml", settings)
    project = Project(repo.root)
    assert ("max_spend" in agents.spend_cap_warning(project, ["executor"])) == warns
    assert (call(repo, **agents.choose(project.settings, "executor")._asdict()).usd is None) == warns
    assert ("`model`" in agents.spend_cap_warning(project, ["executor"])) == (warns and "command" not in settings)
