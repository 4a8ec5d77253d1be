"""What the page says, read without a browser."""

import html
import re
import shutil
import sys
from pathlib import Path

import pytest

from padwork.llm.spend import record_spend
from padwork.report.history import History
from padwork.report.markup import tag
from padwork.scratchpad.store import Store
from padwork.workspace.project import Project
from tests.report import plans


def source(repo):
    return Path(repo.json("report")["path"]).read_text(encoding="utf-8")


def section(repo, name):
    found = re.search(f'<section id="{name}">(.*?)</section>', source(repo), re.DOTALL)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", found[1])).split())


def spans(repo):
    project = Project(repo.root)
    return [(span.lane, span.task, span.outcome) for span in History(project.journal, Store(project).read()).spans]


def finish(repo, name):
    repo.pad("add", f"Make {name}", "--check", f"cat {name}")
    repo.pad("start")
    repo.write(name, f"{name} is made\n")
    repo.pad("submit", "--note", f"Wrote {name}.")


def test_the_page_is_never_counted_as_a_change(repo):
    assert repo.json("report") == {
        "path": str(repo.root / ".padwork/state/report.html"),
        "opened": False,
        "outcome": "not complete",
        "needs_you": [],
    }
    assert repo.git("status", "--porcelain") == ""
    assert "default-src 'none'; style-src 'sha256-" in html.unescape(source(repo))


def test_output_goes_where_i_say_but_never_over_my_scratchpad(repo):
    before = repo.read()
    repo.pad("report", "-o", "site/today.html")
    assert repo.read("site/today.html").startswith("<!doctype html>")
    assert "ends in .html" in repo.pad("report", "-o", "scratchpad.md", code=1).stderr
    assert repo.read() == before


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the system's own browser would open")
def test_open_hands_the_page_to_my_browser_or_says_there_is_none(repo, monkeypatch):
    monkeypatch.setenv("BROWSER", "false %s")
    assert "no browser was found" in repo.spawn("report", "--open").communicate()[0]
    monkeypatch.setenv("BROWSER", "echo opening %s")
    page = repo.root / ".padwork/state/report.html"
    assert repo.spawn("report", "--open").communicate()[0] == f"opening {page.as_uri()}\n{page}\n"


def test_what_needs_me_comes_in_order_with_its_command(repo):
    finish(repo, "a")
    repo.pad("add", "Hopeless", "--check", "echo no luck; false")
    repo.pad("start")
    for _ in range(3):
        repo.pad("submit", code=1)
    repo.pad("add", "Unclear")
    repo.pad("start")
    repo.pad("ask", "Which way?")
    repo.edit("## Project Status Board", "### T4 Lost\n- Needs: T9\n\n## Project Status Board")
    items = repo.json("report")["needs_you"]
    assert [(item["kind"], item["task"], item["commands"][:1]) for item in items] == [
        ("question", "T3", ["pad answer T3 'your answer'"]),
        ("blocked", "T2", ["pad answer T2 'your answer'"]),
        ("review", "T1", ["pad show T1 --diff"]),
        ("problem", "", []),
    ]
    for text in ("Which way?", "failed 3 times", "Wrote a.", "T4 needs T9, which is no task"):
        assert text in section(repo, "needs-you")
    assert "Checks echo no luck; false failed" in section(repo, "tasks")


def test_a_guard_that_broke_needs_me_until_it_passes_again(repo):
    finish(repo, "a")
    repo.pad("accept", "T1")
    (repo.root / "a").unlink()
    repo.pad("verify", code=1)
    assert 'cat a failed (exit 1); it protects T1 "Make a"' in section(repo, "needs-you")
    repo.write("a", "")
    repo.pad("verify")
    assert repo.json("report")["needs_you"] == []


