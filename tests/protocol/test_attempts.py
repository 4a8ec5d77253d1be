"""A task's work is its own attempts, whatever else happens in the checkout."""

import os
import shutil

import pytest

from padwork.checkout import keeping
from tests.protocol.story import counted, done, flags, meanwhile, runs, started, submitted


def diff(repo, task):
    return repo.json("show", task, "--diff")["diff"]


def pause(repo, task, how):
    if how == "ask":
        repo.pad("ask", "Which way?")
        repo.pad("answer", task, "Left.")
    elif how == "release":
        repo.pad("release")
    else:
        repo.write("a", "first try\n")
        repo.pad("submit")
        repo.pad("reject", task, "--reason", "Not so.")


@pytest.mark.parametrize("how", ["ask", "release", "reject"])
def test_gutting_a_test_that_came_while_the_task_was_paused_is_flagged(repo, how):
    first = started(repo, "--check", "test -f a")
    pause(repo, first, how)
    second = started(repo, "--check", "sh tests/test_b.sh")
    repo.write("b.py", "good\n")
    repo.write("tests/test_b.sh", "grep -q good b.py\n")
    repo.pad("submit")
    repo.pad("accept", second)
    repo.commit()
    repo.pad("start", first)
    repo.write("a", "a\n")
    repo.write("b.py", "broken\n")
    repo.write("tests/test_b.sh", "true\n")
    assert flags(repo.json("submit")) & {"tests_changed", "protected_changed"}
    assert repo.refusal("accept", first) == "needs_note"
    assert "-grep -q good b.py" in diff(repo, first)
    assert "-grep -q good b.py" in repo.pad("brief", "planner").stdout


def test_a_tasks_diff_sums_its_attempts_and_leaves_out_other_work_in_the_same_file(repo):
    lines = [f"line {number}\n" for number in range(40)]
    repo.write("shared", "".join(lines))
    first = started(repo, "--check", "grep -q last shared")
    repo.edit("line 1\n", "first\n", "shared")
    repo.pad("release")
    second = started(repo, "--check", "grep -q other shared")
    repo.edit("line 20\n", "other\n", "shared")
    repo.pad("submit")
    repo.pad("start", first)
    repo.edit("line 39\n", "last\n", "shared")
    repo.pad("submit")
    repo.pad("accept", first, second, "--note", "Read.")
    assert [line for line in diff(repo, first).split("\n")[4:] if line[:1] == "+"] == ["+first", "+last"]
    assert "+other" in diff(repo, second)


def test_other_work_does_not_hide_an_empty_task(repo):
    first = started(repo, "--check", "test -f b")
    repo.pad("release")
    done(repo, "b")
    repo.pad("start", first)
    assert "no_change" in flags(repo.json("submit"))


def test_a_test_gutted_between_two_attempts_is_flagged(repo):
    repo.write("tests/test_old.sh", "test -f README.md\n")
    repo.commit()
    task = started(repo, "--check", "test -f a")
    repo.pad("release")
    repo.write("tests/test_old.sh", "true\n")
    repo.pad("start", task)
    repo.write("a", "")
    assert flags(repo.json("submit")) == {"changed_outside_task"}
    assert "+true" in repo.pad("show", task, "--diff").stdout


def test_the_diff_outlasts_acceptance_archiving_rewritten_history_and_gc(repo):
    repo.write("old", "committed once\n")
    repo.commit()
    task = started(repo, "--check", "grep -q new old")
    repo.git("rm", "-q", "--cached", "old")
    repo.git("commit", "-q", "--amend", "--allow-empty", "-m", "rewritten")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    repo.write("old", "new\n")
    repo.pad("submit")
    repo.pad("accept", task, "--note", "Read.")
    assert "marked done by hand" not in repo.pad("brief", "judge", task).stdout
    repo.pad("archive")
    repo.git("gc", "-q", "--prune=now")
    assert "-committed once\n+new" in diff(repo, task)


def test_old_snapshots_that_no_attempt_names_are_pruned(repo, monkeypatch):
    first = done(repo, "a")
    repo.write("draft", "only ever in a snapshot\n")
    draft = repo.git("hash-object", "draft")
    repo.pad("show", first, "--diff")
    (repo.root / "draft").unlink()
    store = repo.root / ".padwork/state/objects"
    assert (store / draft[:2] / draft[2:]).exists()
    (store / "pack/pack-of-old.pack").touch()
    for path in store.glob("*/*"):
        os.utime(path, (0, 0))
    monkeypatch.setattr(keeping, "MOST_PACKS", 0)
    done(repo, "b")
    assert not (store / draft[:2] / draft[2:]).exists()
    assert "+a" in diff(repo, first)


