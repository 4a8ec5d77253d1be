"""Clones work at random, and join their work in every way that git has. `PADWORK_TEST_TEAMS=100` tries more teams."""

import itertools
import os
import random
from collections import Counter
from typing import NamedTuple

import pytest

from padwork.protocol import request_stages, rules
from padwork.protocol.merge import resolve
from padwork.scratchpad.archive import archive_finished
from padwork.scratchpad.board import State
from padwork.scratchpad.names import former_name
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Guard
from padwork.scratchpad.requests import Request
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.workspace.project import Project
from tests.team.clones import clone, edit, try_git, use_driver

TEAMS = int(os.environ.get("PADWORK_TEST_TEAMS", "1"))
ROUNDS = 2 if TEAMS > 1 else 1
FILES = ("scratchpad.md", ".padwork/archive.md")


class Facts(NamedTuple):
    """What a commit's plan says. A task goes by the one name in its `Files`, which no merge looks at."""

    said: Counter
    guards: set
    retired: set
    done: set
    stale_pins: set


def facts_at(repo, commit):
    return facts_of(*(Plan(try_git(repo, "show", f"{commit}:{name}").stdout) for name in FILES))


def facts_of(plan, archive):
    assert not plan.faults and not archive.faults
    tasks = archive.tasks | plan.tasks
    key = {"": ""} | {task.id: task.files[0] for task in tasks.values()}
    for task_id in plan.tasks.keys() & archive.tasks.keys():  # one that came back from the archive
        assert archive.tasks[task_id].files == plan.tasks[task_id].files, f"two tasks share {task_id}"
    entries = [entry for source in (plan, archive) for entry in source.entries.values() if not former_name(entry)]
    said = Counter(("task", task.files[0]) for task in tasks.values())
    said.update(("needs", task.files[0], key[need]) for task in tasks.values() for need in task.needs)
    said.update(("feedback", key[entry.task], entry.kind, entry.text) for entry in entries)
    said.update(("lesson", lesson) for lesson in plan.lessons)
    said.update(("assumption", text) for text in plan.assumptions.values())
    said.update(("request", request.path) for request in plan.requests.values())
    guards = [(guard.command, key[guard.task]) for guard in plan.guards()]
    assert len(guards) == len(set(guards))
    retired = {entry.text.split("`")[1] for entry in entries if entry.kind == "retired"}
    done = {task.files[0] for task in tasks.values() if task.state is State.DONE}
    stale_pins = {task.files[0] for task in tasks.values() if task.mark.pin not in ("", task.pin)}
    assert all(task.state is task.mark.state for task in tasks.values())
    assert all(task.title in "".join(plan.board[task.id].lines) for task in plan.tasks.values())
    return Facts(said, set(guards), retired, done, stale_pins)


