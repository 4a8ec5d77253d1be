"""A repository whose agents are shell scripts that the test writes."""

import json
import os

import psutil
import pytest

from padwork.protocol import rules
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.workspace.project import Project

posix = pytest.mark.skipif(os.name == "nt", reason="the scripted agents need a POSIX shell")

GOAL = "goal"
"""Stands for the task of a call that is about the whole goal."""

# Every role runs this. It saves the prompt, and then runs the most particular script that the test has written.
# A script sees $N, the count of its role's calls for its task, and $OUT, a folder outside git.
AGENT = """
OUT='{out}'
cat > "$OUT/prompt.$$"
ROLE=$PADWORK_ROLE
if grep -q '^Audit the program now' "$OUT/prompt.$$"; then ROLE=auditor; fi
KEY="$ROLE-${{PADWORK_TASK:-goal}}"
echo "$KEY" >> "$OUT/calls"
N=$(grep -cx -- "$KEY" "$OUT/calls")
mv "$OUT/prompt.$$" "$OUT/$KEY-call$N.prompt"
for SCRIPT in "$KEY-call$N" "$KEY" "$ROLE"; do
    if test -f "$OUT/$SCRIPT.sh"; then . "$OUT/$SCRIPT.sh"; exit; fi
done
exit 1
"""
MAKES_ITS_FILE = 'echo made > "$PADWORK_TASK.txt"\n'
GOOD = {"correctness": 9, "completeness": 9, "quality": 8, "testing": 8, "evidence": "I read it."}
DONE = {"verdict": "done", "reason": "All is there."}
NOTHING_FOUND = {"tried": "Every sentence."}


def says(reply):
    """Return a script that replies with this JSON."""
    return f"cat <<'REPLY'\n{json.dumps(reply)}\nREPLY\n"


def new_task(name, **more):
    """Return a task, as a Planner's reply gives it, that `MAKES_ITS_FILE` meets when its id is `name`."""
    return {"title": f"Make {name}", "checks": [f"test -f {name}.txt"], **more}


class Night:
    """At first every Executor makes its file, the Planner adds nothing, and the Judge is content."""

    def __init__(self, repo):
        self.repo = repo
        self.out = repo.root.parent / "out"
        self.out.mkdir()
        (self.out / "calls").touch()
        (self.out / "agent.sh").write_text(AGENT.format(out=self.out))
        self.script("executor", MAKES_ITS_FILE)
        self.script("planner", says({}))
        self.script("judge", says(GOOD))
        self.script("judge", says(DONE), GOAL)
        self.script("auditor", says(NOTHING_FOUND))
        self.settings()

    def script(self, role, text, task="", call=0):
        """Give a role its script: for any task, for one task, or for one call about one task."""
        name = role
        if task:
            name += f"-{task}"
        if call:
            name += f"-call{call}"
        (self.out / f"{name}.sh").write_text(text + "\n")

    def as_user(self, command):
        """Return a line of script that does what the user might, in their checkout, while the agent works."""
        return f"(cd '{self.repo.root}' && env -u PADWORK_ROLE {command}) > /dev/null\n"

    def settings(self, more="", **run):
        command = json.dumps(["sh", str(self.out / "agent.sh")])
        lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in run.items())
        self.repo.write(".padwork/config.toml", f"[executor]\ncommand = {command}\n[run]\n{lines}{more}")

    def tasks(self, count):
        """Add tasks that `MAKES_ITS_FILE` meets."""

        def add(plan):
            for _ in range(count):
                number = len(plan.tasks) + 1
                rules.add(plan, Task("", f"Make file {number}", checks=(f"test -f T{number}.txt",)))

        Store(Project(self.repo.root)).edit(add)

    def commit(self, files):
        """Commit these files, and leave the plan uncommitted."""
        for name, text in files.items():
            self.repo.write(name, text)
        self.repo.git("add", *files)
        self.repo.git("commit", "-qm", "mine")

    def run(self, *args, code=0):
        """Run on the branch `night`, and return the closing report as JSON."""
        return self.repo.json("run", "--branch", "night", *args, code=code)

    def work(self, *args, code=0):
        return self.run("--work-only", *args, code=code)

    def refusal(self, *args):
        """Return the kind of error with which a run refuses to start."""
        return self.repo.refusal("run", "--branch", "night", "--work-only", *args)

    def calls(self, prefix=""):
        return [call for call in (self.out / "calls").read_text().split() if call.startswith(prefix)]

    def prompt(self, key, call=1):
        return (self.out / f"{key}-call{call}.prompt").read_text()

    def flags(self, task_id):
        return [flag["kind"] for flag in self.repo.json("show", task_id)["flags"]]

    def diff(self, task_id):
        return self.repo.json("show", task_id, "--diff")["diff"]

    def landed(self):
        trailers = "--format=%(trailers:key=Padwork-Task,valueonly)"
        return self.repo.git("log", "--reverse", trailers, "main..night").split()

    def files(self):
        return set(self.repo.git("ls-tree", "-r", "--name-only", "night").split("\n")) - {"README.md", "scratchpad.md"}

    def checkout(self):
        """Return all of the user's that a run must leave alone."""
        git = self.repo.git
        status = [line for line in git("status", "--porcelain", "-uall").split("\n") if "scratchpad.md" not in line]
        refs = [line for line in git("for-each-ref").split("\n") if not line.endswith("heads/night")]
        return status, refs, git("ls-files", "-s"), git("symbolic-ref", "HEAD"), git("worktree", "list")

    def strays(self):
        """Return the agents and checks of this test that are still alive."""
        found = []
        for process in psutil.process_iter(["environ", "status"]):
            environ = process.info["environ"] or {}
            is_ours = "PADWORK_RUN" in environ and environ.get("HOME") == os.environ["HOME"]
            if is_ours and process.info["status"] != psutil.STATUS_ZOMBIE:
                found.append(process)
        return found
