"""Generated projects to time commands in."""

import random
import subprocess
from collections.abc import Mapping
from pathlib import Path

from padwork.scratchpad.outline import TEMPLATE, Part
from padwork.scratchpad.task import Task

WORDS = "parse cache retry header invoice export import token window buffer locale upload schema index queue".split()


def phrase(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(WORDS, k=words))


def scratchpad(tasks: int, lessons: int, *, done: float = 0.5, check: str = "pytest tests/test_{}.py") -> str:
    """A share of the tasks is done, each with a handoff; every fifth of the others needs the one before."""
    chance, body = random.Random(tasks), {part: [] for part in Part}
    for number in range(1, tasks + 1):
        task = Task(f"T{number}", phrase(chance, 5), checks=(check.format(number),))
        body[Part.TASKS].append(
            f"\n### {task.id} {task.title}\n- Why: {phrase(chance, 8)}\n- Done when: {phrase(chance, 8)}\n"
            f"- Check: `{task.checks[0]}`\n" + f"- Needs: T{number - 1}\n" * (done > 0 and number % 5 == 0)
        )
        is_done = number <= tasks * done
        state = f"done · checked {task.stamp}" if is_done else "todo"
        body[Part.BOARD].append(f"- [{'x' if is_done else ' '}] {task.id} {task.title} · {state}\n")
        body[Part.FEEDBACK] += [f"- {task.id} handoff: {phrase(chance, 10)}\n"] * is_done
    body[Part.LESSONS] = [f"- {phrase(chance, 12)} {number}\n" for number in range(lessons)]
    text = TEMPLATE
    for part, lines in body.items():
        text = text.replace(f"## {part}\n", f"## {part}\n{''.join(lines)}")
    return text


def repository(root: Path, env: Mapping[str, str], files: int = 1) -> Path:
    for number in range(files):
        path = root / f"src/part{number // 100}/file{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"VALUE = {number}\n" * 20)
    for command in ("init -q", "add -A", "-c gc.auto=0 commit -qm start"):
        subprocess.run(["git", *command.split()], cwd=root, env=env, check=True)
    return root
