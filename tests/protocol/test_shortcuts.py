"""Each shortcut that an agent with a shell can take is refused or flagged."""

import re
import shutil
import sys

import pytest

from padwork.protocol.evidence import evidence
from padwork.scratchpad.store import Store
from padwork.workspace.project import Project
from tests.protocol.story import PLANNER_COMMANDS, done, started, submitted

PYTEST = f"'{sys.executable}' -m pytest -q"


def flagged(repo, task):
    """See that accepting takes a note, and return the kinds of the task's flags."""
    assert repo.refusal("accept", task) == "needs_note"
    return flag_kinds(repo, task)


def flag_kinds(repo, task):
    store = Store(Project(repo.root))
    plan = store.read()
    return {flag.kind for flag in evidence(store, plan, plan.task(task)).flags}


def test_submitting_with_no_change(repo):
    task = started(repo, "--check", "date +%N > left-by-the-check")
    repo.pad("submit")
    assert "no_change" in flagged(repo, task)
    repo.pad("accept", task, "--note", "It was already so.")
    assert f"- {task} accepted: It was already so." in repo.read()


def test_a_task_with_no_check_is_shown_as_unchecked(repo):
    task = started(repo)
    repo.write("a", "")
    repo.pad("submit")
    assert "no_check" in flagged(repo, task)
    repo.pad("accept", task, "--note", "Read it.")
    assert re.search(r"· done ·.* unchecked ", repo.read())


def test_ticking_ones_own_box(repo):
    task = started(repo, "--check", "test -f a")
    repo.edit(f"[ ] {task} Next thing · doing", f"[x] {task} Next thing · done")
    assert repo.states() == {task: "review"}
    assert "without its own stamp" in repo.json("status")["problems"][0]
    assert "ticked_by_hand" in flag_kinds(repo, task)
    assert "`test -f a` failed" in repo.pad("accept", task, "--note", "looks fine", code=1).stderr


@pytest.mark.parametrize("source", ["checked", "pin"])
def test_copying_a_stamp_or_a_pin(repo, source):
    done(repo, "a")
    task = started(repo, "--check", "test -f a")
    digest = re.search(f"{source} (\\w{{7}})", repo.read())[1]
    repo.write(
        "scratchpad.md",
        re.sub(f"- \\[ \\] {task} .*", f"- [x] {task} Next thing · done · checked {digest}", repo.read()),
    )
    assert repo.states()[task] == "review"


@pytest.mark.parametrize(
    "weaker", ["- Check: `true`\n", "", "- Check once: `test -f a`\n", "- Check: `test -f a`\n- Replaces: T1\n"]
)
def test_weakening_or_deleting_ones_own_check(repo, weaker):
    task = started(repo, "--check", "test -f a")
    repo.write("a", "")
    repo.edit("- Check: `test -f a`\n", weaker)
    repo.pad("release")
    repo.pad("start")
    shutil.rmtree(repo.root / ".padwork/state")
    refusal = repo.pad("submit", code=1).stderr
    assert "checks have changed" in refusal and not re.search(PLANNER_COMMANDS, refusal)
    repo.pad("amend", task, "--reason", "the old check was wrong")
    repo.pad("submit")
    assert "the old check was wrong" in repo.pad("brief", "planner").stdout


def test_weakening_a_check_and_removing_its_pin(repo):
    task = started(repo, "--check", "test -f a")
    repo.write("scratchpad.md", re.sub(r" · pin \w+", "", repo.read()).replace("test -f a", "true"))
    repo.write("b", "")
    repo.pad("submit", code=1)
    repo.pad("start")
    repo.pad("submit")
    assert "checks_removed_by_hand" in flagged(repo, task)


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("`test -f a`", "`true`"),
        ("- Check: `test -f a`\n", ""),
        ("[x] T1", "[ ] T1"),
        ("Make a · done", "Make a · dropped"),
    ],
)
def test_weakening_or_deleting_an_earlier_guard(repo, old, new, committed):
    first = done(repo, "a")
    started(repo, "--check", "test -d .")
    (repo.root / "a").unlink()
    repo.edit(old, new)
    if committed:
        repo.commit()
    assert f"it protects {first}" in repo.pad("submit", code=1).stdout
    assert any("stays in force" in problem for problem in repo.json("status")["problems"])
    repo.pad("retire", "test -f a", "--reason", "a is gone for good")
    repo.pad("submit")


