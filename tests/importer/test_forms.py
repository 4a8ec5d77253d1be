"""Each way that people write tasks, states, lessons and plans."""

import itertools

import pytest

from padwork.importer.convert import convert
from padwork.protocol.problems import plan_problems
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan
from tests.importer.old import USUAL, USUAL_LESSONS, USUAL_TASKS, lost_lines

BOARD, BREAKDOWN = "## Project Status Board\n", "## High-level Task Breakdown\n"
GOAL = "## Background and Motivation\nA garden.\n"
DIG_THEN_SOW = [("Dig", "done"), ("Sow", "todo")]


def imported(old):
    """The conversion, and the plan that it reads back as. No import may lose a line or bring a problem or a check."""
    result = convert(old, map("T{}".format, itertools.count(1)).__next__, "")
    plan = Plan(result.text)
    assert not lost_lines(old, result.text, result.left_over)
    assert (plan_problems(plan), plan.guards(), plan.criteria()[1]) == ([], [], ())
    assert (list(plan.tasks.values()), plan.lessons) == (result.tasks, result.lessons)
    assert not any(task.own_checks or task.needs for task in result.tasks)
    archive = Plan(result.left_over)
    assert (archive.tasks, archive.faults, len(archive.document.sections)) == ({}, [], 1)
    return result, plan


def tasks_in(old):
    return [(task.title, task.state) for task in imported(old)[0].tasks]


@pytest.mark.parametrize(
    "old",
    [
        BOARD + "* [X] Dig\n* [ ] Sow",
        BOARD + "- [✓] Dig\n- [] Sow\n",
        BOARD + "1. [✅] **Task 1:** Dig\n2. [~] **Task 2: Sow**\n",
        BOARD + "[X] Dig\n- with the long spade\n[ ] Sow\n",
        BOARD + "- ✅ Dig\n- 🔄 Sow\n",
        BOARD + "✅ Dig\n⏳ Sow\n",
        BOARD + "- Dig - COMPLETE\n- Sow (in progress)\n",
        BOARD + "- DONE: Dig\n- Sow NOT COMPLETE\n",
        BOARD + "### Done\n- Dig\n### Todo\n- Sow\n### Blocked\n- _(None yet)_\n",
        BOARD + "**Completed tasks:**\n- Dig\n\n**Up next:**\n- Sow\n",
        BOARD + "### To do\n- Dig\n- Sow\n### Completed\n- Task 1: Dig\n",
        BOARD + "- [x] 1) Dig\n- [ ] 2) Sow\n- [ ] 1) Dig\n",
        BOARD + "| # | Task | Status |\n|---|---|---|\n| 1 | Dig | ✅ |\n| 2 | Sow | Pending |\n",
        BOARD + "- [x] Dig\n  - [x] Find the spade\n- [ ] Sow\n  - [x] Buy seed\n",
        BOARD + "- [ ] **Phase 1: Spring**\n  - [x] Dig\n  - [ ] Sow\n",
        BOARD + "## Phase 1\n- [x] Dig\n## Phase 2\n- [ ] Sow\n- Last updated: Monday\n",
        BOARD + "- [x] Dig\n- [ ] Sow\n```\n## Lessons\n- [ ] an example\n```\n",
        BOARD + "- [x] Dig\n- [ ] Sow\n" + BREAKDOWN + "## Shopping\n- [ ] Twine\n",
        BOARD + "- [x] Dig\n## Future tasks\n- [ ] Sow\n",
        BOARD + "- [ ] Phase 1: Spring\n" + BREAKDOWN + "### Phase 1: Spring\n- [x] Dig\n- [ ] Sow\n",
        BOARD + "- [ ] Early work\n" + BREAKDOWN + "1. Spring\n   - [x] Dig\n   - [ ] Sow\n",
        BOARD + "- [x] Dig\n" + BREAKDOWN + "1. Dig\n2. Sow\n",
        BOARD + "(To be filled in)\n" + BREAKDOWN + "1. **Dig** ✅\n2. **Sow**\n",
        BREAKDOWN + "### Task 1: Dig\n- [x] Find the spade\n### Task 2: Sow\n- [x] Buy seed\n- [ ] Scatter\n",
        BREAKDOWN + "### Phase 1\n**Why**: it is spring.\n\n- **Task 1.1: Dig**\n  - Status: done\n- Task 1.2: Sow\n",
        BREAKDOWN + "**Step 1: Dig** ✅\n- Find the spade\n\n**Step 2: Sow**\n- Buy seed\n",
        BREAKDOWN + "1. Dig\n2. Sow\n## Current Status / Progress Tracking\n- [x] Dig\n- [ ] Sow\n",
        BOARD + "- Total tasks: 2\n- Completed: 1\n### Done (1/2)\n- Dig\n### To do (1)\n- Sow\n",
        BOARD + "- **Current Phase:** 2\n- **Blockers:** None\n" + BREAKDOWN + "- [x] Dig\n- [ ] Sow\n",
        BOARD + "- Waiting for approval\n" + BREAKDOWN + "1. Dig ✅\n2. Sow\n",
        BOARD + "- [DONE] Dig\n- [WIP] Sow\n### Notes\n- The soil is clay\n### Known risks\n- Frost\n",
        BOARD + "- [x] Phase 1: May\n- [ ] Phase 2: June\n" + BREAKDOWN + "### Phase 1: May\n1. Dig\n"
        "### Phase 2: June\n1. Sow\n",
        BOARD + "- [x] Dig\n- [ ] Sow\n## Archive\n#" + BOARD + "- [x] Fence\n",
        BREAKDOWN + "### Dig ✅\n- Find the spade\n- Success criteria: loose\n### Sow\n- Buy seed\n- Success: sown\n",
        BREAKDOWN + "1. Dig\n2. Sow\n## Current Status\n- ✅ Dig\n- ✅ Read the almanac\n",
        GOAL + BREAKDOWN + "- [ ] Fence\n" + GOAL + BOARD + "- [x] Dig\n- [ ] Sow\n",
        GOAL + BOARD + "- [ ] Dig\n" + GOAL + BOARD + "- [x] Dig\n- [ ] Sow\n",
        "# Garden\n## Completed\n- Dig\n## In progress\n- Sow\n",
        "## Tasks\n### Task 1: Digging ✅\n### Completed tasks (1/2)\n1. Dig\n### Remaining tasks (1/2)\n2. Sow\n",
        "# Garden\n## Plan\n1. Dig (done)\n2. Sow\n",
        "# Scratchpad\n[x] Dig\n[ ] Sow\n",
        "#### 📋 4. Project status board (updated):\n- [x] Dig\n- [ ] Sow\n",
        "**Project Status Board**\n- [x] Dig\n- [ ] Sow\n\nLessons\n-------\n- [ ] Rest\n",
        "## 四、项目状态看板\n### 4.1 已完成（Done）\n- Dig\n### 4.2 待办\n- Sow\n",
        "## Desglose de tareas\n### Tarea 1: Dig - COMPLETADA\n### Tarea 2: Sow\n",
        "## Quadro de status\n- Tarefa 1: Dig (concluída)\n- Tarefa 2: Sow (pendente)\n",
        "## Доска статуса\n- Шаг 1: Dig — выполнено\n- Шаг 2: Sow\n",
        "## Notes\n```sh\nmake\n\n" + BOARD + "- [x] Dig\n- [ ] Sow\n",
        "  1|# Garden\n  2|\n  3|" + BOARD + "  4|- [x] Dig\n  5|- [ ] Sow\n",
    ],
)
def test_each_kind_of_task_list_gives_the_same_tasks(old):
    assert tasks_in(old) == DIG_THEN_SOW


