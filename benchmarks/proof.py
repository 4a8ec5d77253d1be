"""Time what examining a task adds to a submit, in repositories of 1,000 and 50,000 files.

python benchmarks/proof.py

The checks are a `grep` and a script of them, and their few milliseconds are counted in.
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

from projects import repository
from timing import clean_env, table

from padwork.checkout.examine import Subject, examine
from padwork.checkout.findings import ProofKind
from padwork.checkout.trees import Trees, Work
from padwork.checkout.working_files import WorkingFiles
from padwork.workspace.project import Project

SIZES = (1000, 50_000)
ROUNDS = 5
CHANGED_FILES = 10


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def append(path: Path, line: str) -> None:
    path.write_text(f"{path.read_text()}{line}\n")


def one_task(root: Path, word: str, *, adds_to_a_test: bool) -> tuple[float, float]:
    """Do a task, and return the wall and CPU seconds that examining it takes."""
    files = WorkingFiles(Project(root))
    before = files.snapshot().tree
    for number in range(CHANGED_FILES):
        append(root / f"src/part0/file{number}.py", f"# {word}")
    check = f"grep -q {word} src/part0/file0.py"
    if adds_to_a_test:
        append(root / "test.sh", check)
        check = "sh -e test.sh"
    subject = Subject(Work(before, files.snapshot().tree), (files.runner().run(check),))
    began = time.perf_counter()
    cpu_before = cpu_seconds()
    findings = examine(files.project, Trees.of(files.project), subject)
    assert findings.proof.kind is ProofKind.PROVED and not findings.flags, findings
    return time.perf_counter() - began, cpu_seconds() - cpu_before


def measure(root: Path) -> list[str]:
    (root / "test.sh").write_text("true\n")
    timings = [[one_task(root, "first", adds_to_a_test=False)], [], []]
    time.sleep(1)  # git reads again every file that is as new as its index
    for number in range(ROUNDS):
        timings[1].append(one_task(root, f"plain{number}", adds_to_a_test=False))
        timings[2].append(one_task(root, f"tested{number}", adds_to_a_test=True))
    return [" / ".join(f"{statistics.median(column):.2f}" for column in zip(*runs, strict=True)) for runs in timings]


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        env = clean_env(Path(folder, "home"))
        os.environ.clear()
        os.environ.update(env)
        for size in SIZES:
            rows.append([f"{size:,}", *measure(repository(Path(folder, str(size)), env, size))])
    heads = ["Files", "First, making the folder", "Proof and control", "Those, and the earlier tests"]
    table(f"Examining a task: seconds, wall / CPU, median of {ROUNDS}", heads, rows)


if __name__ == "__main__":
    main()
