"""Merging two plans of 1,000 tasks, and everyday commands beside 20 other worktrees: `python benchmarks/team.py`."""

import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from projects import repository, scratchpad
from timing import PAD, clean_env, table

from padwork.protocol import rules
from padwork.scratchpad.merging import driver
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.task import Task

ROUNDS = 7


class Bench:
    def __init__(self, root: Path, env: Mapping[str, str]) -> None:
        self.root = root
        self.env = env

    def run(self, *argv: str) -> tuple[float, float]:
        """Return the wall time and the CPU time of a command with all that it starts, in milliseconds."""
        began = time.perf_counter()
        cpu_before = cpu_of_children()
        subprocess.run(argv, cwd=self.root, env=self.env, check=True, capture_output=True)
        return (time.perf_counter() - began) * 1000, (cpu_of_children() - cpu_before) * 1000

    def commit(self, text: str) -> None:
        (self.root / "scratchpad.md").write_text(text)
        self.run("git", "add", "-A")
        self.run("git", "commit", "-qm", "work")


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def new_bench(root: Path, env: Mapping[str, str], text: str) -> Bench:
    bench = Bench(repository(root, env), env)
    (root / ".gitattributes").write_text("/scratchpad.md merge=padwork\n")
    bench.run("git", "config", driver.SETTING, driver.COMMAND)
    bench.commit(text)
    return bench


def medians(timings: list[tuple[float, float]]) -> list[int]:
    return [round(statistics.median(column)) for column in zip(*timings, strict=True)]


def with_work(text: str, who: str, new_tasks: int) -> str:
    """Add tasks and lessons, and finish half of the new tasks."""
    plan = Plan(text)
    for number in range(new_tasks):
        task = rules.add(plan, Task("", f"{who} {number}", checks=(f"pytest tests/{who}_{number}.py",)))
        if number % 2:
            rules.hand_in(plan, task.id, f"Done by {who}.")
            rules.accept(plan, task.id)
        if number % 10 == 0:
            plan.learn(f"Lesson {number} of {who}.")
    return plan.text()


def merge_row(folder: Path, env: Mapping[str, str], new_tasks: int) -> list[object]:
    base = scratchpad(1000 - new_tasks, 100)
    bench = new_bench(folder / f"merge{new_tasks}", env, base)
    bench.run("git", "checkout", "-qb", "theirs")
    bench.commit(with_work(base, "theirs", new_tasks))
    bench.run("git", "checkout", "-q", "main")
    bench.commit(with_work(base, "ours", new_tasks))
    timings = []
    for _ in range(ROUNDS):
        timings.append(bench.run("git", "merge", "--no-edit", "theirs"))
        assert len(Plan((bench.root / "scratchpad.md").read_text()).tasks) == 1000 + new_tasks
        bench.run("git", "reset", "--hard", "HEAD^")
    return [new_tasks, *medians(timings)]


def worktree_rows(folder: Path, env: Mapping[str, str]) -> list[list[object]]:
    alone = new_bench(folder / "alone", env, scratchpad(100, 20))
    among = new_bench(folder / "among", env, scratchpad(100, 20))
    for number in range(20):
        among.run("git", "worktree", "add", f"../worktree{number}")
        other = Bench(folder / f"worktree{number}", env)
        other.run(PAD, "start")
    commands = [["status"], ["brief", "planner"], ["start"], ["lesson", "{}"], ["release"], ["add", "{}"]]
    timings: dict[tuple[Bench, str], list[tuple[float, float]]] = {}
    for number in range(ROUNDS):
        for command in commands:
            for bench in (alone, among):
                timing = bench.run(PAD, *(word.format(f"Number {number}") for word in command))
                timings.setdefault((bench, command[0]), []).append(timing)
    rows: list[list[object]] = []
    for name, *_ in commands:
        wall_alone, cpu_alone = medians(timings[alone, name])
        wall_among, cpu_among = medians(timings[among, name])
        rows.append([name, wall_alone, wall_among, cpu_alone, cpu_among, f"{cpu_among / cpu_alone:.2f}"])
    return rows


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        env = clean_env(folder / "home")
        table(
            f"A whole `git merge` of two plans of 1,000 tasks (ms, median of {ROUNDS})",
            ["Colliding ids", "Wall", "CPU"],
            [merge_row(folder, env, new_tasks) for new_tasks in (10, 100, 1000)],
        )
        table(
            f"Commands on 100 tasks, alone and beside 20 worktrees that each hold one (ms, median of {ROUNDS})",
            ["Command", "Wall, alone", "Wall, 20", "CPU, alone", "CPU, 20", "CPU ratio"],
            worktree_rows(folder, env),
        )


if __name__ == "__main__":
    main()
