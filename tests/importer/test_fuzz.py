import random

import pytest

from padwork.workspace.errors import PadError
from tests.importer.old import IN_RULES, USUAL
from tests.importer.test_forms import BOARD, BREAKDOWN, imported
from tests.scratchpad.samples import CLEAN
from tests.scratchpad.test_properties import PIECES

LINES = (USUAL + IN_RULES + CLEAN).splitlines(keepends=True)
WORDS = [*PIECES, "✅", "DONE", "(cancelled)", "Task 1:", "Phase 2", "Success criteria:", "| Task |", "[ ] ", "### "]
ROUNDS = 1500


def test_any_text_imports_with_no_lost_line_no_problem_and_no_check():
    for seed in range(ROUNDS):
        pick = random.Random(seed)
        old = "".join(pick.choice(pick.choice([LINES, WORDS, WORDS])) for _ in range(pick.randrange(80)))
        try:
            imported(old)
        except PadError as error:
            assert "merge-conflict markers" in error.cause
        except Exception as error:
            raise AssertionError(f"seed {seed}: {old!r}") from error


@pytest.mark.parametrize("piece", ["`", "*", " ", "- ", "> ", "(a", "DONE ", "`a ", "<!--"])
def test_a_very_long_line_is_read_and_kept(piece):
    line = f"Dig {piece * 20_000}x"
    result, _ = imported(f"## Lessons\n- {line}\n{BREAKDOWN}- {line}\n{BOARD}- [x] {line}\n")
    assert ([(task.title[:3], task.state) for task in result.tasks], len(result.lessons)) == ([("Dig", "done")], 1)


def test_a_very_deep_list_is_one_task():
    result, _ = imported(BOARD + "".join(f"{'  ' * depth}- [ ] Step\n" for depth in range(1100)))
    assert [task.title for task in result.tasks] == ["Step"]
