"""Time one task's life beside an earlier release, as the plan and the repository grow.

python benchmarks/earlier.py OLD_PAD [--rounds N] [--only SIZE]

The two releases take turns. Every check is trivial, so the time is Padwork's own.
"""

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

from projects import repository, scratchpad
from timing import PAD, Call, clean_env, once, table


class Size(NamedTuple):
    tasks: int
    lessons: int
    files: int


SIZES = {
    "10 tasks": Size(10, 5, 20),
    "1,000 tasks": Size(1000, 100, 20),
    "10,000 tasks": Size(10_000, 1000, 20),
    "5,000 lessons": Size(10, 5000, 20),
    "50,000 files": Size(10, 5, 50_000),
}
STEPS = {
    "status": "status",
    "add": "add Next --check true",
    "show": "show {id}",
    "start": "start {id}",
    "brief executor": "brief executor",
    "lesson": "lesson {round}",
    "submit": "submit",
    "brief planner": "brief planner",
    "accept": "accept {id} --note seen",
    "verify": "verify",
    "log": "log",
    "doctor": "doctor",
    "cost": "cost",
    "report": "report",
}


def make(root: Path, pad: str, size: Size, env: dict[str, str]) -> Path:
    repository(root, env, size.files)
    once(Call([pad, "init"], root), env)
    (root / "scratchpad.md").write_text(scratchpad(size.tasks, size.lessons, check="true"))
    return root


def measure(size: Size, old_pad: str, rounds: int) -> dict[str, str]:
    """Return each step's median times and their ratio. The first round only warms up."""
    times: dict[tuple[str, str], list[float]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        env = clean_env(Path(scratch, "home"))
        roots = {pad: make(Path(scratch, name), pad, size, env) for name, pad in (("old", old_pad), ("new", PAD))}
        for number in range(rounds + 1):
            task = f"T{size.tasks + 1 + number}"
            for step, words in STEPS.items():
                for pad, root in roots.items():
                    if step == "submit":
                        (root / f"{task}.txt").write_text("made")
                    call = Call([pad, *words.replace("{id}", task).split()], root, may_refuse=step == "verify")
                    times.setdefault((step, pad), []).append(once(call, env).ms)
    column = {}
    for step in STEPS:
        old = statistics.median(times[step, old_pad][1:])
        new = statistics.median(times[step, PAD][1:])
        column[step] = f"{new:.0f} / {old:.0f} = {new / old:.2f}"
    return column


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("old_pad")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", action="append", choices=SIZES)
    options = parser.parse_args()
    names = options.only or list(SIZES)
    columns = [measure(SIZES[name], str(Path(options.old_pad).absolute()), options.rounds) for name in names]
    rows = [(step, *(column[step] for column in columns)) for step in STEPS]
    table("Milliseconds now / in the earlier release", ("", *names), rows)


if __name__ == "__main__":
    main()