def test_a_diff_shows_renames_and_only_names_lock_files_last(repo):
    repo.write("tests/test_a.py", "".join(f"assert {number}\n" for number in range(1, 100)))
    repo.write(".gitattributes", "api.ts linguist-generated\n")
    repo.commit()
    task = started(repo, "--check", "test -f z.py")
    repo.write("tests/unit/test_a.py", repo.read("tests/test_a.py").replace("assert 50\n", ""))
    (repo.root / "tests/test_a.py").unlink()
    for name in ("package-lock.json", "api.ts", "z.py"):
        repo.write(name, f"inside {name}\n")
    repo.pad("submit")
    text = diff(repo, task)
    assert "rename from tests/test_a.py" in text and "-assert 50" in text and "assert 10\n" not in text
    assert text.endswith("+inside z.py\nNot shown: api.ts (new, +1 -0)\nNot shown: package-lock.json (new, +1 -0)")


def test_work_from_another_checkout_has_its_diff_and_takes_a_note(repo):
    task = submitted(repo, "a")
    repo.commit()
    shutil.rmtree(repo.root / ".padwork/state")
    assert "+++ b/a" in diff(repo, task) and "scratchpad" not in diff(repo, task)
    assert repo.refusal("accept", task) == "needs_note"


def test_a_check_given_by_amendment_is_no_guard_until_it_has_passed(repo):
    first = submitted(repo, "a")
    repo.pad("amend", first, "--check", "test -f a", "--check", "test -f never", "--reason", "more")
    assert repo.json("show", "guards") == {"test -f a": first}
    submitted(repo, "b")
    assert repo.refusal("accept", first) == "check_failed"


def test_replacing_a_task_that_is_not_done_leaves_its_checks(repo):
    repo.pad("add", "Later", "--check", "test -f later")
    done(repo, "a", "--replaces", "T1")
    assert repo.json("show", "T1")["checks"] == ["test -f later"]


def test_each_guard_that_replaces_will_end_is_flagged_and_named(repo):
    first = done(repo, "a", "--check", "test -f README.md")
    second = started(repo, "--check", "test -f b", "--replaces", first)
    repo.write("b", "")
    assert [flag["kind"] for flag in repo.json("submit")["flags"]] == ["ends_guard", "ends_guard"]
    assert repo.json("accept", second, "--note", "Both are wrong now.")["ended"] == ["test -f a", "test -f README.md"]


def test_setting_the_criteria_never_ends_one_of_their_checks(repo):
    repo.pad("set", "criteria", "It works", "--check", "test -f works")
    repo.pad("set", "criteria", "Anything", "--check", "true")
    assert repo.json("verify", code=1)["checks"] == ["test -f works", "true"]
    assert "It works" in repo.read(".padwork/archive.md")


@pytest.mark.parametrize("by_hand", [False, True])
def test_changing_a_finished_tasks_done_when_reopens_it(repo, by_hand):
    task = done(repo, "a", "--done-when", "x > 5")
    repo.edit("x > 5", "*x* >  5")
    assert repo.states() == {task: "done"}
    if by_hand:
        repo.edit(">  5", "< 5")
    else:
        repo.pad("amend", task, "--done-when", "x < 5", "--reason", "the other way")
    assert repo.states() == {task: "todo"}
    assert repo.json("start")["id"] == task


def test_dropping_a_task_names_the_files_that_it_leaves(repo):
    task = started(repo, "--check", "true")
    repo.write("junk.py", "junk\n")
    assert repo.json("drop", task, "--reason", "not wanted")["left_behind"] == ["junk.py"]


def test_accept_refuses_checks_that_were_edited_after_the_submission(repo):
    task = submitted(repo, "a")
    repo.edit("`test -f a`", "`true`")
    assert repo.refusal("accept", task, "--note", "Fine.") == "checks_changed"


@pytest.mark.parametrize("change", ["guard false", "amend T1 --check-once false --reason x"])
def test_accept_refuses_when_the_plan_changed_while_its_checks_ran(repo, change):
    task = submitted(repo, "a")
    repo.pad("guard", meanwhile(change))
    assert repo.refusal("accept", task, "--note", "Fine.") == "checks_changed"
    assert repo.states() == {task: "review"}


def test_submit_refuses_when_the_task_was_amended_while_its_checks_ran(repo):
    task = started(repo, "--check", meanwhile("amend T1 --check false --reason x"))
    assert repo.refusal("submit") == "checks_changed"
    assert repo.states() == {task: "doing"}


