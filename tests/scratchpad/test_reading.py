import re
import subprocess

import pytest

from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Entry, Guard
from padwork.scratchpad.task import LABELS
from padwork.scratchpad.text import FIELD
from tests.rig import need
from tests.scratchpad.samples import clean, meaning


def lines(pattern, replacement):
    return lambda text: re.sub(pattern, replacement, text, flags=re.MULTILINE)


def test_a_clean_file_is_read_whole():
    plan = Plan(clean())
    first, second = plan.tasks.values()
    assert (first.state, second.state, second.mark.failed) == ("done", "blocked", 1)
    assert second.checks == ('pytest tests/test_turn.py -k "not slow"',)
    assert second.once == ("test -f photos/portrait.jpg",)
    assert (second.needs, second.files) == (("T1",), ("thumbs/scale.py", "thumbs/turn.py"))
    assert second.notes == "Keep the colour profile."
    assert plan.criteria() == ("- Every sample photo is upright", ("pytest tests/test_samples.py",))
    assert plan.guards() == [
        Guard("ruff check ."),
        Guard("pytest tests/test_old.py", "T0"),
        Guard("pytest tests/test_tag.py", "T1"),
    ]
    assert plan.feedback("T2") == [Entry("T2", "question", "should mirrored photos be flipped too?")]
    assert (len(plan.lessons), plan.faults) == (2, [])


WAYS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "no final newline": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "no blank lines above headings": lines(r"\n\n#", "\n#"),
    "indented": lines(r"^(?=[-#])", " "),
    "indented bullets": lines(r"^-", "  -"),
    "stars": lines(r"^- ", "* "),
    "dots": lines(r"^- ", "• "),
    "numbers": lines(r"^- ", "1. "),
    "wide bullets": lines(r"^- ", "-   "),
    "no-break spaces": lines(r"^(- \[.\]|- \w+:|### T\d) ", "\\1\u00a0"),
    "bold labels": lines(r"^- ([\w ]{3,10}):", r"- **\1:**"),
    "bold labels, colon outside": lines(r"^- ([\w ]{3,10}):", r"- **\1**:"),
    "labels with no bullet": lines(r"^- (Why|Check|Needs|Done when|Files|Check once):", r"\1:"),
    "full-width colons": lines(r"^- (Why|Check|Needs): ", r"- \1："),
    "upper case": lines(r"^## .*|^- [\w ]{3,10}:|· \w+|\[x\]", lambda found: found[0].upper()),
    "lower case": lines(r"^## .*|^- [\w ]{3,10}:|\bT\d", lambda found: found[0].lower()),
    "emoji": lines(r"^(##+) ", r"\1 📌 "),
    "numbered headings": lines(r"^## (.*)", r"## 2. \1:"),
    "curly apostrophe and ampersand": lambda text: text.replace("'s", "’s").replace(" and ", " & "),
    "closed headings": lines(r"^(##+) (.*)", r"\1 \2 \1"),
    "underlined headings": lines(r"^## (.*)", r"\1\n---"),
    "one level up": lines(r"^##", "#"),
    "one level down": lines(r"^##", "###"),
    "tasks level with sections": lines(r"^###", "##"),
    "colon after id": lines(r"^### (T\d) ", r"### \1: "),
    "bold task": lines(r"^### (.*)", r"### **\1**"),
    "dashes on the board": lambda text: text.replace(" · ", " - "),
    "wrapped board": lambda text: text.replace(" · checked", " ·\n  checked"),
    "nested check": lines(r"^- Check: ", "- Checks:\n  - "),
    "fenced check": lines(r"^- Check: `(.*)`", r"- Check:\n  ```sh\n  \1\n  ```"),
    "fenced check, not indented": lines(r"^- Check: `(.*)`", r"- Check:\n```sh\n\1\n```"),
    "list under a lone label": lines(r"^- Check: ", "\n**Checks:**\n- "),
    "bold command": lines(r"^- Check: (.*)", r"- Check: **\1**"),
    "labelled standing check": lines(r"^- `ruff", "Check: `ruff"),
    "bare check": lines(r"^- Check: `(.*)`", r"- Check: \1"),
    "check with a remark": lines(r"^(- Check: .*)", r"\1 passes"),
    "front matter": lambda text: "---\ntitle: x\n# Lessons\n---\n" + text,
    "group heading": lambda text: text.replace("### T", "#### T").replace("#### T1", "### Phase one\n#### T1"),
    "unknown section": lambda text: text.replace("## Lessons", "## Ideas\n- Check: `no`\n\n## Lessons"),
    "headings in a fence": lambda text: text + "\n```\n## Standing Checks\n- `no`\n### T9 No\n```\n",
    "commented out": lambda text: text.replace("- `ruff", "<!--\n- `no`\n-->\n- `ruff"),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_file_as_people_save_it_means_the_same(way):
    text = WAYS[way](clean())
    assert text != clean()
    assert meaning(Plan(text)) == meaning(Plan(clean()))
    assert Plan(text).text() == text


@pytest.mark.parametrize("way", WAYS)
def test_an_edit_to_such_a_file_changes_only_its_own_lines(way):
    text = WAYS[way](clean())
    plan = Plan(text)
    plan.learn("One more.")
    plan.note("T2", "answer", "Yes.")
    assert Plan(plan.text()).lessons[-1] == "One more."
    assert re.sub(r"- (One more|T2 answer: Yes)\.(\r\n|\r|\n)", "", plan.text()).rstrip() == text.rstrip()


