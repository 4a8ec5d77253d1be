"""People read the scratchpad as plain text."""

import pytest

from padwork.scratchpad.draft import Draft
from padwork.scratchpad.outline import TEMPLATE
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.task import Task

NOTES = r"""```python
# Keep the order.
pattern = r"\d+\.\*" + "\\"
```
Match \d+\.\d+ in C:\Users\me.
- Reading
  - Files: may be empty
  - Check: that they load
    1. First
       ```sh
       ## not a heading
       ```"""


@pytest.mark.parametrize(
    "text",
    [
        "Set self._paused in __init__.py",
        "Glob src/**/*.py, and **mind** 2 * 3",
        "Return List<int> or a[0](x) & ~~b~~ &amp; c",
        r"Match \d+\.\d+ in C:\Users\me",
    ],
)
def test_what_forges_nothing_is_written_as_it_is(text):
    plan = Plan(TEMPLATE)
    plan.add(Task("T1", text, why=text, notes=text))
    plan.learn(text)
    assert plan.text().count(text) == 5


def test_a_code_fence_is_written_as_it_is():
    plan = Plan(TEMPLATE)
    plan.add(Task("T1", "Parse", notes=NOTES))
    assert NOTES[: NOTES.index("  - Files")] in plan.text()
    assert NOTES[NOTES.index("    1. First") :] in plan.text()
    assert Plan(plan.text()).tasks["T1"].notes == NOTES


def test_what_the_first_release_escaped_reads_the_same():
    written = r"\# self.\_paused \*a\* \<b> \&amp; [a\](b) \~~ \`\`\` a\\.b \\\* \| \> \- \= Check\: x&#9;y"
    text = r"# self._paused *a* <b> &amp; [a](b) ~~ ``` a\.b \* | > - = Check: x" + "\ty"
    assert Plan(f"## Lessons\n- {written}\n").lessons == [text]


def test_a_draft_keeps_its_backslashes_fences_and_nested_lists():
    words = r"\\server\_share\* &#10;"
    draft = Draft(f"## High-level Task Breakdown\n### T1 {words}\n- Done when: {words}\n- Check: `a`\n\n{NOTES}\n")
    task = Task("T1", words, done_when=(words,), checks=("a",), notes=NOTES)
    assert (draft.tasks, draft.faults) == ({"T1": task}, [])
    plan = Plan(TEMPLATE)
    plan.add(task)
    assert Plan(plan.text()).tasks == {"T1": task}


def test_tasks_added_from_markdown_keep_their_notes(repo):
    notes = NOTES + "\n" + r"Mount \\server\_share."
    repo.pad("add", "--from", "-", stdin=f"### Parse\n- Check: `a`\n\n{notes}\n")
    assert repo.json("show", "T1")["notes"] == notes