def test_chat_has_a_timeline_from_each_start_to_its_submission(repo):
    repo.pad("add", "Make a", "--check", "cat a")
    repo.pad("start")
    repo.pad("submit", code=1)
    repo.write("a", "a is made\n")
    repo.pad("submit")
    repo.pad("reject", "T1", "--reason", "Too short.")
    repo.pad("start")
    repo.pad("submit")
    repo.pad("add", "Next")
    repo.pad("start")
    outcomes = [("T1", "failed"), ("T1", "failed"), ("T1", "submitted"), ("T2", "open")]
    assert spans(repo) == [("chat", *outcome) for outcome in outcomes]
    assert re.search(r"cat a passed in [\d.]+ s .* a is made Changes a \(new, \+1 -0\)", section(repo, "tasks"))


def test_last_weeks_work_does_not_squeeze_last_nights(repo):
    journal = Project(repo.root).journal
    for task, began in (("T1", 0), ("T2", 600_000), ("T3", 600_030)):
        times = {"began": plans.NIGHT + began, "ended": plans.NIGHT + began + 60}
        journal.record("attempt", task, role="executor", worker="1", outcome="replied", **times)
    assert re.search("2 attempts in 90 s .* 1 earlier .* 1 attempt in 60 s", section(repo, "timeline"))


def test_without_local_state_the_page_holds_all_that_the_markdown_does(repo):
    repo.pad("set", "goal", "The goal.")
    repo.pad("set", "challenges", "The challenge.")
    repo.pad("set", "criteria", "The criterion.")
    repo.pad("guard", "true standing")
    finish(repo, "old")
    repo.pad("accept", "T1")
    repo.pad("archive")
    repo.pad(
        "add", "The title", "--why", "The reason", "--done-when", "The end", "--files", "x.py", "--notes", "A note"
    )
    repo.pad("suggest", "The suggestion.")
    repo.pad("lesson", "The lesson.")
    repo.write("scratchpad.md", repo.read() + "\n## My own section\nMy own words.\n")
    repo.edit("The title · todo", "The title · todo\n  - My remark.")
    shutil.rmtree(repo.root / ".padwork/state")
    page = source(repo)
    assert [text for text in ("The goal.", "The lesson.", "1 archived") if text not in page] == []
    assert section(repo, "tasks") == (
        "Tasks T2 The title todo Why The reason Done when The end Files x.py Notes A note"
        " 1 archived in .padwork/archive.md T1 Make old weak proof done Proof weak Checks cat old has not run here"
        " Feedback handoff Wrote old."
    )
    for text in (
        "The suggestion.",
        "The challenge.",
        "The criterion.",
        "My remark.",
        "true standing",
        "My own section My own words.",
    ):
        assert text in section(repo, "notes")


def test_spend_is_by_role_and_owns_up_to_unpriced_calls(repo):
    journal = Project(repo.root).journal
    for role, usd in (("planner", 1.5), ("executor", 2.0), ("executor", None)):
        record_spend(journal, role, "", "local", "scripted", 1000, 0, 10, usd)
    assert section(repo, "spend").endswith(
        "planner 1 1,000 10 $1.50 executor 2 2,000 20 $2.00 + 1 unpriced In all 3 3,000 30 $3.50 + 1 unpriced"
    )


def test_keys_prompts_and_replies_stay_off_the_page(repo, monkeypatch):
    repo.write("scratchpad.md", plans.scratchpad(3).replace("Keep the old flag?", "Is sk-dummy-12345 right?"))
    plans.night_of_work(Project(repo.root).journal, tasks=3, workers=2)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-dummy-12345")
    assert "Is [key hidden] right?" in source(repo)
    assert not re.search("sk-dummy|PROMPT|REPLY", source(repo))
    assert "sk-dummy" not in repo.pad("report", "--json").output


def test_a_circle_of_needs_is_drawn_and_reported(repo):
    repo.write("scratchpad.md", plans.scratchpad(3, lambda number: [number % 3 + 1], done=0))
    assert re.findall(r'<path class="(need[^"]*)"', source(repo)).count("need circle") == 1
    assert "T1 needs T2 needs T3 needs T1, in a circle" in section(repo, "needs-you")


def test_markup_that_was_touched_as_a_string_is_text_again():
    bold = tag("b", "<", title='"')
    assert tag("p", bold) == '<p><b title="&quot;">&lt;</b></p>'
    assert tag("p", tag("i") + "!") == "<p>&lt;i&gt;&lt;/i&gt;!</p>"
