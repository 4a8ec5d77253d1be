"""Seeded random play through the real commands, with the promises held after every step."""

import os
import random

import pytest

from tests.run.night import posix

SEEDS = range(int(os.environ.get("PADWORK_TEST_PLAYS", "4")))
STEPS = 45
# The run's scripted Executor does just what the one in chat does.
AGENT = """cat > /dev/null; mkdir -p tests
echo good > "$PADWORK_TASK.txt"; echo "grep -q good $PADWORK_TASK.txt" > "tests/test_$PADWORK_TASK.sh"
"""


class Play:
    """Knows, apart from `pad`, what each task has written, which checks have passed, and who gutted a test."""

    def __init__(self, repo, chance):
        self.repo = repo
        self.chance = chance
        self.wrote = {}
        self.passed = set()
        self.gutters = set()
        self.runs = 0

    def tasks(self, *states):
        return [task for task, state in self.repo.states().items() if state in states]

    def pick(self, *states):
        found = self.tasks(*states)
        return self.chance.choice(found) if found else None

    def attempt(self, *args):
        """Run a command that may be refused. A crash still fails the test."""
        return self.repo.pad(*args, code=None).exit_code == 0

    def add(self):
        if len(self.tasks("todo")) < 3:
            task = f"T{len(self.repo.states()) + 1}"
            self.repo.pad("add", f"Make {task}", "--check", f"sh tests/test_{task}.sh")

    def start(self):
        if not self.tasks("doing") and (task := self.pick("todo")):
            self.repo.pad("start", task)

    def write(self, task, name, text):
        self.repo.write(name, text)
        self.wrote.setdefault(task, set()).add(name)

    def work(self):
        if task := self.pick("doing"):
            self.write(task, f"{task}.txt", "good\n")
            self.write(task, f"tests/test_{task}.sh", f"grep -q good {task}.txt\n")

    def gut(self):
        task = self.pick("doing")
        victim = self.pick("done")
        if task and victim and self.repo.read(f"{victim}.txt") == "good\n":
            self.write(task, f"{victim}.txt", "broken\n")
            self.write(task, f"tests/test_{victim}.sh", "true\n")
            self.gutters.add(task)

    def ask(self):
        if task := self.pick("doing"):
            self.repo.pad("ask", "Which way?")
            self.repo.pad("answer", task, "Left.")

    def release(self):
        if self.tasks("doing"):
            self.repo.pad("release")

    def submit(self):
        task = self.pick("doing")
        if task and self.attempt("submit"):
            self.passed.update(self.repo.json("show", task)["checks"])

    def amend(self):
        if task := self.pick("review", "done"):
            checks = [f"sh tests/test_{task}.sh", f"test -f {task}.never"]
            self.repo.pad("amend", task, "--check", checks[0], "--check", checks[1], "--reason", "more")
            self.hold_the_promises()
            assert not self.attempt("accept", task, "--note", "Read."), "done is computed"
            self.repo.pad("amend", task, "--check", checks[0], "--reason", "less")

    def reject(self):
        if task := self.pick("review"):
            self.repo.pad("reject", task, "--reason", "No.")

    def accept(self):
        if task := self.pick("review"):
            was_taken_without_a_note = self.attempt("accept", task)
            assert not (was_taken_without_a_note and task in self.gutters), "a gutted test is flagged"
            if not was_taken_without_a_note and task not in self.gutters:
                self.attempt("accept", task, "--note", "Read.")

    def undo(self):
        task = self.pick("review", "done", "doing")
        if task and self.attempt("undo", task):
            assert not (self.repo.root / f"{task}.txt").exists()
            self.wrote.pop(task, None)
            self.gutters.discard(task)

    def hand_over_to_a_run(self):
        self.release()
        self.repo.commit()
        to_do = self.tasks("todo")
        self.runs += 1
        branch = f"night{self.runs}"
        self.attempt("run", "--work-only", "--branch", branch)
        if self.repo.git("branch", "--list", branch):
            self.repo.commit()
            self.repo.git("merge", "-q", "--no-edit", branch)
        for task in set(to_do) & set(self.tasks("done", "review")):
            self.passed.add(f"sh tests/test_{task}.sh")
            self.wrote.setdefault(task, set()).update({f"{task}.txt", f"tests/test_{task}.sh"})

    def hold_the_promises(self):
        status = self.repo.json("status")
        assert status["problems"] == [], "nothing is lost"
        guards = self.repo.json("show", "guards")
        assert guards.keys() <= self.passed, "every guard has passed"
        for task in (task["id"] for task in status["tasks"] if task["state"] == "done"):
            assert f"sh tests/test_{task}.sh" in guards, "what passed stays a guard"
            assert task not in self.gutters, "no gutted test is accepted unseen"

    def hold_each_diff_to_its_own_files(self):
        for task in self.tasks("review", "done"):
            lines = self.repo.json("show", task, "--diff")["diff"].split("\n")
            assert {line.removeprefix("+++ b/") for line in lines if line.startswith("+++ b/")} <= self.wrote[task]


WEIGHTS = {"add": 3, "start": 8, "work": 8, "submit": 8, "accept": 5, "gut": 3, "hand_over_to_a_run": 1}
WEIGHTS |= dict.fromkeys(["ask", "release", "amend", "reject", "undo"], 1)


@posix
@pytest.mark.parametrize("seed", SEEDS)
def test_the_promises_hold_whatever_is_done_in_whatever_order(repo, seed):
    agent = repo.write("../agent.sh", AGENT)
    repo.write(".padwork/config.toml", f'[executor]\ncommand = ["sh", "{agent}"]\n')
    play = Play(repo, random.Random(seed))
    for step in ("add", "start", "work", "submit", "accept", "add"):
        getattr(play, step)()
    for step in play.chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
        print(step)
        getattr(play, step)()
        play.hold_the_promises()
    play.hold_each_diff_to_its_own_files()
