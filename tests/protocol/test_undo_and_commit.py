"""`undo` and `accept --commit` lose nothing of the user's, and refuse where they cannot be exact."""

import os
import shlex
import subprocess

import pytest

from padwork.checkout import undo
from padwork.checkout.snapshot import HUGE
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.renumber import renumbered
from tests.protocol.story import done, started, submitted
from tests.rig import need

LINES = "".join(f"line {number}\n" for number in range(60))
BINARY = bytes(range(256))


def working_files(repo):
    paths = (path for path in repo.root.rglob("*") if path.is_file() or path.is_symlink())
    named = {path.relative_to(repo.root).as_posix(): path for path in paths}
    return {
        name: (os.readlink(path) if path.is_symlink() else path.read_bytes(), path.lstat().st_mode)
        for name, path in named.items()
        if not name.startswith((".git/", ".padwork/", "scratchpad"))
    }


def everything(repo):
    return working_files(repo), repo.git("ls-files", "-s"), repo.git("rev-parse", "HEAD"), repo.read()


def hook(repo, script, name="pre-commit"):
    repo.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


@pytest.fixture
def task(repo):
    """A submitted task of every kind of change, beside the user's staged and unstaged edits in one of its files."""
    for name, content in {"shared": LINES, "old name": LINES[::-1], "gone/é": "bye\n", "logo.bin": BINARY}.items():
        repo.write(name, content)
    repo.write("run.sh", "true\n")
    repo.commit()
    repo.edit("line 1\n", "staged\n", "shared")
    repo.git("add", "shared")
    repo.edit("line 20\n", "unstaged\n", "shared")
    repo.write("notes", "untracked\n")
    task_id = started(repo, "--check", "grep -q task shared")
    repo.before = working_files(repo)
    repo.edit("line 40\n", "task\n", "shared")
    (repo.root / "old name").rename(repo.root / "new name")
    (repo.root / "gone/é").unlink()
    (repo.root / "gone").rmdir()
    repo.write("gone", "now a file\n")
    repo.write("logo.bin", BINARY[::-1])
    repo.write("new/deep/file", "new\n")
    (repo.root / "run.sh").chmod(0o755)
    (repo.root / "link").symlink_to("shared")
    repo.pad("submit")
    return task_id


def test_undo_takes_out_the_task_alone_and_says_how_to_get_it_back(repo, task):
    repo.pad("accept", task, "--note", "Read.")
    repo.edit("line 59\n", "later\n", "shared")
    with_the_work = working_files(repo)
    index = repo.git("ls-files", "-s")
    undone = repo.json("undo", task)
    content, mode = repo.before["shared"]
    assert working_files(repo) == repo.before | {"shared": (content.replace(b"line 59", b"later"), mode)}
    assert (repo.git("ls-files", "-s"), undone["state"], repo.json("show", "guards")) == (index, "todo", {})
    assert not (repo.root / "new").exists() and repo.json("status")["problems"] == []
    repo.git(*shlex.split(undone["bring_back"])[1:])
    assert working_files(repo) == with_the_work


def test_an_undo_that_is_killed_half_way_is_finished_by_the_next(repo, task, monkeypatch):
    with_the_work = working_files(repo)
    replace = os.replace

    def die_at_the_third_file(source, target):
        if "old name" in str(target):
            raise SystemExit(137)
        replace(source, target)

    with monkeypatch.context() as patched:
        patched.setattr(undo.os, "replace", die_at_the_third_file)
        repo.pad("undo", task, code=137)
    assert working_files(repo) not in (with_the_work, repo.before) and repo.states() == {task: "review"}
    undone = repo.json("undo", task)
    assert working_files(repo) == repo.before
    repo.git(*shlex.split(undone["bring_back"])[1:])
    assert working_files(repo) == with_the_work


@pytest.mark.parametrize(("name", "content"), [("shared", LINES.replace("line 40", "mine")), ("logo.bin", b"\0mine")])
def test_undo_refuses_a_conflict_and_names_the_file(repo, task, name, content):
    repo.write(name, content)
    before = everything(repo)
    assert name in repo.pad("undo", task, code=1).stderr
    assert everything(repo) == before


def test_undo_does_not_write_over_an_ignored_file(repo, task):
    repo.write(".git/info/exclude", "old name\n")
    repo.git("rm", "-q", "--cached", "old name")
    repo.write("old name", "mine\n")
    before = everything(repo)
    assert repo.refusal("undo", task) == "conflict"
    assert everything(repo) == before


@pytest.mark.parametrize("command", ["undo", "accept --commit --note Read"])
def test_a_huge_file_of_the_tasks_is_named_and_left(repo, command):
    task = started(repo, "--check", "test -f dump")
    repo.write("dump", b"x" * (HUGE + 1))
    repo.pad("submit")
    before = everything(repo)
    assert "dump" in repo.pad(*command.split(), task, code=1).stderr
    assert everything(repo) == before


