"""Lines that once took time in the square of their length. At these sizes a relapse hangs the test."""

import pytest

from padwork.scratchpad.outline import TEMPLATE
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.text import code_span
from padwork.workspace.errors import PadError


def test_a_lesson_of_countless_bullets_comes_back_the_same():
    plan, lesson = Plan(TEMPLATE), "- " * 200_000 + "# x"
    plan.learn(lesson)
    assert Plan(plan.text()).lessons == [lesson]


def test_runs_of_backticks_that_never_close_hide_no_file():
    runs = " ".join("`" * count for count in range(2, 1200))
    plan = Plan(f"## High-level Task Breakdown\n### T1 Sort\n- Files: `a.py`, {runs}\n")
    assert plan.tasks["T1"].files == ("a.py",)


def test_a_command_with_more_backticks_than_can_be_read_back_is_refused():
    command = f"echo {'`' * 31}"
    assert Plan(f"## Standing Checks\n- {code_span(command)}\n").guards()[0].command == command
    with pytest.raises(PadError):
        code_span(command + "`")
