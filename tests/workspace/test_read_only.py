"""With everything read-only, as in an editor's Plan and Ask modes, reading works and a write says what to do."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.rig import PAD, need

READING = [["status"], ["brief", "planner"], ["brief", "judge", "T1"], ["summary"], ["log"]]


def sandboxed(repo, *args, read_only="/"):
    """Run `pad` in bubblewrap, with no network."""
    mounts = ["--bind", "/", "/", "--ro-bind", read_only, read_only, "--dev", "/dev", "--remount-ro", "/dev"]
    sandbox = [need("bwrap"), "--unshare-all", "--die-with-parent", *mounts, "--chdir", repo.root]
    if subprocess.run([*sandbox, "true"], capture_output=True).returncode:
        pytest.skip("this system does not let bubblewrap make a sandbox")
    return subprocess.run([*sandbox, *PAD, *args], capture_output=True, encoding="utf-8")


def as_format_1(journal):
    with closing(sqlite3.connect(journal)) as db:
        db.executescript(
            "DROP TABLE attempts; DROP TABLE check_results; PRAGMA user_version = 1;"
            "CREATE TABLE results (command TEXT PRIMARY KEY, tree TEXT, code INT, seconds REAL, output TEXT)"
        )


@pytest.mark.parametrize("journal", ["present", "format 1", "none"])
def test_every_reading_command_works(repo, journal):
    repo.pad("add", "Sort", "--check", "true")
    repo.pad("start")
    repo.write("sort.py", "")
    repo.pad("submit")
    if journal == "format 1":
        as_format_1(repo.root / ".padwork/state/journal.db")
    if journal == "none":
        shutil.rmtree(repo.root / ".padwork")
    repo.edit("## Lessons\n", "## Lessons\n- Typed since the last command.\n")
    for command in READING:
        done = sandboxed(repo, *command)
        assert (command, done.returncode, done.stderr) == (command, 0, "")


@pytest.mark.parametrize("command", [["lesson", "x"], ["request", "x"], ["report"]])
def test_a_write_says_to_switch_to_agent_mode(repo, command):
    error = json.loads(sandboxed(repo, *command, "--json").stderr)
    assert error["kind"] == "read_only"
    assert "switch to Agent mode" in error["next"]


def test_a_scratchpad_in_cursors_own_folder_is_to_be_moved(repo):
    repo.write(".cursor/scratchpad.md", repo.read())
    (repo.root / "scratchpad.md").unlink()
    error = json.loads(sandboxed(repo, "lesson", "x", "--json", read_only=repo.root / ".cursor").stderr)
    assert error["kind"] == "read_only"
    assert "mv .cursor/scratchpad.md scratchpad.md" in error["next"]