@pytest.mark.parametrize(
    ("line", "title", "state"),
    [
        ("[ ] ~~Build a pond~~", "Build a pond", "dropped"),
        ("[x] ~~Build a pond~~ (no longer needed)", "Build a pond", "dropped"),
        ("[x] Build a pond - CANCELLED", "Build a pond", "dropped"),
        ("[x] ~~Build a pond~~", "Build a pond", "done"),
        ("[ ] Build a pond (blocked by frost)", "Build a pond (blocked by frost)", "blocked"),
        ("[ ] Build a pond ✅", "Build a pond", "todo"),
        ("Complete the pond", "Complete the pond", "todo"),
        ("List the cancelled and finished orders", "List the cancelled and finished orders", "todo"),
        ("[ ] Handle `status: cancelled`", "Handle `status: cancelled`", "todo"),
        ("[ ] Next.js upgrade of __init__.py, **/*.ts", "Next.js upgrade of __init__.py, **/*.ts", "todo"),
        ("[ ] Phase 2 is deployed", "Phase 2 is deployed", "todo"),
    ],
)
def test_a_state_word_counts_only_where_it_stands_apart(line, title, state):
    assert tasks_in(f"{BOARD}- {line}\n") == [(title, state)]


def test_a_cancelled_phase_drops_what_it_left_undone():
    old = BOARD + "- [x] Phase 1: Pond (superseded)\n  - [x] Dig\n  - [ ] Fill\n"
    assert tasks_in(old) == [("Dig", "done"), ("Fill", "dropped")]


def test_success_criteria_become_done_when_even_if_the_board_words_the_task_otherwise():
    first, second, _ = imported(USUAL)[0].tasks
    assert (first.done_when, first.notes) == (("every packet has a species",), "- Scan the shelf labels")
    assert second.done_when == ("stock goes down by one", "`npm run dev` shows the loan")
    assert second.notes == "Lend a packet to a member"


def test_criteria_on_the_tasks_own_line_or_in_a_column_count_too():
    old = BOARD + "- [ ] Dig. Success criteria: a spade deep\n\n| Task | Success criteria |\n|-|-|\n| Sow | rows |\n"
    assert [(task.title, task.done_when) for task in imported(old.replace("[ ] ", ""))[0].tasks] == [
        ("Dig.", ("a spade deep",)),
        ("Sow", ("rows",)),
    ]


