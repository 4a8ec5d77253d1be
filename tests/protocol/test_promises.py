"""The design's promises, each under its own name."""

import random
import re
import shutil
import subprocess
import sys
import time

import pytest

from padwork.protocol import rules
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.workspace.project import Project
from tests.protocol.story import PLANNER_COMMANDS, counted, done, runs, started, submitted
from tests.rig import wait_until


def grow(repo, count=500):
    def change(plan):
        for number in range(count):
            rules.add(plan, Task("", f"Filler {number} " + "é" * 80, notes="x" * 200, checks=(f"test {number}",)))
            plan.learn(f"Lesson {number}: the version of filler {number} matters. " + "é" * 100)
            plan.note("", "suggestion", f"Idea {number} " + "é" * 100)

    Store(Project(repo.root)).edit(change)


def test_the_markdown_is_the_plan_and_the_only_channel(repo):
    first = done(repo, "a")
    task = started(repo, "--check", "test -f b", "--needs", first, "--notes", "also run the version compatibility test")
    repo.pad("ask", "Which versions?")
    repo.pad("answer", task, "3.11 and newer")
    repo.pad("start")
    repo.write("b", "")
    repo.pad("submit")
    repo.pad("reject", task, "--reason", "b is empty")
    grow(repo)
    before = repo.json("status")
    shutil.rmtree(repo.root / ".padwork/state")
    assert repo.json("status") == before
    brief = repo.pad("start", task).stdout
    for said in ("also run the version compatibility test", "3.11 and newer", "b is empty", "wrote a"):
        assert said in brief
    assert "doing · 1 failed · reopened 1" in repo.read()


WRITER = """
import sys
from padwork.cli.group import pad
for number in range(int(sys.argv[2])):
    pad.main(["add" if number % 2 else "lesson", f"{sys.argv[1]}-{number}"], standalone_mode=False)
"""


def test_nothing_written_is_lost_between_twenty_writers(repo):
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, str(n), "5"], stdout=subprocess.DEVNULL) for n in range(20)
    ]
    assert [writer.wait() for writer in writers] == [0] * 20
    status = repo.json("status")
    written = status["lessons"] + [task["title"] for task in status["tasks"]]
    assert sorted(written) == sorted(f"{writer}-{number}" for writer in range(20) for number in range(5))
    assert [task["id"] for task in status["tasks"]] == [f"T{number}" for number in range(1, 41)]


def test_nothing_written_is_lost_to_a_kill(repo):
    grow(repo, 200)
    chance = random.Random(1)
    for round_ in range(8):
        before = repo.read()
        writer = subprocess.Popen([sys.executable, "-c", WRITER, f"k{round_}", "9999"], stdout=subprocess.DEVNULL)
        wait_until(lambda: repo.read() != before)  # noqa: B023
        time.sleep(chance.random() / 20)
        writer.kill()
        writer.wait()
        plan = Plan(repo.read())
        assert plan.faults == [] and plan.tasks.keys() == plan.board.keys()
        assert set(before.splitlines()) <= set(repo.read().splitlines())
        assert repo.pad("lesson", f"after {round_}").stderr == ""
    assert repo.git("status", "--porcelain") == "M scratchpad.md"


def test_nothing_written_is_lost_to_an_editor_that_ignores_the_lock(repo):
    def change(plan):
        if "typed" not in repo.read():
            repo.write("scratchpad.md", repo.read() + "- typed meanwhile\n")
        plan.learn("from pad")

    Store(Project(repo.root)).edit(change)
    assert repo.json("status")["lessons"] == ["typed meanwhile", "from pad"]


def test_done_is_computed(repo):
    task = submitted(repo, "a", check="test -s a")
    repo.write("a", "")
    assert repo.refusal("accept", task, "--note", "trust me") == "check_failed"
    assert repo.states() == {task: "review"}
    repo.write("a", "a\n")
    repo.pad("accept", task)
    assert repo.states() == {task: "done"}


