"""How well `pad import` reads real scratchpads: `python benchmarks/importing.py FOLDER [--misses]`.

FOLDER holds the scratchpads as NAME.md, and may hold labels.json:
{"files": {NAME: {"tasks": [{"title", "done", "aka"}], "lessons": count}}}.
"""

import argparse
import json
import re
import subprocess
import tempfile
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, NamedTuple

from timing import PAD, clean_env, table

ALIKE = 0.8


class Imported(NamedTuple):
    error: str
    lost: int
    status: dict[str, Any]


def run_import(source: Path) -> Imported:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project")
        env = clean_env(Path(scratch, "home"))
        (root / ".git").mkdir(parents=True)
        (root / "scratchpad.md").write_bytes(source.read_bytes())
        for args in (["import"], ["status", "--json"]):
            done = subprocess.run([PAD, *args], cwd=root, env=env, capture_output=True, encoding="utf-8")
            if done.returncode:
                return Imported(done.stderr.strip(), 0, {"tasks": [], "lessons": [], "problems": []})
        kept = {line for name in ("scratchpad.md", ".padwork/archive.md") for line in lines_of(root / name)}
        return Imported("", sum(line not in kept for line in lines_of(source)), json.loads(done.stdout))


def lines_of(path: Path) -> list[bytes]:
    data = path.read_bytes().removeprefix(b"\xef\xbb\xbf") if path.exists() else b""
    return [line for line in data.splitlines() if line.strip()]


def likeness(label: dict[str, Any], title: str) -> float:
    """Letters and digits alone are compared. A title that is the label and a remark counts as just alike."""
    found, *names = (re.sub(r"[\W_]", "", text.casefold()) for text in (title, label["title"], label.get("aka", "")))
    scores = [SequenceMatcher(None, name, found).ratio() for name in names if name]
    scores += [ALIKE for name in names if name and name in found]
    return max(scores)


def score(labels: list[dict[str, Any]], tasks: list[dict[str, Any]]) -> tuple[list[str], list[str]]:
    """The labels that are missing or in the wrong state, and the tasks that match no label. Pairs are one to one."""
    pairs = [(likeness(label, task["title"]), i, j) for i, label in enumerate(labels) for j, task in enumerate(tasks)]
    paired: dict[int, int] = {}
    for alike, i, j in sorted(pairs, key=lambda pair: -pair[0]):
        if alike >= ALIKE and i not in paired and j not in paired.values():
            paired[i] = j
    right = {i for i, j in paired.items() if (tasks[j]["state"] == "done") == labels[i]["done"]}
    missed = [label["title"] for i, label in enumerate(labels) if i not in right]
    return missed, [task["title"] for j, task in enumerate(tasks) if j not in paired.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true", help="name each missed and each false task")
    options = parser.parse_args()
    results = {path.stem: run_import(path) for path in sorted(options.folder.glob("*.md")) if path.stem != "README"}
    rows = [
        [name, *(len(status[key]) for key in ("tasks", "lessons", "problems")), lost, error]
        for name, (error, lost, status) in results.items()
    ]
    total = ["all", *(sum(row[at] for row in rows) for at in range(1, 5)), sum(bool(row[5]) for row in rows)]
    table("Every file", ["File", "Tasks", "Lessons", "Problems", "Lost lines", "Refused"], [*rows, total])
    if (labels := options.folder / "labels.json").exists():
        report_labelled(json.loads(labels.read_bytes())["files"], results, options.misses)


def report_labelled(files: dict[str, Any], results: dict[str, Imported], with_misses: bool) -> None:
    rows = []
    misses = []
    for name, labels in files.items():
        status = results[name].status
        missed, false = score(labels["tasks"], status["tasks"])
        counts = [len(labels["tasks"]), len(labels["tasks"]) - len(missed), len(status["tasks"]), len(false)]
        rows.append([name, *counts, f"{len(status['lessons'])} of {labels['lessons']}"])
        misses += [f"{name} missed: {title}" for title in missed] + [f"{name} false: {title}" for title in false]
    table("Model-labelled files", ["File", "Labelled", "Right", "Found", "False", "Lessons"], rows)
    labelled, right, found, wrong = (sum(row[at] for row in rows) for at in range(1, 5))
    print(f"\nFound with the right state: {right} of {labelled} ({right / labelled:.1%})")
    print(f"False tasks: {wrong} of {found} ({wrong / (found or 1):.1%})")
    if with_misses:
        print(*misses, sep="\n")


if __name__ == "__main__":
    main()
