"""A check, a task or a Standing Check that someone typed is read as meant or reported."""

import pytest

from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Guard

TASK = "## High-level Task Breakdown\n### T1 Work\n"


@pytest.mark.parametrize(
    ("typed", "checks"),
    [
        ("- Check: `cd web` && `npm test`", ("cd web && npm test",)),
        ("- Check: `export CI=1` && `a` && `b`", ("export CI=1 && a && b",)),
        ("- Check: `cd web && a`, `b`", ("cd web && a", "b")),
        (r"- Check: grep -q a\.b tests/\_x", (r"grep -q a\.b tests/_x",)),
        ("- Check: `a` prints `5` - quickly", ("a",)),
        ("- Check: `a`\n\nT2 builds on this.\n- Check `b.py` for the old name.", ("a",)),
        ("- Check:\n- Why: none is known", ()),
    ],
)
def test_a_check_is_read_as_meant(typed, checks):
    plan = Plan(f"{TASK}{typed}\n")
    assert (plan.tasks["T1"].checks, plan.faults) == (checks, [])


@pytest.mark.parametrize("above", [TASK, "# Scratchpad\n## Verifiable Success Criteria\n"])
@pytest.mark.parametrize(
    "typed",
    [
        "- Check: `a` passes and `b` passes",
        "- Check: `a`. Then `b`",
        "- Check: `a` | `b`",
        "- Check: `a` | grep ok",
        "- Check: `a` && b",
        "- Check: `a` --strict",
        "- Check: `cd web`, then `a`",
        "- Checks:\n  - `cd web`\n  - `a`",
        "- Check: a\n  - b",
        "- Check: `a`\n  - b",
        "- Check: pytest tests\n  -k fast",
        r"- Check: find . -name \*.py",
        "- Check:\npytest",
        "- Check:\n  ```\n  a\n  ```\n  and b",
        "- Check 2: `b`",
        "- **Check (lint):** `b`",
    ],
)
def test_a_check_that_would_be_half_run_stops_the_work(above, typed):
    assert [(fault.line, fault.fatal) for fault in Plan(f"{above}{typed}\n").faults] == [(3, True)]


@pytest.mark.parametrize(
    "typed",
    [
        "- Check `b`",
        "- Check - `b`",
        "- Check command: `b`",
        "-Check: `b`",
        "- Test: `b`",
        "Check: pytest -q",
        "- Check: `cd web`\n- Check: `b`",
        "###T2 More",
        "###More\n- Check: `b`",
        "###\u00a0T2 More",
        "**T2 More**\n\n- Check: `b`",
        "- [ ] T2 More\n  - Check: `b`",
    ],
)
def test_a_near_miss_of_a_check_or_a_task_is_reported_with_its_line(typed):
    assert [fault.line for fault in Plan(f"{TASK}- Check: `a`\n{typed}\n").faults] == [4]


@pytest.mark.parametrize(
    "typed", ["ruff check .", "    ruff check .", "~~~\nruff check .\n~~~", "Always run `ruff`.", "-ruff", "> ruff"]
)
def test_a_near_miss_of_a_standing_check_is_reported(typed):
    assert [fault.line for fault in Plan(f"## Standing Checks\n{typed}\n").faults] == [2]


def test_the_standing_checks_may_be_explained():
    plan = Plan("## Standing Checks\nThese must always pass:\n\n### Lint\n<!-- quick -->\n- `ruff`\n\n---\n")
    assert (plan.guards(), plan.faults) == ([Guard("ruff")], [])
