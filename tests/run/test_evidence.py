"""A run and chat share one record of a task's work, and one judgment of it."""

import shutil
import sqlite3
import subprocess
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from padwork.checkout.results import latest_results
from padwork.llm import spend
from padwork.workspace.journal import Journal
from padwork.workspace.project import Project
from tests.run.night import GOOD, MAKES_ITS_FILE, Night, posix, says

pytestmark = posix
RELEASE_0_1 = Path(__file__).with_name("release_0_1")


def submit_in_chat(repo, files):
    repo.pad("start")
    for name, text in files.items():
        repo.write(name, text)
    repo.pad("submit")


def test_a_tasks_diff_is_its_landed_commit_and_outlives_the_branch_and_gc(night, repo):
    night.tasks(2)
    night.script("executor", "echo wrong > junk\n" + says({"result": "I guessed."}), "T1", call=1)
    night.work()
    repo.git("branch", "-D", "night")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert [line for line in night.diff("T1").split("\n") if line.startswith("+")] == ["+++ b/T1.txt", "+made"]
    journal = Project(repo.root).journal
    assert latest_results(journal)["test -f T1.txt"].result.passed
    assert [event.data["handoff"] for event in journal.events(kind="output")] == ["I guessed."]


def test_work_that_was_rejected_is_no_part_of_the_tasks_diff(night, repo):
    night.tasks(1)
    night.script("executor", MAKES_ITS_FILE + "rm README.md", "T1", call=1)
    night.script("judge", says(GOOD | {"correctness": 1, "rework": "Keep the README."}))
    night.run()
    assert "README.md" not in night.diff("T1")


def test_the_judge_sees_the_diff_and_flags_of_what_chat_left_in_review(night, repo):
    night.commit({"test_a.sh": "test -f README.md\n"})
    repo.pad("guard", "sh test_a.sh")
    night.tasks(1)
    submit_in_chat(repo, {"T1.txt": "made", "test_a.sh": "true\n"})
    [flag] = repo.json("show", "T1")["flags"]
    repo.commit()
    night.work(code=1)
    assert repo.states() == {"T1": "review"}
    night.run()
    assert "-test -f README.md" in night.prompt("judge-T1")
    assert flag["text"] in night.prompt("judge-T1")
    assert repo.json("verify")["complete"]


def test_what_chat_left_with_no_flag_is_accepted_with_no_judge(night, repo):
    night.tasks(2)
    repo.pad("amend", "T2", "--needs", "T1", "--reason", "order")
    submit_in_chat(repo, {"T1.txt": "from chat\n"})
    repo.commit()
    night.work()
    assert night.calls() == ["executor-T2"]
    assert "+from chat" in night.diff("T1")
    assert list(repo.json("show", "guards")) == ["test -f T1.txt"]


def test_from_head_neither_accepts_nor_builds_on_chats_uncommitted_work(night, repo):
    night.tasks(3)
    repo.pad("amend", "T2", "--needs", "T1", "--reason", "order")
    submit_in_chat(repo, {"T1.txt": "from chat\n"})
    night.work("--from-head", code=1)
    assert repo.states() == {"T1": "review", "T2": "todo", "T3": "done"}


def test_a_test_added_to_an_old_file_lands_with_its_proof(night, repo):
    night.commit({"test_a.py": "assert 1\n"})
    repo.pad("add", "App", "--check", "python test_a.py")
    night.script("executor", "echo 'x = 1' > app.py; echo 'import app; assert app.x' >> test_a.py")
    night.work()
    assert repo.json("show", "T1")["mark"]["proof"] == "weak"


SUITE = """
import unittest, app
class Cases(unittest.TestCase): pass
for number in app.CASES: setattr(Cases, f"test_{number}", lambda self: None)
"""


@pytest.mark.parametrize(
    ("guard", "check", "work", "flag"),
    [
        ("true", "test -f README.md", MAKES_ITS_FILE, "no_proof"),
        ("true", "test -f T1.txt", MAKES_ITS_FILE + "rm app.py", "deleted_outside_scope"),
        ("true", "test -f T1.txt && echo fixed > T1.txt", MAKES_ITS_FILE, "check_rewrites_files"),
        ("! test -f T1.txt || echo fixed > T1.txt", "test -f T1.txt", MAKES_ITS_FILE, "check_rewrites_files"),
        ("python -m unittest", "test -f T1.txt", MAKES_ITS_FILE + "echo 'CASES = [1]' > app.py", "fewer_tests"),
    ],
)
def test_work_is_flagged_as_in_chat_even_by_a_guard_at_landing(night, repo, guard, check, work, flag):
    night.commit({"app.py": "CASES = [1, 2]\n", "test_app.py": SUITE})
    repo.pad("guard", guard)
    repo.pad("add", "Work", "--check", check)
    night.script("executor", work)
    night.work(code=1)
    assert night.flags("T1") == [flag]
    night.run()
    assert night.calls("judge-T1") == ["judge-T1"]
    assert night.landed() == ["T1"]


def test_no_git_and_no_price_list_is_called_under_the_lock(night, repo, monkeypatch):
    here = threading.local()
    under_the_lock = []
    real_lock = Journal.lock

    @contextmanager
    def lock(journal):
        with real_lock(journal):
            here.depth = getattr(here, "depth", 0) + 1
            try:
                yield
            finally:
                here.depth -= 1

    def watched(function):
        def call(*args, **options):
            if getattr(here, "depth", 0):
                under_the_lock.append(args)
            return function(*args, **options)

        return call

    night.tasks(2)
    night.script("executor", MAKES_ITS_FILE + "rm README.md", "T1")
    monkeypatch.setattr(Journal, "lock", lock)
    monkeypatch.setattr(subprocess, "run", watched(subprocess.run))
    monkeypatch.setattr(spend, "price", watched(spend.price))
    night.work(code=1)
    night.run()
    assert under_the_lock == []


def test_a_run_that_release_0_1_left_half_way_carries_on(bare_repo):
    """It was killed with T1 landed, T2 in its checks, T3 with the Judge, T4 with its agent and T5 not started."""
    repo = bare_repo
    subprocess.run(["git", "fast-import", "--quiet"], input=(RELEASE_0_1 / "history").read_bytes(), check=True)
    repo.git("tag", "-d", "T2", "T3")  # the run kept no ref to these commits
    repo.git("reset", "-q", "--hard", "main")
    night = Night(repo)
    shutil.copy(RELEASE_0_1 / "scratchpad.txt", "scratchpad.md")
    with closing(sqlite3.connect(Project(repo.root).state / "journal.db")) as journal:
        journal.executescript((RELEASE_0_1 / "journal.sql").read_text(encoding="utf-8"))
    report = repo.json("run", "Five files.")
    assert report["branch"] == "night"
    assert sorted(night.landed()) == ["T1", "T2", "T3", "T4", "T5"]
    assert sorted(night.calls()) == ["executor-T4", "executor-T5", "judge-T3", "judge-goal"]
    assert "-test -f README.md" in night.prompt("judge-T3")
    assert repo.json("show", "T2")["mark"]["proof"] == "proved"
    assert "+made" in night.diff("T1")