def test_a_huge_file_of_the_users_stands_in_nobodys_way(repo):
    repo.write("dump", b"x" * (HUGE + 1))
    task = submitted(repo, "a")
    repo.pad("accept", task, "--commit")
    repo.pad("undo", task)
    assert repo.git("status", "--porcelain", "--", "a", "dump") == "D a\n?? dump"


def test_undo_leaves_a_dropped_task_dropped_and_is_no_part_of_the_task_in_progress(repo):
    first = submitted(repo, "a")
    repo.pad("drop", first, "--reason", "not wanted")
    second = started(repo, "--check", "test -f b")
    repo.write("b", "b\n")
    assert repo.json("undo", first)["state"] == "dropped"
    assert repo.json("submit")["flags"] == []
    assert "a/a" not in repo.json("show", second, "--diff")["diff"]


def test_the_steps_that_bring_a_dropped_tasks_work_back_can_be_followed(repo):
    task = submitted(repo, "a")
    repo.pad("drop", task, "--reason", "not wanted")
    steps = next(line for line in repo.pad("undo", task).stdout.splitlines() if "back" in line)
    for program, *words in map(shlex.split, steps.split("`")[1::2]):
        getattr(repo, program)(*words)
    assert repo.json("submit")["flags"] == []


def test_commit_holds_the_task_and_the_plan_and_leaves_the_users_changes_as_they_were(repo, task):
    files = working_files(repo)
    repo.pad("accept", task, "--commit", "--note", "Read.")
    assert working_files(repo) == files
    assert repo.git("show", "HEAD:shared") == LINES.replace("line 40", "task").strip()
    assert repo.git("status", "--porcelain") == "MM shared\n?? notes"
    assert "+staged" in repo.git("diff", "--cached") and "+unstaged" in repo.git("diff")
    assert repo.git("log", "-1", "--format=%s|%(trailers:valueonly)") == f"Next thing|{task}"
    assert "· done" in repo.git("show", "HEAD:scratchpad.md")
    repo.git("fsck", "--strict")


def test_each_task_gets_its_own_commit_in_the_order_of_the_work(repo):
    repo.write(".padwork/config.toml", "commit = true\n")
    repo.commit()
    repo.pad("request", "Make two files.")
    first = submitted(repo, "a")
    second = submitted(repo, "b", "--needs", first)
    repo.pad("accept", second, first)
    assert repo.git("show", "--format=%s", "--name-only", "HEAD").split() == ["Make", "b", "b", "scratchpad.md"]
    assert ".padwork/requests/" in repo.git("show", "--name-only", "HEAD^")
    assert repo.git("status", "--porcelain") == ""


def test_a_task_that_is_already_done_can_be_committed_later(repo):
    task = done(repo, "a")
    assert repo.json("accept", task, "--commit")["commits"][task]
    assert repo.json("accept", task, "--commit")["commits"] == {task: ""}
    assert repo.git("status", "--porcelain") == ""


def test_a_hook_that_refuses_changes_nothing(repo, task):
    hook(repo, "git diff --cached --name-only | grep -q logo && echo No logos. && exit 1")
    before = everything(repo)
    assert "No logos." in repo.pad("accept", task, "--commit", "--note", "Read.", code=1).stderr
    assert everything(repo) == before


@pytest.mark.parametrize("moment", ["pre-commit", "post-commit"])
def test_a_commit_that_is_killed_half_way_is_finished_by_the_next(repo, task, moment):
    files = working_files(repo)
    hook(repo, "kill -9 $(cut -d' ' -f4 /proc/$PPID/stat) $PPID", moment)
    killed = repo.spawn("accept", task, "--commit", "--note", "Read.")
    killed.communicate()
    assert killed.returncode == -9 and working_files(repo) == files
    hook(repo, "true", moment)
    repo.pad("accept", task, "--commit", "--note", "Read.")
    assert repo.git("status", "--porcelain") == "MM shared\n?? notes"
    assert repo.git("log", "--format=%s").split("\n").count("Next thing") == 1


def test_commit_refuses_work_that_builds_on_uncommitted_changes(repo):
    repo.write("mine", "the user's\n")
    task = started(repo, "--check", "grep -q task mine")
    repo.write("mine", "the user's\ntask\n")
    repo.pad("submit")
    before = everything(repo)
    assert repo.refusal("accept", task, "--commit", "--note", "Read.") == "conflict"
    assert everything(repo) == before


