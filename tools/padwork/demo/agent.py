"""The scripted agent of `pad demo --run`, in every role: a prompt on stdin, a reply on stdout."""

import json
import os
import sys
from pathlib import Path
from typing import Any


def plan(task: str, python: str) -> dict[str, Any]:
    if task:
        topics = ("thousands", "comma")
        return {
            "add": [
                {"title": f"Explain the {word} rule", "checks": [f"git grep -q {word} -- '*.md'"]} for word in topics
            ]
        }
    tests = f"{python} -m unittest -q"
    return {
        "add": [
            {"id": "a", "title": "Accept thousands separators", "checks": [f"{tests} test_thousands"]},
            {"title": "Accept a decimal comma", "checks": [f"{tests} test_comma"], "needs": ["a"]},
            {"title": "Document the formats", "role": "planner"},
            {"title": "Start a changelog", "done_when": ["It says what customers will notice"]},
        ]
    }


def execute(task: str, *, is_retry: bool) -> dict[str, Any]:
    from padwork.demo import shop

    readme = Path("README.md").read_text()
    files = {
        "T1": {"test_thousands.py": shop.unit_test(*shop.THOUSANDS), "prices.py": shop.NO_COMMAS},
        "T2": {
            "test_comma.py": shop.unit_test(*shop.DECIMAL_COMMA),
            "prices.py": shop.BOTH if is_retry else shop.COMMA_IS_POINT,
        },
        "T3.1": {"README.md": f"{readme}\nSeparators between thousands are ignored.\n"},
        "T3.2": {"README.md": f"{readme}\nA comma before the last two digits is the decimal point.\n"},
        "T4": {"CHANGES.md": "Prices may be typed as 1,234.50 or 12,50.\n" if is_retry else "TODO\n"},
    }[task]
    for name, text in files.items():
        Path(name).write_bytes(text.encode())
    lessons = ["A comma is decimal only before the last two digits."] if task == "T2" and is_retry else []
    return {"result": f"Wrote {' and '.join(files)}.", "lessons": lessons}


def judge(task: str) -> dict[str, Any]:
    if not task:
        return {"verdict": "done", "reason": "Both formats parse, and the README and the changelog describe them."}
    score = 2 if "TODO" in Path("CHANGES.md").read_text() else 9
    said = {"evidence": "It names both formats.", "rework": "CHANGES.md says only TODO; name the new formats."}
    return {"correctness": score, "completeness": score, "quality": 8, "testing": 7, **said}


def main() -> None:
    sys.path[0] = str(Path(__file__).parents[2])
    from padwork.demo.stage import PYTHON

    role, task, prompt = os.environ["PADWORK_ROLE"], os.environ["PADWORK_TASK"], sys.stdin.buffer.read()
    if role == "executor":
        print(json.dumps(execute(task, is_retry=b"The last attempt did not land" in prompt)))
    else:
        print(json.dumps(plan(task, PYTHON) if role == "planner" else judge(task)))


if __name__ == "__main__":
    main()
