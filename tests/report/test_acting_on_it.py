"""The page tells the truth about where the work stands, and its commands work. Runs here have scripted agents."""

import subprocess

from selenium.webdriver.common.by import By

from tests.protocol.story import done, started, submitted
from tests.report import plans
from tests.rig import wait_until
from tests.run.night import posix

PHONE = {"width": 390, "height": 844}
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # a PNG, 1 by 1
)


def agents(repo, **scripts):
    tables = ""
    for role, script in scripts.items():
        path = repo.write(f"../{role}.sh", f"cat > /dev/null\n{script}\n")
        tables += f'[{role}]\ncommand = ["sh", "{path}"]\n'
    repo.write(".padwork/config.toml", tables)
    repo.commit()


def kinds(page):
    return page.locator("#needs-you article > .pill").all_text_contents()


def commands(page):
    return page.locator("#needs-you article .commands").first.locator("code").all_text_contents()


def opened(page, task):
    page.evaluate(f"location.hash = '{task}'")
    return page.inner_text(f"#{task}")


def is_on_the_first_screen(page, selector):
    box = page.locator(selector).first.bounding_box()
    return box["y"] + box["height"] <= page.viewport_size["height"]


def run_as_printed(repo, printed):
    for command in printed:
        subprocess.run(command, shell=True, check=True, cwd=repo.root, stdout=subprocess.DEVNULL)


@posix
def test_a_run_is_working_until_it_is_killed_and_then_the_page_says_how_to_resume(repo, browse):
    repo.pad("add", "Make a", "--check", "test -f a")
    marker = repo.root.parent / "started"
    agents(repo, executor=f"test -f '{marker}' || {{ touch '{marker}'; sleep 60; }}; touch a")
    run = repo.spawn("run", "--work-only")
    wait_until(marker.exists)
    assert browse().inner_text(".outcome b") == "Working:"
    run.kill()
    run.communicate()
    page = browse()
    assert "Not complete: the run on padwork/" in page.inner_text(".outcome") and "died" in page.inner_text(".outcome")
    assert (kinds(page), commands(page)) == (["stopped"], ["pad run"])
    assert "died" in repo.pad("status").stdout
    repo.pad("run", "--work-only")
    page = browse()
    assert (page.inner_text(".outcome b"), kinds(page)) == ("Complete:", ["merge"])


def test_a_failed_criterion_is_shown_with_its_output_and_stays_in_sight_under_a_long_goal(repo, browse):
    repo.pad("set", "goal", "A very long goal. " * 400)
    done(repo, "a")
    repo.pad("set", "criteria", "It is quick", "--check", r"seq 100; printf '\033[2K\033[31mtoo slow\033[0m'; false")
    repo.pad("verify", code=1)
    page = browse(viewport=PHONE)
    assert "Not complete: pad verify failed" in page.inner_text(".outcome")
    assert kinds(page) == ["failure"] and page.inner_text("#needs-you pre >> nth=0").endswith("\ntoo slow")
    assert is_on_the_first_screen(page, "#needs-you .commands")