def test_commit_is_signed_when_the_user_signs(repo):
    key = repo.root.parent / "key"
    subprocess.run([need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    for name, value in {"gpg.format": "ssh", "user.signingkey": key, "commit.gpgsign": "true"}.items():
        repo.git("config", name, value)
    repo.pad("accept", submitted(repo, "a"), "--commit")
    assert "gpgsig" in repo.git("cat-file", "commit", "HEAD")


def test_the_first_commit_of_a_repository_can_be_a_tasks(bare_repo):
    bare_repo.write("scratchpad.md", "")
    bare_repo.pad("accept", submitted(bare_repo, "a"), "--commit")
    assert bare_repo.git("ls-tree", "--name-only", "HEAD").split() == ["a", "scratchpad.md"]


@pytest.mark.parametrize("archive", ["never", "before", "after"])
def test_undo_brings_back_the_guards_that_the_task_replaced(repo, archive):
    old = done(repo, "f")
    if archive == "before":
        repo.pad("archive")
    new = started(repo, "--check", "test -f g", "--replaces", old)
    (repo.root / "f").rename(repo.root / "g")
    repo.pad("submit")
    repo.pad("accept", new, "--note", "It moved.")
    if archive == "after":
        repo.pad("amend", new, "--reason", "It needs more.", "--done-when", "It holds text.")
        repo.pad("archive")
    repo.pad("undo", new)
    repo.pad("drop", new, "--reason", "It is not wanted.")
    assert repo.json("check")["guards"] == ["test -f f"]
    assert repo.states().get(old, "done") == "done"
    (repo.root / "f").unlink()
    assert old in repo.pad("check", code=1).stdout


def test_undo_makes_a_successor_the_check_of_the_reopened_task(repo):
    task = done(repo, "f")
    repo.pad("retire", "test -f f", "--for", "test -s f", "--reason", "It is stricter.")
    repo.pad("undo", task)
    assert "- Check: `test -s f`" in repo.read() and repo.json("check")["guards"] == []
    repo.pad("start")
    repo.write("f", "text")
    assert repo.json("submit")["flags"] == []


def test_the_note_on_a_replaced_standing_check_follows_renumbered_tasks():
    note = "- retired: `test -f f` (from {}) replaced by {}\n"
    plan = Plan(f"## {Part.FEEDBACK}\n{note.format('T1', 'T2')}")
    assert note.format("T3", "T4") in renumbered(plan, {"T1": "T3", "T2": "T4"}).text()


def committed(repo):
    return repo.git("ls-tree", "-r", "--name-only", "HEAD").split()


@pytest.mark.parametrize(
    ("name", "text"),
    [(".env", "PORT=1\n"), ("deep/in/.env.local", "PORT=1\n"), ("settings.py", "KEY = 'sk-dummy-0123456789'\n")],
)
def test_commit_refuses_a_secret_until_git_ignores_the_file(repo, monkeypatch, name, text):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-dummy-0123456789")
    task = started(repo, "--check", "test -f a")
    for path, content in {"a": "", "b.bin": BINARY, name: text}.items():
        repo.write(path, content)
    repo.pad("submit")
    before = everything(repo)
    assert repo.refusal("accept", task, "--commit", "--note", "Read.") == "secret"
    assert everything(repo) == before
    repo.write(".gitignore", f"{name}\n")
    repo.pad("accept", task, "--commit", "--note", "Read.")
    assert committed(repo) == ["README.md", "a", "b.bin", "scratchpad.md"]


def test_commit_refuses_a_secret_that_was_typed_into_the_plan(repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-dummy-0123456789")
    task = submitted(repo, "a")
    repo.write("scratchpad.md", repo.read() + "\n## Notes\nUse sk-dummy-0123456789.\n")
    assert repo.refusal("accept", task, "--commit") == "secret"


@pytest.mark.parametrize("name", [".npmrc", "phpunit.xml", "my login.json"])
def test_a_file_that_git_ignores_is_never_printed_and_undo_leaves_it(repo, name):
    repo.write(".git/info/exclude", ".npmrc\nphpunit.xml\n")
    task = started(repo, "--check", "test -f a")
    repo.write("a", "in plain sight\n")
    repo.write(name, "token=hush-hush\n")
    repo.pad("submit")
    repo.write(".gitignore", "*.json\n")
    shown = [repo.pad(*command).stdout for command in (("show", task, "--diff"), ("brief", "judge", task))]
    assert f"Not shown: {name}" in shown[0] and "hush-hush" not in repo.pad("brief", "planner").stdout
    for command in (["status"], ["accept", task, "--note", "Read."]):
        repo.pad(*command)
        repo.pad("report")
        shown.append(repo.read(".padwork/state/report.html"))
    assert all("in plain sight" in text and "hush-hush" not in text for text in shown)
    assert name in repo.pad("undo", task).stdout
    assert repo.read(name) == "token=hush-hush\n" and not (repo.root / "a").exists()


@pytest.mark.parametrize("is_done", [False, True])
@pytest.mark.parametrize("search", ["git grep --cached DEBUG -- shared", "grep DEBUG shared"])
def test_what_is_put_right_after_a_hook_refuses_is_committed_as_the_tasks(repo, search, is_done):
    repo.write("shared", LINES)
    repo.commit()
    task = started(repo, "--check", "grep -q task shared")
    repo.edit("line 40\n", "task\nDEBUG\n", "shared")
    repo.pad("submit")
    if is_done:
        repo.pad("accept", task, "--note", "Read.")
    repo.edit("line 1\n", "mine\n", "shared")
    hook(repo, f"! {search}")
    accept = ("accept", task, "--commit", "--note", "Read.")
    assert repo.refusal(*accept) == "git"
    repo.edit("task\nDEBUG\n", "broken\n", "shared")
    assert repo.refusal(*accept) == "check_failed"
    repo.edit("broken\n", "task\n", "shared")
    repo.write("README.md", "Also mine.\n")
    assert "The checks saw shared with other changes" in repo.pad(*accept).stdout
    assert repo.git("show", "HEAD:shared") == LINES.replace("line 40", "task").strip()
    assert repo.git("diff", "--name-only").split() == ["README.md", "shared"]
    repo.pad("undo", task)
    assert repo.read("shared") == LINES.replace("line 1\n", "mine\n")


def test_a_file_that_the_user_put_right_and_committed_is_left_as_it_is(repo):
    task = done(repo, "a")
    repo.write("a", "better\n")
    repo.git("add", "a")
    repo.git("commit", "-qm", "By hand")
    repo.pad("accept", task, "--commit")
    assert (repo.git("show", "HEAD:a"), repo.git("status", "--porcelain")) == ("better", "")


def test_commit_finishes_what_the_task_committed_along_the_way(repo):
    repo.write("shared", LINES)
    repo.write("unwanted", "")
    repo.commit()
    (repo.root / "unwanted").unlink()
    task = started(repo, "--check", "grep -q final shared")
    repo.edit("line 40\n", "draft\n", "shared")
    repo.write("debug.flag", "on\n")
    repo.git("add", "shared", "debug.flag")
    repo.git("commit", "-qm", "Half of it")
    repo.edit("draft\n", "final\n", "shared")
    (repo.root / "debug.flag").unlink()
    repo.pad("submit")
    repo.edit("line 1\n", "mine\n", "shared")
    repo.pad("accept", task, "--commit", "--note", "Read.")
    assert committed(repo) == ["README.md", "scratchpad.md", "shared", "unwanted"]
    assert repo.git("show", "HEAD:shared") == LINES.replace("line 40", "final").strip()


@pytest.mark.parametrize("reopening", [["undo"], ["amend", "--done-when", "It is better.", "--reason", "More."]])
def test_a_committed_task_that_is_done_again_is_committed_again(repo, reopening):
    task = started(repo, "--check", "test -f a")
    repo.write("a", "first\n")
    repo.write("b", "first\n")
    repo.pad("submit")
    repo.pad("accept", task, "--commit")
    repo.pad(*reopening, task)
    repo.pad("start", task)
    repo.write("a", "second\n")
    (repo.root / "b").unlink(missing_ok=True)
    repo.pad("submit")
    repo.pad("accept", task, "--commit", "--note", "Read.")
    assert repo.git("status", "--porcelain") == ""


def test_commit_keeps_what_was_written_elsewhere_meanwhile_and_pulled_later(repo):
    repo.write("shared", LINES)
    repo.commit()
    repo.git("clone", "-q", ".", "../theirs")
    task = started(repo, "--check", "grep -q task shared")
    theirs = LINES.replace("line 1\n", "theirs\n")
    repo.write("../theirs/shared", theirs)
    repo.git("-C", "../theirs", "commit", "-qam", "Theirs")
    repo.edit("line 40\n", "task\n", "shared")
    repo.pad("submit")
    repo.git("pull", "-q", "--autostash", "../theirs")
    repo.edit("line 59\n", "mine\n", "shared")
    repo.pad("accept", task, "--commit", "--note", "Read.")
    assert repo.git("show", "HEAD:shared") == theirs.replace("line 40", "task").strip()


@pytest.mark.parametrize("place", [".gitattributes", ".git/info/attributes", "merge.default"])
def test_no_merge_driver_settles_a_conflict_for_commit_or_undo(repo, place):
    if place == "merge.default":
        repo.git("config", place, "union")
    else:
        repo.write(place, "log merge=union\n")
    repo.write("log", "start\n")
    repo.commit()
    repo.write("log", "start\nmine\n")
    task = started(repo, "--check", "grep -q task log")
    repo.write("log", "start\nmine\ntask\n")
    repo.pad("submit")
    assert repo.refusal("accept", task, "--commit", "--note", "Read.") == "conflict"
    repo.write("log", "start\nmine\ntask\nlater\n")
    assert repo.refusal("undo", task) == "conflict"
