"""Time the everyday commands beside Backlog.md's, on the same number of tasks.

python benchmarks/commands.py [TASKS...]
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from projects import phrase, repository, scratchpad
from timing import PAD, RIGS, Call, clean_env, side_by_side, table

BACKLOG = RIGS / "node_modules/.bin/backlog"
# Ours, and the peer's nearest command. It has no briefs or lessons, so viewing and annotating a task stand in.
PAIRS = {
    "status": ("status", "task list --plain"),
    "status --json": ("status --json", "task list --plain"),
    "show": ("show T7", "task view 7 --plain"),
    "brief executor": ("brief executor", "task view 7 --plain"),
    "brief planner": ("brief planner", "task list --plain"),
    "add": ("add Another --check true", "task create Another --plain"),
    "lesson": ("lesson {round}", "task edit 7 --append-notes {round} --plain"),
}
TASK = """---
id: TASK-{0}
title: {1}
status: {2}
assignee: []
created_date: '2027-01-01 12:00'
labels: []
dependencies: []
---

## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
{3}
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
- [ ] #1 {3}
<!-- AC:END -->
"""


def backlog(root: Path, tasks: int, env: dict[str, str]) -> Path:
    """With its git look-ups off, which is its fastest."""
    chance, options = (
        random.Random(tasks),
        "--defaults --integration-mode none --check-branches false --include-remote false",
    )
    subprocess.run(
        [BACKLOG, "init", "b", *options.split()], cwd=repository(root, env), env=env, check=True, capture_output=True
    )
    for number in range(1, tasks + 1):
        title, state = phrase(chance, 5), "Done" if number <= tasks / 2 else "To Do"
        path = root / f"backlog/tasks/task-{number} - {title.replace(' ', '-')}.md"
        path.write_text(TASK.format(number, title, state, phrase(chance, 8)))
    return root


def measure(folder: Path, tasks: int) -> None:
    env = clean_env(folder / "home")
    ours, theirs = repository(folder / "ours", env), backlog(folder / "theirs", tasks, env)
    (ours / "scratchpad.md").write_text(scratchpad(tasks, lessons=tasks // 10))
    calls = {name: Call([PAD, *own.split()], ours) for name, (own, _) in PAIRS.items()}
    calls |= {peer: Call([BACKLOG, *peer.split()], theirs) for _, peer in PAIRS.values()}
    took = side_by_side(calls, env, rounds=5 if tasks > 5000 else 11)
    listing = took["task list --plain"].ms
    rows = [
        (
            name,
            *(f"{value:.0f}" for value in (*took[name], took[peer].ms)),
            *(f"{ms / took[name].ms:.1f}" for ms in (took[peer].ms, listing)),
        )
        for name, (_, peer) in PAIRS.items()
    ]
    table(f"{tasks:,} tasks", ("pad", "ms", "MB", "Its twin, ms", "Times faster", "Than `task list`"), rows)


if __name__ == "__main__":
    if not BACKLOG.exists():
        sys.exit("Backlog.md is not installed; `bash .ci/rigs peers` installs it.")
    for size in map(int, sys.argv[1:] or (100, 1000, 10_000)):
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), size)
