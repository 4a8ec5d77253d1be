import json
import os
import subprocess

import pytest

from padwork import roles
from padwork.editors import render


@pytest.fixture
def upgrade(monkeypatch):
    """Call it to stand for a newer Padwork, whose rule and prompts have one more sentence."""
    shared_text = roles.shared_text

    def newer():
        for module in (roles, render):
            monkeypatch.setattr(module, "shared_text", lambda name: f"{shared_text(name)} Newer words.")

    return newer


@pytest.fixture
def planned(bare_repo):
    """Hooks and MCP for Cursor and Claude Code, and one task, which `hello.txt` completes."""
    bare_repo.pad("init", "--editor", "cursor", "--editor", "claude", "--hooks", "--mcp")
    bare_repo.pad("add", "Greet the world", "--check", "test -f hello.txt", "--notes", "Mind the zebra.")
    bare_repo.commit()
    return bare_repo


@pytest.fixture
def run_hook(planned):
    """Run the command that init registered, as an editor does. It must exit 0 and print one JSON object."""
    command = json.loads(planned.read(".cursor/hooks.json"))["hooks"]["stop"][0]["command"]
    powershell = os.path.expandvars(r"%SYSTEMROOT%\System32\WindowsPowerShell\v1.0\powershell.exe")
    shell = [powershell, "-Command"] if os.name == "nt" else ["sh", "-c"]

    def run(stdin):
        done = subprocess.run([*shell, command], input=stdin, cwd=planned.root, capture_output=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run