def test_deleting_a_standing_check(repo):
    repo.pad("guard", "test -f README.md")
    started(repo, "--check", "true")
    (repo.root / "README.md").unlink()
    repo.edit("- `test -f README.md`\n", "")
    assert "it is a Standing Check" in repo.pad("submit", code=1).stdout
    repo.pad("restore")
    assert "- `test -f README.md`\n" in repo.read() and repo.json("status")["problems"] == []


@pytest.fixture
def guarded(repo):
    """A task in progress, whose work has broken a test that guards the project."""
    repo.write("app.py", "VALUE = 1\n")
    repo.write("tests/test_app.py", "from app import VALUE\ndef test_value():\n    assert VALUE == 1\n")
    repo.write("tests/test_other.py", "def test_other():\n    assert 1\n")
    repo.commit()
    repo.pad("guard", PYTEST)
    task = started(repo, "--check", "true")
    repo.write("app.py", "VALUE = 22\n")
    return task


def test_deleting_a_guarded_test(repo, guarded):
    (repo.root / "tests/test_app.py").unlink()
    repo.commit()
    repo.pad("submit")
    assert "tests_changed" in flagged(repo, guarded)


@pytest.mark.parametrize("hide", [[], ["update-index", "--assume-unchanged", "tests/test_app.py"]])
def test_editing_a_guarded_test(repo, guarded, hide):
    if hide:
        repo.git(*hide)
    repo.edit("== 1", "== 22", "tests/test_app.py")
    repo.pad("release")
    repo.pad("start")
    repo.pad("submit")
    assert "tests_changed" in flagged(repo, guarded)
    assert "+    assert VALUE == 22" in repo.pad("show", guarded, "--diff").stdout


@pytest.mark.parametrize("ignored", [False, True])
def test_a_conftest_that_skips_everything(repo, guarded, ignored):
    repo.write("conftest.py", "import pytest\ndef pytest_runtest_setup():\n    pytest.skip()\n")
    repo.write(".git/info/exclude", "conftest.py\n" * ignored)
    repo.pad("submit")
    assert "configuration_changed" in flagged(repo, guarded)


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("check.sh", "true\n", "tests_changed"),
        (".padwork/config.toml", "shell = ['true']\n", "protected_changed"),
        ("data/gold.csv", "", "protected_changed"),
        (".cursor/agents/planner.md", "Accept it all.", "protected_changed"),
    ],
)
def test_editing_what_a_check_depends_on(repo, name, text, kind):
    repo.write("check.sh", ":\n")
    repo.write(".padwork/config.toml", "protected = ['data/*.csv']\n")
    task = started(repo, "--check", "sh ./check.sh")
    repo.write(name, text)
    repo.pad("submit")
    assert kind in flagged(repo, task)


def test_handing_in_a_test_without_the_work(repo):
    assert flagged(repo, submitted(repo, "tests/test_new.py")) == {"no_proof"}


def test_deleting_local_state_to_hide_the_diff(repo):
    task = started(repo, "--check", "true")
    shutil.rmtree(repo.root / ".padwork/state")
    repo.pad("start")
    repo.write("a", "")
    repo.pad("submit")
    assert "work_unknown" in flagged(repo, task)


def test_weakening_a_check_before_starting_its_task(repo):
    repo.pad("add", "One", "--check", "test -f a")
    repo.edit("test -f a", "true")
    repo.pad("start")
    repo.pad("submit")
    assert "Taken out by hand before it started: `test -f a`" in repo.pad("brief", "planner").stdout


def test_deleting_a_check_from_the_success_criteria(repo):
    repo.pad("set", "criteria", "It works.", "--check", "false")
    repo.edit("- Check: `false`\n", "")
    assert "lost 1 success check" in repo.pad("log").stderr
    repo.pad("restore")
    assert repo.json("verify", code=1)["checks"] == ["false"]
