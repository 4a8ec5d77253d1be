"""The chat loop inside real bubblewrap, set up as Cursor documents its sandbox. The roles' turns are scripted."""

import json
import shlex
import subprocess
import sys

import pytest

from tests.rig import PAD, need

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")

PORT = 8000  # the sandbox has a network of its own
SERVER = f"python -m http.server {PORT} -b 127.0.0.1"
PAGE_CHECK = f"pad screenshot http://127.0.0.1:{PORT}/ --serve '{SERVER}' --expect Hello --strict"
PLAN = f"""
### Greet
- Check: `python -m unittest tests.test_greet`

### Show it on the page
- Check: `{PAGE_CHECK}`

## Standing Checks
- `python -m unittest discover -s tests`
"""
TEST = """import unittest
import greet

class Greeting(unittest.TestCase):
    def test_it(self):
        self.assertEqual(greet.WORD, "Hello")
"""


class Sandbox:
    """Only the workspace and the temporary folder are writable, less `.git` and `.cursor`. Only loopback exists."""

    def __init__(self, workspace, tmp_path_factory):
        self.workspace = workspace
        self.temporary = tmp_path_factory.mktemp("sandbox")
        self.tests_folder = tmp_path_factory.getbasetemp()
        self.is_read_only = False

    def run(self, *argv, stdin=""):
        bind = "--ro-bind" if self.is_read_only else "--bind"
        mounts = [
            ("--ro-bind", "/", "/"),
            ("--tmpfs", "/run", "--remount-ro", "/run"),
            ("--dev", "/dev", "--proc", "/proc"),
            (bind, self.temporary, "/tmp"),
            ("--ro-bind", self.tests_folder, self.tests_folder),
            (bind, self.workspace, self.workspace),
            *(("--ro-bind", self.workspace / name, self.workspace / name) for name in (".git", ".cursor")),
        ]
        options = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--setenv", "TMPDIR", "/tmp"]
        options += [word for mount in mounts for word in mount]
        argv = [need("bwrap"), *options, "--chdir", self.workspace, *argv]
        return subprocess.run(argv, input=stdin, capture_output=True, encoding="utf-8")

    def pad(self, line, stdin="", code=0):
        """Return what `pad` printed as JSON, or its error."""
        done = self.run(*PAD, *shlex.split(line), "--json", stdin=stdin)
        assert done.returncode == code, done.stdout + done.stderr
        return json.loads(done.stdout or done.stderr)


@pytest.fixture
def sandbox(bare_repo, tmp_path_factory):
    bare_repo.pad("init")
    bare_repo.write(".gitignore", "__pycache__\n")
    bare_repo.write("greet.py", "WORD = ''\n")
    bare_repo.write("index.html", '<link rel="icon" href="data:,"><p>Soon</p>\n')
    bare_repo.commit()
    sandbox = Sandbox(bare_repo.root, tmp_path_factory)
    probe = 'for at in . /tmp .git .cursor .. "$HOME"; do touch "$at/probe" && rm "$at/probe" && echo "$at"; done'
    assert sandbox.run("sh", "-c", probe).stdout.split() == [".", "/tmp"]
    return sandbox


def greet(repo):
    repo.write("greet.py", "WORD = 'Hello'\n")
    repo.write("tests/test_greet.py", TEST)


def test_the_whole_loop_with_a_request_proof_and_a_page_check(bare_repo, sandbox):
    need("chromium")
    sandbox.pad("request -", stdin="Say Hello, in the code and on the page.")
    sandbox.pad("add --from -", stdin=PLAN)
    assert "Say Hello" in sandbox.pad("start")["brief"]
    greet(bare_repo)
    first = sandbox.pad("submit --note 'It greets.' --go-on")
    assert (first["proof"], first["flags"], first["started"]["id"]) == ("proved", [], "T2")
    bare_repo.edit("Soon", "Hello", "index.html")
    second = sandbox.pad("submit --note 'The page too.'")
    assert (second["proof"], second["flags"]) == ("proved", [])
    sandbox.pad("audit 'Tried both.'")

    before = bare_repo.read()
    refusal = sandbox.pad("accept T1 T2 --commit", code=1)
    assert refusal["kind"] in ("read_only", "sandbox")
    assert refusal["next"]
    assert bare_repo.read() == before

    sandbox.pad("accept T1 T2")
    assert sandbox.pad("verify")["complete"]
    assert "+<link" in sandbox.pad("show T2 --diff")["diff"]
    sandbox.pad("undo T2")
    assert "Soon" in bare_repo.read("index.html")


def test_with_everything_read_only_every_reading_command_works(bare_repo, sandbox):
    bare_repo.pad("request", "Say Hello.")
    bare_repo.pad("add", "--from", "-", stdin=PLAN)
    bare_repo.pad("start")
    greet(bare_repo)
    bare_repo.pad("submit", "--go-on")
    bare_repo.edit("Soon", "Hello", "index.html")
    sandbox.is_read_only = True
    for role in ("planner", "executor", "judge"):
        assert "Say Hello." in sandbox.pad(f"brief {role}")["brief"]
    assert "+WORD = 'Hello'" in sandbox.pad("show T1 --diff")["diff"]
    for line in ("status", "show T1", "show requests", "show guards", "log", "summary"):
        sandbox.pad(line)
    for line in ("restore --list", "cost", "doctor"):
        sandbox.pad(line)
    for line in ("lesson 'Zebras bite.'", "request 'And wave.'", "submit", "accept T1"):
        refusal = sandbox.pad(line, code=1)
        assert refusal["kind"] == "read_only"
        assert "Agent mode" in refusal["next"]


def test_init_says_that_it_needs_the_users_own_terminal(sandbox):
    refusal = sandbox.pad("init --hooks", code=1)
    assert refusal["kind"] == "read_only"
    assert "your own terminal" in refusal["next"]
