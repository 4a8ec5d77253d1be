"""Time `pad report` on 1,000 finished tasks, each with a diff of its own, and weigh the page.

python benchmarks/page.py
"""

import random
import subprocess
import tempfile
from pathlib import Path

from projects import phrase, repository, scratchpad
from timing import PAD, Call, clean_env, side_by_side, table

from padwork.checkout.diff import Change
from padwork.checkout.findings import Proof, ProofKind
from padwork.checkout.results import Result
from padwork.protocol import attempts
from padwork.protocol.submissions import Submission, record_submission
from padwork.workspace.project import Project

TASKS = 1000


def commit_the_work(root: Path, env: dict[str, str], lines: int) -> list[str]:
    """Make one commit for each task, and return the first commit and those."""
    chance = random.Random(lines)
    stream = "reset refs/heads/work\nfrom refs/heads/main\n"
    for number in range(1, TASKS + 1):
        code = "".join(f"if x < {line}: say('{phrase(chance, 5)}')\n" for line in range(lines))
        stream += "commit refs/heads/work\ncommitter bench <bench@example.com> 0 +0000\ndata 0\n"
        stream += f"M 100644 inline src/module{number}.py\ndata {len(code)}\n{code}\n"
    subprocess.run(["git", "fast-import", "--quiet"], input=stream, text=True, cwd=root, env=env, check=True)
    return subprocess.check_output(["git", "rev-list", "--reverse", "work"], text=True, cwd=root, env=env).split()


def measure(folder: Path, lines: int) -> tuple[str, ...]:
    env = clean_env(folder / "home")
    root = repository(folder / "project", env)
    (root / "scratchpad.md").write_text(scratchpad(TASKS, lessons=100, done=1))
    commits = commit_the_work(root, env, lines)
    project = Project(root)
    journal = project.journal
    with journal.lock():
        for number in range(1, TASKS + 1):
            task = f"T{number}"
            attempts.record(journal, attempts.Attempt(task, attempts.CHAT, commits[number - 1], commits[number], "pin"))
            result = Result(f"pytest tests/test_{number}.py", 0, 1.5, "A line of output from the tests.\n" * 40)
            changes = [Change(f"src/module{number}.py", "A", lines, 0)]
            submission = Submission("pin", Proof(ProofKind.PROVED, "its check fails without it"), [], changes, [result])
            record_submission(journal, task, submission, "Done.")
    took = side_by_side({"report": Call([PAD, "report"], root)}, env, rounds=3)["report"]
    page = project.state / "report.html"
    drawn = page.read_text().count('<pre class="diff">')
    return str(lines), str(drawn), f"{took.ms / 1000:.2f}", f"{page.stat().st_size / 1e6:.1f}"


if __name__ == "__main__":
    rows = []
    for lines_in_a_diff in (30, 400):
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(measure(Path(scratch), lines_in_a_diff))
    table(f"{TASKS:,} tasks", ("Lines in each diff", "Diffs drawn", "Seconds", "MB"), rows)