def test_what_passed_keeps_passing(repo):
    first = done(repo, "a")
    second = started(repo, "--check", "test -f b")
    (repo.root / "a").rename(repo.root / "b")
    assert f'`test -f a` failed (exit 1); it protects {first} "Make a"' in repo.pad("submit", code=1).stdout
    repo.pad("archive")
    assert f'it protects {first} "Make a"' in repo.pad("submit", code=1).stdout
    assert repo.states() == {second: "doing"}


def test_loops_end(repo):
    task = started(repo, "--check", "test -f a", "--check", "test -f b")
    for has_a in (False, True, False):  # the third failure of one command counts, consecutive or not
        if has_a:
            repo.write("a", "")
        repo.pad("submit", code=1)
        (repo.root / "a").unlink(missing_ok=True)
        repo.pad("release")
        shutil.rmtree(repo.root / ".padwork/state")
        repo.pad("start")
    assert "now blocked" in repo.pad("submit", code=1).stdout
    assert "blocked: `test -f a` failed 3 times" in repo.pad("brief", "planner").stdout
    repo.pad("start", task, code=1)
    repo.pad("answer", task, "Create both files.")
    repo.pad("start")
    assert "(1 failed so far)" in repo.pad("submit", code=1).stdout


def test_loops_end_on_the_seventh_rejection(repo):
    task = repo.json("add", "Try", "--check", "true")["id"]
    for _ in range(7):
        repo.pad("start", task)
        repo.pad("submit")
        repo.pad("reject", task, "--reason", "no")
    assert repo.states() == {task: "blocked"}


def test_a_brief_is_bounded(repo):
    notes = "Keep every word. " * 900 + "The end."
    for section in ("goal", "challenges", "criteria"):
        repo.pad("set", section, "语" * 20_000)
    repo.write("scratchpad.md", repo.read() + "\n## Tools\n" + "- `db` queries the database\n" * 500)
    task = started(repo, "--notes", notes, "--check", "seq 100000; false", "--role", "debugger")
    repo.pad("submit", code=1)
    for number in range(30):
        repo.pad("answer", task, f"answer {number} " + "é" * 300)
    repo.pad("lesson", "Keep the word order when you debug the end.")
    grow(repo)
    brief, own = repo.pad("brief", "executor").stdout, repo.pad("show", task).stdout.split("\n\nState:")[0]
    assert len(brief.encode()) - len(own.encode()) <= 6000
    for said in (notes, "answer 29", "`db` queries", "Keep the word order", "100000", f"earlier. `pad show {task}`"):
        assert said in brief
    assert not re.search(PLANNER_COMMANDS, brief)
    brief = repo.pad("brief", "planner").stdout
    assert len(brief.encode()) <= 12_000
    assert "more. `pad status --all`" in brief and "`db` queries" in brief and "Idea 499" in brief


def test_no_agent_holds_a_lock_or_waits_for_another(repo):
    started(repo, "--check", "touch ../running; until test -f ../go; do sleep 0.02; done")
    submit = repo.spawn("submit")
    wait_until((repo.root.parent / "running").exists)
    repo.pad("lesson", "written while a check runs")
    (repo.root.parent / "go").touch()
    assert "is in review" in submit.communicate()[0]
    assert repo.json("status")["lessons"] == ["written while a check runs"]


@pytest.mark.parametrize(
    "command",
    [
        "status",
        "show T1",
        "brief planner",
        "brief judge",
        "start",
        "log",
        "archive",
        "restore",
        "init",
        "summary",
        "undo T2",
        "request x",
    ],
)
def test_only_the_commands_that_say_so_run_the_repositorys_commands(repo, command):
    repo.pad("guard", counted("any"))
    repo.pad("set", "criteria", "All is well", "--check", counted("any", ":"))
    repo.pad("add", "One", "--check", counted("any"))
    repo.pad("add", "Two", "--check", counted("any"))
    repo.edit("[ ] T1", "[x] T1")
    if command == "undo T2":
        repo.pad("start", "T2")
    repo.pad(*command.split())
    assert runs(repo, "any") == 0
    repo.pad("verify", code=1)
    assert runs(repo, "any") == 2