class Team:
    def __init__(self, repo, seed, with_driver):
        self.chance = random.Random(seed)
        self.words = (f"w{number}" for number in itertools.count())
        self.with_driver = with_driver
        if with_driver:
            use_driver(repo)
        for _ in range(3):
            edit(repo, self.add)
        repo.commit()
        self.clones = [clone(repo, f"clone{n}", with_driver=with_driver) for n in range(self.chance.randint(2, 4))]

    def add(self, plan):
        word = next(self.words)
        title = self.chance.choice([f"Make {word}", f"Make {word}", f"Make {word}", "Fix the lint"])
        needs = tuple(self.chance.sample(list(plan.tasks), k=min(len(plan.tasks), self.chance.randint(0, 1))))
        parent = self.chance.choice(["", "", "", *needs])
        rules.add(plan, Task("", title, checks=(f"test -f {word}",), files=(word,), needs=needs), parent)

    def work(self, plan):
        word = next(self.words)
        unfinished = [task for task in plan.open_tasks() if task.state is not State.REVIEW]
        task = self.chance.choice(unfinished) if unfinished else None
        steps = "add add add start finish finish finish amend retitle retire archive archive learn request guard"
        match self.chance.choice(steps.split()):
            case "start" if task:
                rules.claim(plan, task.id)
            case "finish" if task:
                rules.claim(plan, task.id)
                rules.hand_in(plan, task.id, word)
                rules.accept(plan, task.id)
            case "amend" if task:
                rules.amend(plan, task.id, word, checks=(*task.checks, f"test -f {word}"))
            case "retitle" if task:
                rules.amend(plan, task.id, word, title=f"Build {word}")
            case "retire" if plan.guards():
                rules.retire(plan, self.chance.choice(plan.guards()).command, word)
            case "archive":
                archive_finished(plan)
            case "learn":
                plan.learn(word)
                plan.assume(f"assume {word}")
            case "request":
                request_stages.add_request(plan, Request(f".padwork/requests/{word}.md", word))
            case "guard":
                plan.keep_standing([Guard(f"test -f {word}")])
            case _:
                self.add(plan)

    def commit_some_work(self, repo):
        for _ in range(self.chance.randint(2, 5)):
            edit(repo, self.work)
        repo.commit(next(self.words))

    def join(self, repo, other, way):
        """Return what the two sides said, or None if they had a true conflict."""
        repo.git("fetch", "-q", str(other.root), "+main:other")
        ours = facts_at(repo, "HEAD")
        theirs = facts_at(repo, "other")
        if way == "cherry-pick":
            before = facts_at(repo, "other^")
            theirs = theirs._replace(said=theirs.said - before.said, guards=theirs.guards - before.guards)
            theirs = theirs._replace(retired=theirs.retired - before.retired)
        if not self.with_driver:
            # These two commit at once whatever merges as text. Make them stop, so that `pad resolve` has its turn.
            repo.write(".git/info/attributes", "*.md -merge\n" if way in ("rebase", "cherry-pick") else "")
        start = repo.git("rev-parse", "HEAD")
        arguments = {"merge": ["merge", "--no-commit"], "squash": ["merge", "--squash"]}.get(way, [way])
        result = try_git(repo, *arguments, "other")
        while True:
            assert "Traceback" not in result.stderr, result.stderr
            if not self.settle(repo, result):
                try_git(repo, "rebase", "--abort")
                repo.git("reset", "-q", "--hard", start)
                return None
            if way != "rebase" or not result.returncode:
                break
            result = try_git(repo, "rebase", "--continue")
        repo.commit(f"{way} {next(self.words)}")
        return ours, theirs

    def settle(self, repo, result):
        said = result.stdout if self.with_driver else resolve(Project(repo.root)).text
        if not repo.git("diff", "--name-only", "--diff-filter=U"):
            return True
        assert "'s title" in said and "keep the right text" in said, said
        assert "<<<<<<<" in repo.read()
        return False


def commands(facts):
    return {command for command, _ in facts.guards}


def check_join(after, ours, theirs, way):
    assert set(after.said) >= set(ours.said) | set(theirs.said), "something was lost"
    assert max(after.said.values()) == 1, f"doubled: {after.said.most_common(1)}"
    assert after.retired >= ours.retired | theirs.retired
    assert {guard for guard in ours.guards | theirs.guards if guard[0] not in after.retired} <= after.guards
    for side in (ours, theirs):
        assert not commands(after) & (side.retired - commands(side)), "a retired guard is back"
    assert after.done <= ours.done | theirs.done
    if way in ("merge", "squash"):  # a picked start may lack the amendment before it, and then the Planner confirms
        assert after.stale_pins <= ours.stale_pins | theirs.stale_pins


@pytest.mark.parametrize("with_driver", [True, False], ids=["driver", "resolve"])
@pytest.mark.parametrize("seed", range(TEAMS))
def test_joining_work_loses_nothing_and_doubles_nothing(repo, seed, with_driver):
    team = Team(repo, seed, with_driver)
    ways = ["merge", "rebase", "squash", "cherry-pick"]
    for way in team.chance.sample(ways * ROUNDS, k=len(ways) * ROUNDS):
        one, other = team.chance.sample(team.clones, k=2)
        team.commit_some_work(one)
        team.commit_some_work(other)
        if sides := team.join(one, other, way):
            check_join(facts_at(one, "HEAD"), *sides, way)
        store = Store(Project(one.root))
        store.read()
        assert not store.notices and not store.held()