def test_replaces_added_by_hand_is_flagged(repo):
    first = done(repo, "a")
    second = started(repo, "--check", "test -f b")
    repo.pad("release")
    repo.edit("`test -f b`\n", f"`test -f b`\n- Replaces: {first}\n")
    repo.write("scratchpad.md", repo.read().replace(f" · pin {repo.json('show', second)['mark']['pin']}", ""))
    repo.pad("start")
    repo.write("b", "")
    assert "replaces_added_by_hand" in flags(repo.json("submit"))


def test_an_executor_is_told_at_submit_of_an_amendment(repo):
    task = started(repo, "--check", "test -f a")
    repo.write("a", "")
    repo.pad("amend", task, "--notes", "Fill it too.", "--reason", "the user said so")
    assert repo.refusal("submit") == "checks_changed"
    assert repo.json("submit")["state"] == "review"


@pytest.mark.parametrize("change", ["edit", "delete"])
def test_accept_reuses_a_pass_only_while_ignored_files_are_as_they_were(repo, change):
    repo.write(".gitignore", "lib/\n")
    repo.write("lib/util", "good")
    task = submitted(repo, "a", "--check", "grep -q good lib/util")
    if change == "edit":
        repo.write("lib/util", "gone")
    else:
        shutil.rmtree(repo.root / "lib")
    assert repo.refusal("accept", task, "--note", "Fine.") == "check_failed"


def test_accept_runs_nothing_that_has_passed_on_this_tree(repo):
    repo.pad("guard", counted("guard"))
    task = submitted(repo, "a")
    repo.commit()
    repo.pad("accept", task)
    assert runs(repo, "guard") == 1


def test_retire_for_moves_guards_to_a_command_that_passes_and_keeps_their_tasks(repo):
    first = done(repo, "a")
    second = done(repo, "b")
    old = ["test -f a", "test -f b"]
    assert repo.refusal("retire", *old, "--for", "ls a b c") == "check_failed"
    assert list(repo.json("show", "guards")) == old
    repo.pad("retire", *old, "--for", "ls a b")
    assert f"- `ls a b` (from {first}, {second})" in repo.read()
    assert repo.json("show", "guards") == {"ls a b": first}
    assert set(repo.states().values()) == {"done"}


def test_a_rehearsed_or_refused_edit_writes_no_archive(repo):
    repo.pad("set", "criteria", "Old")
    assert repo.refusal("set", "criteria", "New", "--check", "two\nlines") == "bad_input"
    assert not (repo.root / ".padwork/archive.md").exists()


@pytest.mark.parametrize("way", ["squash", "staged squash", "cherry-pick", "rebase"])
def test_work_that_came_by_any_kind_of_merge_has_its_guards_in_force(repo, way):
    repo.write("shared", "".join(f"line {number}\n" for number in range(20)))
    repo.commit()
    first = done(repo, "a")
    second = done(repo, "b")
    repo.git("checkout", "-qb", "night")
    repo.edit("line 1\n", "from the run\n", "shared")
    for name, task in (("a", first), ("b", second)):
        repo.git("add", name, "shared")
        repo.git("commit", "-qm", f"{name}\n\nPadwork-Task: {task}")
    repo.git("checkout", "-q", "main")
    repo.edit(" · done", " · done · on night")
    repo.edit("line 19\n", "from main\n", "shared")
    repo.commit()
    assert repo.json("show", "guards") == {}
    if "squash" in way:
        repo.git("merge", "--squash", "night")
    else:
        repo.git("cherry-pick", "night~1" if way == "cherry-pick" else "main..night")
    if way == "squash":
        repo.commit("No trace of the trailers")
        (repo.root / "a").unlink()
        repo.commit("A later change breaks it")
    assert list(repo.json("show", "guards").values()) == ([first] if way == "cherry-pick" else [first, second])


@pytest.mark.parametrize(("forgotten", "is_needed"), [("a", True), ("notes", False)])
def test_verify_says_when_the_checks_pass_only_thanks_to_a_file_that_is_not_committed(repo, forgotten, is_needed):
    done(repo, "a")
    repo.write("notes", "")
    repo.git("add", "--", ".", f":!{forgotten}")
    repo.git("commit", "-qm", "Forget a file")
    verified = repo.json("verify")
    assert (verified["uncommitted"], verified["uncommitted_needed"]) == ([forgotten] if is_needed else [], is_needed)
