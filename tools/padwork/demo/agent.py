"""The scripted agent of `pad demo --run`, in every role: a prompt on stdin, a reply on stdout."""

import json
import os
import sys
from pathlib import Path
from typing import Any

Reply = dict[str, Any]


def plan(task: str, python: str) -> Reply:
    if task:
        return {"add": [explanation_of("thousands"), explanation_of("comma")]}
    tests = f"{python} -m unittest -q"
    return {
        "add": [
            {"id": "a", "title": "Accept thousands separators", "checks": [f"{tests} test_thousands"]},
            {"title": "Accept a decimal comma", "checks": [f"{tests} test_comma"], "needs": ["a"]},
            {"title": "Document the formats", "role": "planner"},
            {"title": "Start a changelog", "done_when": ["It says what customers will notice"]},
        ]
    }


def explanation_of(word: str) -> Reply:
    return {"title": f"Explain the {word} rule", "checks": [f"git grep -q {word} -- README.md"]}


def execute(task: str, *, is_retry: bool) -> Reply:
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
    reply: Reply = {"result": f"Wrote {' and '.join(files)}."}
    if task == "T2" and is_retry:
        reply["assumptions"] = ["A comma is decimal only before the last two digits."]
    return reply


def judge(task: str, *, is_audit: bool) -> Reply:
    if is_audit:
        return {"tried": "Both formats, and the docs.", "questions": ["Should a price such as 1.234,50 parse too?"]}
    if not task:
        return {"verdict": "done", "reason": "Both formats parse, and the README and the changelog describe them."}
    score = 2 if "TODO" in Path("CHANGES.md").read_text() else 9
    said = {"evidence": "It names both formats.", "rework": "CHANGES.md says only TODO; name the new formats."}
    return {"correctness": score, "completeness": score, "quality": 8, "testing": 7, **said}


def main() -> None:
    sys.path[0] = str(Path(__file__).parents[2])
    from padwork.demo.stage import PYTHON

    task = os.environ["PADWORK_TASK"]
    prompt = sys.stdin.buffer.read()
    match os.environ["PADWORK_ROLE"]:
        case "planner":
            reply = plan(task, PYTHON)
        case "judge":
            reply = judge(task, is_audit=b"Audit the program now." in prompt)
        case _:
            reply = execute(task, is_retry=b"The last attempt did not land" in prompt)
    print(json.dumps(reply))


if __name__ == "__main__":
    main()
