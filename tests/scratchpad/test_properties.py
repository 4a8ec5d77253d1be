import pyromark
from hypothesis import given, settings
from hypothesis import strategies as st

from padwork.protocol import rules
from padwork.protocol.problems import plan_problems
from padwork.scratchpad.outline import TEMPLATE, Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Entry, Guard
from padwork.scratchpad.task import Task
from tests.scratchpad.samples import clean, meaning

PIECES = [
    *"\n\n\n\r\t  `\\*_#-=>|<&[]:：·~.\x00\x85\u2028\u00a0\ufeff中a1",
    *[
        "\r\n",
        "```",
        "~~~",
        "<!--",
        "-->",
        "<pre>",
        "<script>",
        "&#10;",
        "&amp;",
        "---",
        "===",
        "    ",
        "1. ",
        "- ",
        "[x] ",
    ],
    *[
        "## Lessons",
        "### T9 Forged",
        "- Check: `rm x`",
        "Check: `x`",
        "**Needs:** T9",
        "Why:",
        "T1 answer: ",
        " · done",
    ],
    *[
        "\n```\n",
        "\n  ```\n",
        "\n```\n# a\\*\n```\n",
        "\n    ```\n    ## Lessons\n    ```\n",
        "- Check 2: `x`",
        "**T2 b**",
    ],
    *["<<<<<<< HEAD", "=======", ">>>>>>> x", "Lessons", " (from T1)", "None", "`a`", "- [x] T1 ", "](x)"],
]
messy = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)
texts = messy.map(str.strip).filter(bool)
commands = texts.filter(str.isprintable)
documents = st.lists(st.sampled_from(clean().splitlines(keepends=True)) | messy, max_size=60).map("".join)


@given(documents)
@settings(max_examples=400)
def test_reading_and_writing_back_changes_no_byte(text):
    plan = Plan(text)
    assert plan.text() == text
    plan.adopt()
    assert all(isinstance(problem, str) for problem in plan_problems(plan))


@given(documents, texts)
@settings(max_examples=300)
def test_an_edit_to_any_sound_file_reads_back_as_it_was_made(text, words):
    plan = Plan(text)
    if any(fault.fatal for fault in plan.faults):
        return
    plan.adopt()
    task = rules.add(plan, Task("", words, checks=("true",)))
    plan.learn(words)
    plan.note(task.id, "answer", words)
    again = Plan(plan.text())
    assert again.tasks[task.id] == task
    assert (again.tasks.keys(), again.lessons, again.feedback(task.id)) == (
        plan.tasks.keys(),
        plan.lessons,
        [Entry(task.id, "answer", words)],
    )


@given(texts, commands)
@settings(max_examples=600)
def test_any_text_comes_back_the_same_and_forges_no_structure(text, command):
    plan = Plan(TEMPLATE)
    draft = Task("T1", text, text, (text,), (command,), files=(command,), notes=text)
    plan.add(draft)
    plan.learn(text)
    plan.note("T1", "answer", text)
    plan.set_prose(Part.GOAL, text)
    plan.set_prose(Part.CRITERIA, text, (command,))
    plan.keep_standing([Guard(command)])
    again = Plan(plan.text())
    assert meaning(again) == {
        "tasks": [(draft, "todo")],
        "lessons": [text],
        "entries": [Entry("T1", "answer", text)],
        "guards": [Guard(command)],
        "checks": (command,),
        "goal": text,
        "faults": [],
    }
    assert again.criteria()[0] == text
    page = pyromark.html(plan.text())
    assert (page.count("<h2>"), page.count("<h3>"), page.count("<!--"), page.count("<script")) == (10, 1, 1, 0)