def test_a_gutted_test_is_shown_with_its_diff_flags_proof_pictures_and_guards(repo, browse, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-dummy-0123456789")
    repo.write("tests/test_old.sh", "test -f README.md\n")
    repo.pad("guard", "sh tests/test_old.sh")
    repo.commit()
    repo.pad("guard", "sleep 0.3")
    repo.pad("check")
    repo.write(".padwork/config.toml", "slow_after = 0.29\n")
    picture = f'mkdir -p "$PADWORK_PICTURES"; echo {PIXEL} | base64 -d > "$PADWORK_PICTURES/page.png"; test -f a'
    task = started(repo, "--check", picture)
    repo.write("a", "<script>alert(1)</script> sk-dummy-0123456789\n")
    repo.write("tests/test_old.sh", "true\n")
    for number in range(210):
        repo.write(f"many/{number}", f"{number}\n")
    repo.pad("submit")
    page = browse()
    assert "Flag: " in page.inner_text("#needs-you")
    shown = opened(page, task)
    for text in ("-test -f README.md", "+<script>alert(1)</script>", "Proof", "Put off", "sleep 0.3", "Cut: 12 more"):
        assert text in shown
    assert page.locator(f"#{task} .flag").count() and "sk-dummy" not in page.content()
    assert page.evaluate(f"document.querySelector('#{task} img').naturalWidth") == 1
    run_as_printed(repo, commands(page))
    assert repo.states() == {task: "done"}


@posix
def test_the_commands_for_work_that_was_set_aside_show_the_diff_before_the_merge_and_work(repo, browse):
    repo.write("tests/test_old.sh", "test -f README.md\n")
    repo.pad("guard", "sh tests/test_old.sh")
    repo.pad("add", "Make a", "--check", "test -f a")
    agents(repo, executor="touch a; echo true > tests/test_old.sh")
    repo.pad("run", "--work-only", code=1)
    printed = commands(browse())
    assert [" ".join(command.split()[:2]) for command in printed] == ["pad show", "git merge", "pad accept"]
    assert "-test -f README.md" in repo.pad(*printed[0].split()[1:]).stdout
    run_as_printed(repo, printed)
    assert repo.states() == {"T1": "done"}


def test_work_that_builds_on_other_work_in_review_is_accepted_with_it(repo):
    first = submitted(repo, "a")
    second = submitted(repo, "b", "--needs", first)
    run_as_printed(repo, repo.json("report")["needs_you"][1]["commands"])
    assert repo.states() == {first: "done", second: "done"}


def test_failures_show_what_the_executor_said_and_each_output_once(repo, browse):
    task = started(repo, "--check", "if test -f ready; then echo Traceback; false; else no-such-program; fi")
    repo.pad("submit", "--note", "Try zero.", code=1)
    repo.write("ready", "")
    for number in ("one", "two", "three"):
        repo.pad("submit", "--note", f"Try {number}.", code=1)
    page = browse()
    opened(page, task)
    failures = page.text_content(f"#{task} dt:text('Failures') + dd")
    assert all(f"Try {number}." in failures for number in ("zero", "one", "two", "three"))
    assert page.locator(f"#{task} dt:text('Failures') + dd pre:text('Traceback')").count() == 1
    assert "no-such-program: command not found" in failures


def test_a_check_shows_its_latest_result(repo, browse):
    task = done(repo, "a")
    (repo.root / "a").unlink()
    repo.pad("check", code=1)
    page = browse()
    assert "failed" in opened(page, task) and "passed in" not in opened(page, task)
    assert page.inner_text(f"#{task} .pill.blocked + small").strip()


@posix
def test_only_what_still_holds_is_shown(repo, browse):
    repo.pad("add", "Make a", "--check", "test -f a")
    stuck = """echo '{"verdict": "stuck", "reason": "A person must decide."}'"""
    agents(
        repo,
        executor="""echo '{"question": "Which currency?"}'""",
        judge=stuck,
        planner="""echo '{"message": "Euros?"}'""",
    )
    repo.pad("run", code=1)
    page = browse()
    assert kinds(page) == ["question", "stopped"] and "Euros?" in page.inner_text("#needs-you article >> nth=0")
    run_as_printed(repo, commands(page))
    repo.pad("start")
    repo.write("a", "")
    repo.pad("submit", "--note", "The first handoff.")
    repo.pad("reject", "T1", "--reason", "Again.")
    repo.pad("start")
    repo.pad("submit")
    page = browse()
    assert kinds(page) == ["review"] and "first handoff" not in page.inner_text("#needs-you")
    repo.pad("accept", "T1")
    repo.pad("verify")
    page = browse()
    assert (page.inner_text(".outcome b"), kinds(page)) == ("Complete:", [])


@posix
def test_a_planners_plain_message_is_no_question_and_its_crash_is_no_cap(repo, browse):
    stuck = """echo '{"verdict": "stuck", "reason": "Nothing is planned."}'"""
    agents(repo, executor="true", judge=stuck, planner="""echo '{"message": "I looked around."}'""")
    repo.pad("run", "Do something.", code=1)
    assert kinds(browse()) == ["stopped", "message"]
    agents(repo, executor="true", judge=stuck, planner="echo Segmentation fault >&2; exit 1")
    repo.pad("run", code=1)
    shown = browse().inner_text("#needs-you")
    assert "Segmentation fault" in shown and "its cap" not in shown


def test_the_request_the_assumptions_and_the_audit_are_shown_and_a_loss_stays_until_it_is_restored(repo, browse):
    repo.pad("request", "Make a, please.")
    repo.pad("assume", "It may be empty.")
    submitted(repo, "a")
    repo.pad("audit", "Tried it twice.", "--question", "Should it have a title?")
    repo.pad("lesson", "Keep me.")
    repo.edit("- Keep me.\n", "")
    repo.pad("report")
    page = browse()
    assert all(text in page.inner_text("#request") for text in ("Make a, please.", "may be empty", "Tried it twice."))
    assert kinds(page) == ["question", "review", "problem"]
    repo.pad("restore")
    assert kinds(browse()) == ["question", "review"]


def test_a_task_among_150_can_be_found_by_name_and_links_to_its_neighbours(repo, browse):
    repo.write("scratchpad.md", plans.scratchpad(150))
    page = browse(viewport=PHONE)
    assert not page.locator(".graph").is_visible()
    assert page.inner_text(".steps .card >> nth=1").split("\n") == ["T91 blocked", "Port module 91 to the new parser"]
    assert page.evaluate("[...document.querySelectorAll('.steps .title')].every(t => t.scrollWidth <= t.clientWidth)")
    page.click("nav >> text=Find a task")
    page.click(".index >> text=Port module 90 to")
    assert "Needs\nT89 Port module 89 to the new parser done" in page.inner_text("#T90").replace("\n\n", "\n")
    page.click("#T90 dt:text('Needed by') + dd a")
    assert page.locator("#T91").is_visible() and "Keep the old flag?" in page.inner_text("#T91")


def test_links_and_folds_work_in_firefox_too(repo, firefox):
    repo.write("scratchpad.md", plans.scratchpad(150).replace("Every module", "Long. " * 200 + "Every module"))
    browser = firefox()

    def is_shown(selector):
        return browser.execute_script("return document.querySelector(arguments[0]).checkVisibility()", selector)

    assert not any(map(is_shown, (".goal p", ".index", "#T90", "#T89")))
    browser.find_element(By.CSS_SELECTOR, ".goal summary").click()
    browser.find_element(By.LINK_TEXT, "Find a task").click()
    wait_until(lambda: is_shown(".goal p") and is_shown(".index"))
    browser.find_element(By.CSS_SELECTOR, ".index a[href='#T90']").click()
    wait_until(lambda: is_shown("#T90"))
    browser.find_element(By.CSS_SELECTOR, "#T90 a[href='#T89']").click()
    wait_until(lambda: is_shown("#T89"))