@pytest.mark.parametrize("wrap", ["preserve", "always"])
def test_prettier_changes_nothing_that_matters(repo, wrap):
    prettier = need("node_modules/.bin/prettier")
    repo.write("scratchpad.md", clean())
    repo.pad("add", "Glob src/*.py and self._paused " + "very " * 9, "--check", "echo `a` *b*", "--files", "a/__b__.py")
    repo.pad("start", "T3")
    repo.pad("lesson", "2 * 3 * 4 is <b>not</b> [a](link) or snake_case_")
    before = repo.json("status")
    subprocess.run([prettier, "--write", "--prose-wrap", wrap, "scratchpad.md"], check=True, capture_output=True)
    assert "# Scratchpad\n\n<!--" in repo.read()
    assert repo.json("status") == before


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("### T2", "### T1", 21, "T1 is also on line 16"),
        ("- Needs: T1", "- Needs: T7", 21, "T2 needs T7, which is no task"),
        ("- Needs: T1", "- Needs: T2", 21, "T2 needs T2, in a circle"),
        ("- Needs: T1", "<<<<<<< HEAD\n- Needs: T1\n=======\n>>>>>>> theirs", 26, "merge-conflict markers"),
        ("Keep the", "```\nKeep the", 29, "never closed"),
        ("Keep the", "<!-- Keep the", 29, "never closed"),
        ("· blocked", "· stuck", 33, "T2 has no known state"),
        ("- [ ] T2", "- [ ] T5", 33, "T5 is on the board but is no task"),
        ("- Check once: `test", "- Check once: see that `test", 25, "cannot tell this check's command"),
        ("- Check once: `test", "- Check once: `\0test", 25, "cannot tell this check's command"),
        ("- Needs: T1", "- Checks:\n  - `make a`\n  - make b", 26, "cannot tell this check's command"),
        ("- `ruff check .`", "```sh\nruff check .\n```", 36, "a code fence holds no Standing Check"),
        ("- Пиксели", "\n### T3 Late\n- Пиксели", 45, "T3 is outside the breakdown"),
    ],
)
def test_a_real_fault_is_reported_with_its_line(repo, old, new, line, said):
    repo.write("scratchpad.md", clean().replace(old, new))
    assert any(text.startswith(f"Line {line}: ") and said in text for text in repo.json("status")["problems"])


@pytest.mark.parametrize(
    "typed",
    [
        "- Checks:\n  - `a` must print `5`\n  - [ ] `b`",
        "- Checks:\n- `a`\n- `b`\n- Why: not `c`",
        "- Check: `a` (unit), then `b`",
        "- Check: `a` && `b`",
        "- Checks:\n  - `a`\n  - `b`\n- `c` is the module\n\nCheck:\n- that it loads",
    ],
)
def test_no_check_of_several_is_passed_over(typed):
    plan = Plan(f"## High-level Task Breakdown\n### T1 Work\n{typed}\n")
    assert (plan.tasks["T1"].checks, plan.faults) == (("a", "b"), [])


@pytest.mark.parametrize("quote", ["> ## Lessons\n", "> Lessons\n> ---\n"])
def test_a_heading_in_a_quotation_is_no_section(quote):
    text = clean().replace("### T2", f"{quote}### T2")
    assert (Plan(text).text(), list(Plan(text).tasks)) == (text, ["T1", "T2"])


def test_a_quoted_format_marker_is_only_text(repo):
    repo.write("scratchpad.md", "## Lessons\n\n## End\n<!-- padwork format 1 -->\n")
    repo.pad("lesson", "See `<!-- padwork format 2 -->`")
    assert repo.json("status")["lessons"] == ["See `<!-- padwork format 2 -->`"]


def test_nothing_is_written_to_a_file_in_conflict(repo):
    text = clean().replace("- Needs: T1", "<<<<<<< HEAD\n- Needs: T1\n=======\n>>>>>>> theirs")
    repo.write("scratchpad.md", text)
    assert "line 26: merge-conflict markers" in repo.pad("lesson", "x", code=1).stderr
    assert repo.read() == text


def test_tasks_typed_by_hand_get_an_id_and_a_board_line_at_the_next_write(repo):
    text = clean().replace("## Project", "### Cache them\n- Check: `true`\n\n#### Detail\nOn disk.\n\n## Project")
    repo.write("scratchpad.md", text := text.replace("1 failed\n", "1 failed\n- [ ] Write the docs\n"))
    assert repo.states() == {"T1": "done", "T2": "blocked", "T3": "todo", "T4": "todo"}
    assert repo.read() == text
    repo.pad("lesson", "x")
    assert "### T3 Cache them\n" in repo.read()
    assert "- [ ] T4 Write the docs · todo\n- [ ] T3 Cache them · todo\n" in repo.read()
    assert repo.json("show", "T3")["notes"] == "#### Detail\nOn disk."


def test_unknown_fields_and_remarks_survive_an_edit(repo):
    repo.write(
        "scratchpad.md",
        clean().replace("- Needs", "- Owner: design\n- Needs").replace("1 failed", "1 failed · 🔥\n  - ask"),
    )
    repo.pad("amend", "T2", "--check", "true", "--needs", "", "--reason", "simpler")
    assert "- Check: `true`\n- Check once: `test -f photos/portrait.jpg`\n- Owner: design\n- Files" in repo.read()
    assert "· todo · reopened 1 · 🔥\n  - ask\n" in repo.read()


@pytest.mark.parametrize("label", LABELS.values())
def test_the_label_of_every_task_field_is_recognised(label):
    assert FIELD.match(f"- {label}: value"), "Add the label to FIELD in scratchpad/text.py."
