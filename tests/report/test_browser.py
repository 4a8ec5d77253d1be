"""The page in real Chromium."""

import time

from padwork.llm.spend import record_spend
from padwork.protocol.run_state import RUN_STATE, RunState
from padwork.workspace.project import Project
from tests.report import plans

PHONE = {"width": 320, "height": 640}
HOSTILE = (
    "\"'></title></style></pre></svg><script>console.log(1)</script><img src=x.png onerror=console.log(2)>"
    f"<a href=javascript:console.log(3) id=forged>&lt;]]>--><!--{'W' * 150}"
)


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def overflow(page):
    """How far the page scrolls sideways, with everything unfolded."""
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    return page.evaluate("document.documentElement.scrollWidth - innerWidth")


def test_the_morning_after_the_scripted_demo_run(repo, browse, monkeypatch):
    repo.pad("demo", "--run", "--keep", repo.root / "shop")
    monkeypatch.chdir(repo.root / "shop")
    page = browse()
    assert texts(page, "h2") == ["Needs you", "Request", "Board", "Graph", "Timeline", "Tasks", "Spend", "Notes"]
    assert texts(page, "#needs-you .commands") == ["pad request 'your answer'", "git merge padwork/demo"]
    assert page.locator(".graph .need").count() == 3
    assert sorted(tip[:2] for tip in texts(page, ".bars rect.blocked")) == ["T2", "T3", "T4"]  # T3.1 or T3.2
    assert texts(page, "#spend tbody th") == ["planner", "executor", "judge"]

    assert not page.locator("#T4").is_visible()
    page.click(".graph a[href='#T4']")
    assert "failed correctness 2" in page.inner_text("#T4")
    assert "passed correctness 9" in page.inner_text("#T4")
    assert "CHANGES.md (new, +1 -0)" in page.inner_text("#T4")

    page = browse(viewport=PHONE, color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 22, 26)"
    page.focus(".board a[href='#T2']")
    page.keyboard.press("Enter")
    assert "it protects T1" in page.inner_text("#T2")
    assert "FAILED (errors=1)" in page.inner_text("#T2")
    assert overflow(page) == 0

    repo.git("-C", "shop", "merge", "padwork/demo")
    assert [call["kind"] for call in repo.json("report")["needs_you"]] == ["question"]


def test_whatever_anyone_wrote_stays_text(repo, browse):
    fields = []

    def hostile(field):
        fields.append(field)
        return f"{field}{HOSTILE}"

    for part in ("goal", "challenges", "criteria"):
        repo.pad("set", part, hostile(part))
    repo.pad("request", hostile("request"))
    flags = [word for flag in ("why", "done-when", "notes", "files") for word in (f"--{flag}", hostile(flag))]
    repo.pad("add", hostile("title"), *flags, "--check", f"true # {hostile('check')}")
    repo.pad("add", "Second", "--needs", "T1")
    repo.pad("start")
    repo.pad("suggest", hostile("suggestion"))
    repo.pad("ask", hostile("question"))
    repo.pad("lesson", hostile("lesson"))
    repo.edit(
        "- Needs: T1", f"- Needs: T1, {HOSTILE}\n- Role: {hostile('role').lower()}\n- Ticket: {hostile('ticket')}"
    )
    repo.edit("Second · todo", f"Second · todo · on <script>x</script> · {hostile('detail')}")
    repo.write("scratchpad.md", repo.read() + f"\n## {hostile('heading')}\n{hostile('section')}\n")
    record = Project(repo.root).journal.record
    times = {"began": plans.NIGHT, "ended": plans.NIGHT + 9}
    record("attempt", hostile("id"), role=HOSTILE + "x", worker=hostile("worker"), outcome=HOSTILE, **times)
    check = {"command": f"true # check{HOSTILE}", "code": 0, "seconds": 1, "output": hostile("passed") + "\0\x1b\u202e"}
    record("submitted", "T1", checks=[check], changes=[hostile("path") + "\udcff"])
    record("output", "T1", hostile("output"))
    record("failed", "T1", hostile("failure"))
    record("verdict", "T1", hostile("verdict"), scores={hostile("score"): 1}, passed=False)
    record("landed", "T1", HOSTILE, branch=hostile("branch"))
    record("cycle", text=hostile("cycle"), verdict=hostile("ruling"), number=1)
    Project(repo.root).journal.write(RUN_STATE, RunState("b", 0, time.time() + 9, why=hostile("why it ended")))
    repo.pad("assume", hostile("assumption"))
    record_spend(Project(repo.root).journal, hostile("spender"), "T1", "local", HOSTILE, 1, 0, 1, 1.0)

    page = browse(viewport=PHONE)
    shown = page.text_content("body").lower()
    assert [field for field in fields if field + HOSTILE.partition("&")[0].lower() not in shown] == []
    assert page.locator("script, img, #forged, [onerror], a:not([href^='#'])").count() == 0
    assert not set(shown) & set("\0\x1b\u202e")
    assert overflow(page) == 0


def test_a_chain_of_a_thousand_tasks_by_five_hundred_workers(repo, browse):
    repo.write("scratchpad.md", plans.scratchpad(1000))
    plans.night_of_work(Project(repo.root).journal, tasks=1000, workers=500)
    page = browse(viewport=PHONE)
    assert "The longest chain has 1,000 tasks." in page.inner_text("#graph")
    assert texts(page, ".steps b") == ["T600", "T601", "T602", "T603", "T604", "T605"]
    assert page.locator(".map rect").count() == page.locator(".bars rect").count() == 1000
    assert page.evaluate("document.body.scrollHeight") < 10 * PHONE["height"]
    page.click(".steps a[href='#T600']")
    assert "m600.py (+9 -4)" in page.inner_text("#T600")
    assert page.locator("#T600").is_visible()
    assert overflow(page) == 0