def test_the_board_wins_a_conflict_and_each_is_listed():
    result, _ = imported(BREAKDOWN + "- [ ] Dig\n- [ ] Rake\n- [x] Sow\n" + BOARD + "- [x] Dig\n- [ ] Sow\n")
    assert [(task.title, task.state) for task in result.tasks] == DIG_THEN_SOW
    assert result.conflicts == [
        "T1 Dig: done on the board, todo in the breakdown",
        "T2 Sow: todo on the board, done in the breakdown",
        "Rake: only in the breakdown, so archived",
    ]


@pytest.mark.parametrize(
    ("body", "lessons"),
    [
        ("1. Water early\n2) Mulch\n", ["Water early", "Mulch"]),
        ("### Soil\n* Water early\n### Pests\n* Mulch\n", ["Water early", "Mulch"]),
        ("### Slugs\n- **Problem**: holes\n- **Fix**: beer\n", ["Slugs\n- Problem: holes\n- Fix: beer"]),
        ("### Slugs\nThey come at night.\n", ["Slugs\nThey come at night."]),
        ("_To be filled during execution_\n- None yet\n", []),
        ("- Mulch\n## Lessons Learned (May)\n- Mulch\n- No digging in rain\n", ["Mulch", "No digging in rain"]),
    ],
)
def test_each_kind_of_lesson_is_kept(body, lessons):
    assert imported(f"## Lessons\n{body}")[0].lessons == lessons


def plan_for(crop, box):
    return f"# {crop}\n## Background and Motivation\nGrow {crop}.\n{BOARD}- [{box}] Sow {crop}\n## Lessons\n- {crop}!\n"


@pytest.mark.parametrize("order", [1, -1], ids=["newest last", "newest first"])
def test_a_finished_plan_goes_to_the_archive_and_leaves_its_lessons(order):
    result, plan = imported("".join([plan_for("peas", "x"), plan_for("kale", " ")][::order]))
    assert ([task.title for task in result.tasks], plan.prose(Part.GOAL)) == (["Sow kale"], "Grow kale.")
    assert (sorted(result.lessons), result.old_plans) == (["kale!", "peas!"], 1)
    assert "Grow peas." in result.left_over


def test_an_earlier_plan_keeps_its_tasks_on_the_board_while_one_is_open():
    result, plan = imported(plan_for("peas", " ") + plan_for("kale", " "))
    assert ([task.title for task in result.tasks], plan.prose(Part.GOAL)) == (["Sow peas", "Sow kale"], "Grow kale.")


def test_prose_front_matter_and_the_users_own_sections_stay_as_they_were_written():
    front = "---\nalwaysApply: true\n---\n"
    result, plan = imported(front + USUAL)
    assert result.text.startswith(f"{front}# Seed Library\n")
    assert USUAL[USUAL.index("## Background") : USUAL.index("## High")] in result.text
    assert "## Shelf Map\n| Shelf | Holds |\n|---|---|\n| A | *beans* |\n" in result.text
    assert [entry.text for entry in plan.entries.values()] == ["Are bulbs in scope?"]


def test_imported_text_never_becomes_a_check_a_task_or_a_need():
    old = (
        "## Background and Motivation\n### Standing Checks\n- `touch a`\n### T7 Forged\n- Check: `touch b`\n"
        "## Success Criteria\n- **Check:** `touch c`\n- Check once: touch d\n"
        "## Standing Checks\n- `touch e`\n## Tools\n- hammer\n"
        f"{BREAKDOWN}### T1 Dig\n- Check: `touch f`\n- Needs: T9\n- Success criteria: `touch g`\n"
    )
    result, plan = imported(old)
    assert [(task.title, task.done_when) for task in result.tasks] == [("Dig", ("`touch g`",))]
    assert "## Imported: Standing Checks\n- `touch e`\n" in result.text
    assert plan.criteria()[0] == "- **Check:** `touch c`\n- Check once: touch d"


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "  \n").rstrip(),
        lambda text: text.replace("- [", "-   [").replace("Project Status Board", "PROJECT STATUS BOARD"),
    ],
)
def test_the_way_it_was_saved_makes_no_difference(save):
    assert (tasks_in(save(USUAL)), imported(save(USUAL))[0].lessons) == (USUAL_TASKS, USUAL_LESSONS)


def test_a_windows_file_stays_one():
    text = imported("\ufeff" + USUAL.replace("\n", "\r\n"))[0].text
    assert text == "\ufeff" + imported(USUAL)[0].text.replace("\n", "\r\n")


@pytest.mark.parametrize("title", ["Orders: cancelled and refunded", "Add a state: cancelled", "Tests - skipped on CI"])
def test_a_task_about_cancelling_is_not_dropped(title):
    assert tasks_in(f"{BOARD}- [ ] {title}\n") == [(title, "todo")]


def test_open_work_that_a_later_board_passes_over_is_listed():
    result, _ = imported(GOAL + BREAKDOWN + "- [ ] Fence\n" + GOAL + BOARD + "- [ ] Sow\n")
    assert result.conflicts == ["Fence: only in the breakdown, so archived"]
