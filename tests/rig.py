"""What tests share: a real repository with `pad` in it, and the outside programs."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from padwork.cli import group

CHECKOUT = Path(__file__).parent.parent
RIGS = CHECKOUT / ".rigs"
PAD = [sys.executable, "-m", "padwork"]
_REQUIRED = bool(os.environ.get("PADWORK_REQUIRE_RIGS"))


def need(program):
    """The path of an outside program. Skips the test without it, or fails it under `.ci/run`.

    `program` is a name on the tests' PATH, or a path inside `.rigs/`, where `.ci/rigs` installs our own copies.
    """
    found = RIGS / program if "/" in program else shutil.which(program)
    if not found or not Path(found).exists():
        (pytest.fail if _REQUIRED else pytest.skip)(f"{program} is not installed; `bash .ci/rigs` installs it")
    return Path(found)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return found


class Repo:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q")

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.root, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message="work"):
        self.git("add", "-A")
        self.git("commit", "-qm", message, "--allow-empty")

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def read(self, name="scratchpad.md"):
        return (self.root / name).read_bytes().decode()

    def edit(self, old, new, name="scratchpad.md"):
        """Change a file by hand, as an editor would."""
        assert old in self.read(name), f"{old!r} is not in {name}"
        self.write(name, self.read(name).replace(old, new))

    def pad(self, *args, code=0, stdin=None):
        """Call `pad` in this process. The result has `stdout`, `stderr`, and both as `output`."""
        result = CliRunner().invoke(group.pad, [str(arg) for arg in args], input=stdin, catch_exceptions=False)
        assert code is None or result.exit_code == code, result.output
        return result

    def json(self, *args, code=0):
        return json.loads(self.pad(*args, "--json", code=code).stdout)

    def refusal(self, *args, stdin=None):
        """The kind of error that a command ends with. It must print no data, and name a next step."""
        result = self.pad(*args, "--json", code=1, stdin=stdin)
        error = json.loads(result.stderr.splitlines()[-1])
        assert result.stdout == "" and error["next"]
        return error["kind"]

    def spawn(self, *args, **options):
        """Start `pad` as a process of its own."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen([*PAD, *args], **{"cwd": self.root, "encoding": "utf-8", **pipes, **options})

    def states(self):
        return {task["id"]: task["state"] for task in self.json("status")["tasks"]}
