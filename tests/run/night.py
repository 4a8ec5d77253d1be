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

# A script sees $N, the count of its role's calls for its task; $PROMPT, a file; and $OUT, a folder outside git.
AGENT = """OUT='{out}'; KEY="$PADWORK_ROLE-$PADWORK_TASK"
echo "$KEY" >> "$OUT/calls"; N=$(grep -cx -- "$KEY" "$OUT/calls"); PROMPT="$OUT/$KEY.$N"; cat > "$PROMPT"
. "$OUT/$PADWORK_ROLE.sh"
"""
MAKES_ITS_FILE = 'echo made > "$PADWORK_TASK.txt"'
GOOD = {"correctness": 9, "completeness": 9, "quality": 8, "testing": 8, "evidence": "I read it."}
DONE = {"verdict": "done", "reason": "All is there."}


def says(reply):
    return f"cat <<'REPLY'\n{json.dumps(reply)}\nREPLY\n"


def cases(**scripts):
    """A script for each task, as `T1=`, or each call, as `T1_2=`; `root` is no task, and `rest` any other."""
    patterns = {"rest": "*", "root": "_*"}
    arms = [
        f"{patterns.get(key) or key.removeprefix('root').replace('x', '.') + '_*' * ('_' not in key)})\n{script}\n;;"
        for key, script in scripts.items()
    ]
    return 'case "${PADWORK_TASK}_$N" in\n' + "\n".join(arms) + "\nesac"


class Night:
    def __init__(self, repo):
        self.repo, self.out = repo, repo.root.parent / "out"
        self.out.mkdir()
        (self.out / "calls").touch()
        (self.out / "agent.sh").write_text(AGENT.format(out=self.out))
        self.script(executor=MAKES_ITS_FILE, planner=says({}), judge=cases(root=says(DONE), rest=says(GOOD)))
        self.settings()

    def script(self, **roles):
        for role, script in roles.items():
            (self.out / f"{role}.sh").write_text(script + "\n")

    def settings(self, more="", **run):
        command = json.dumps(["sh", str(self.out / "agent.sh")])
        lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in run.items())
        self.repo.write(".padwork/config.toml", f"[executor]\ncommand = {command}\n[run]\n{lines}{more}")

    def tasks(self, count):
        def add(plan):
            for number in range(len(plan.tasks) + 1, len(plan.tasks) + count + 1):
                rules.add(plan, Task("", f"Make file {number}", checks=(f"test -f T{number}.txt",)))

        Store(Project(self.repo.root)).edit(add)

    def run(self, *args, code=0):
        return self.repo.pad("run", "--branch", "night", *args, code=code)

    def work(self, *args, code=0):
        return self.run("--work-only", *args, code=code)

    def calls(self, prefix=""):
        return [call for call in (self.out / "calls").read_text().split() if call.startswith(prefix)]

    def prompt(self, key, number=1):
        return (self.out / f"{key}.{number}").read_text()

    def landed(self):
        return self.repo.git(
            "log", "--reverse", "--format=%(trailers:key=Padwork-Task,valueonly)", "main..night"
        ).split()

    def files(self):
        return set(self.repo.git("ls-tree", "-r", "--name-only", "night").split("\n")) - {"README.md", "scratchpad.md"}

    def checkout(self):
        """All of the user's that a run must leave alone."""
        git = self.repo.git
        status = [line for line in git("status", "--porcelain", "-uall").split("\n") if "scratchpad.md" not in line]
        refs = [line for line in git("for-each-ref").split("\n") if not line.endswith("heads/night")]
        return status, refs, git("ls-files", "-s"), git("symbolic-ref", "HEAD"), git("worktree", "list")

    def strays(self):
        """Agents and checks of this test that are still alive."""
        found = psutil.process_iter(["environ", "status"])
        alive = [
            p for p in found if p.info["status"] != psutil.STATUS_ZOMBIE and "PADWORK_RUN" in (p.info["environ"] or {})
        ]
        return [p for p in alive if p.info["environ"].get("HOME") == os.environ["HOME"]]
