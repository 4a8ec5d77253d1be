"""What a released version stored opens whole. Add a format here; never change one."""

import hashlib
import shutil
import sqlite3
from contextlib import closing

import pytest

from padwork.scratchpad.task import Task
from tests.rig import CHECKOUT

SCRATCHPAD_1 = """\
<!-- padwork format 1 -->
## High-level Task Breakdown
### T2 Turn \\*before\\* scaling
- Check: `test -f turned`
- Check once: `true`
- Needs: T1
- Replaces: T0
### T3 Cache them
- Check: `false`
## Project Status Board
- [x] T2 Turn \\*before\\* scaling · done · 1 failed · checked 972b1ee
- [ ] T3 Cache them · doing · 2 failed · reopened 1 · pin c45c718
## Standing Checks
- `test -f tag` (from T1)
## Executor's Feedback or Assistance Requests
- T3 answer: On disk.
- T3 failed: `false` failed (exit 1)
- T3 failed: `false` failed (exit 1)
## Lessons
- Two&#32;
  \\# lines
"""
ARCHIVE_1 = """\
<!-- padwork format 1 -->
# Archived 2027-01-02
## High-level Task Breakdown
### T1 Read the tag
- Check: `test -f tag`
## Project Status Board
- [x] T1 Read the tag · done · checked 67d93c8
"""
JOURNAL_1 = """
CREATE TABLE events (id INTEGER PRIMARY KEY, at REAL, kind TEXT, task TEXT, text TEXT, data TEXT);
CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE versions (id INTEGER PRIMARY KEY, at REAL, body BLOB);
CREATE TABLE results (command TEXT PRIMARY KEY, tree TEXT, code INT, seconds REAL, output TEXT);
CREATE TABLE spend (at REAL, role TEXT, task TEXT, provider TEXT, model TEXT,
    input_tokens INT, cached_tokens INT, output_tokens INT, usd REAL);
INSERT INTO events VALUES (1, 1798880000, 'handoff', 'T1', 'It is in EXIF.', '{}');
INSERT INTO facts VALUES ('held', '[["test -f held", "T1"]]');
INSERT INTO spend VALUES (1798880000, 'executor', 'T1', 'claude', 'some-model', 100, 0, 10, 1.5);
PRAGMA user_version = 1;
"""


def test_format_1_opens_whole(repo):
    repo.write("scratchpad.md", SCRATCHPAD_1)
    repo.write(".padwork/archive.md", ARCHIVE_1)
    repo.write(".padwork/config.toml", 'slow_after = 5\n[executor]\nagent = "codex"\n[run]\nworkers = 2\n')
    with closing(sqlite3.connect(repo.write(".padwork/state/journal.db", ""))) as journal:
        journal.executescript(JOURNAL_1)
    status = repo.json("status")
    assert [(task["title"], task["state"]) for task in status["tasks"]] == [
        ("Turn *before* scaling", "done"),
        ("Cache them", "doing"),
    ]
    assert status["lessons"] == ["Two \n# lines"] and repo.json("show", "T1")["state"] == "done"
    assert repo.json("show", "guards") == {"test -f tag": "T1", "test -f turned": "T2", "test -f held": "T1"}
    assert repo.json("log", "EXIF")[0]["task"] == "T1" and "$1.50" in repo.pad("cost").stdout
    assert repo.json("submit", code=1)["state"] == "blocked"


def test_a_stamp_is_what_the_protocol_says():
    task = Task("T2", "Any", checks=("b", "a", "b"), once=("c",), replaces=("T1",))
    assert task.stamp == hashlib.sha256(b"stamp\0T2\0a\nb\0c\0T1").hexdigest()[:7]


@pytest.mark.parametrize(("name", "folder"), [("top", "."), ("sub", "app")])
def test_a_project_that_release_0_1_left_in_the_middle_of_a_task_carries_on(bare_repo, monkeypatch, name, folder):
    """T1 is done, T2 waits for review, T3 was rejected and is in progress again, and T4 is to do."""
    repo = bare_repo
    shutil.unpack_archive(CHECKOUT / f"tests/formats/release-0.1-chat-{name}.tar.gz", repo.root, filter="data")
    monkeypatch.chdir(repo.root / folder)
    assert repo.states() == {"T1": "done", "T2": "review", "T3": "doing", "T4": "todo"}
    status = repo.json("status")
    assert (status["problems"], status["lessons"]) == ([], ["Mind self._paused."])
    assert repo.json("show", "goal")["text"] == "Make four files_ and *keep* them."
    assert [event["kind"] for event in repo.json("log", "T3", "wrote")] == ["submitted", "handoff"]
    assert repo.json("show", "T2", "--diff")["diff"].count("diff --git") == 1
    assert repo.json("submit")["flags"] == []
    diff = repo.json("show", "T3", "--diff")["diff"]
    assert diff.count("diff --git") == 1 and diff.endswith("+first\n+second")
    repo.pad("accept", "T2", "T3", "--commit")
    repo.pad("start")
    repo.write(f"{folder}/d", "d\n")
    repo.pad("submit")
    repo.pad("accept", "T4")
    assert repo.json("verify")["checks"] == [f"test -s {name}" for name in "abcd"]
