"""The plan through real merges, rebases and worktrees."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from padwork.protocol import rules
from padwork.scratchpad.archive import archive_finished
from padwork.scratchpad.merging import driver
from padwork.workspace.project import Project
from tests.protocol.story import done, started, submitted
from tests.rig import PAD, need
from tests.team.clones import add, at, clone, edit, finish, pad, plan_of, try_git, use_driver, worktree


def finish_new(repo, name):
    edit(repo, lambda plan: finish(plan, add(plan, name)))
    repo.write(name, name)
    repo.commit(name)


def titles(plan):
    return {task.id: task.title.removeprefix("Make ") for task in plan.tasks.values()}


def refusal(repo, *args):
    return json.loads(pad(repo, *args, "--json", code=1).stderr)["kind"]


def test_promise_11_the_plan_survives_git(repo):
    """Eight worktrees start at once, and their work is merged and squashed with no edit by hand."""
    use_driver(repo)
    edit(repo, lambda plan: [add(plan, f"T{number}") for number in range(1, 9)])
    repo.commit()
    worktrees = [worktree(repo, f"w{number}") for number in range(8)]
    starts = [tree.spawn("start", "--json") for tree in worktrees]
    taken = [json.loads(start.communicate()[0])["id"] for start in starts]
    assert sorted(taken) == [f"T{number}" for number in range(1, 9)]
    assert refusal(repo, "start") == "not_ready" and refusal(repo, "start", "T3") == "busy"
    for number, (tree, task_id) in enumerate(zip(worktrees, taken, strict=True)):
        tree.write(task_id, "")
        edit(tree, lambda plan, task_id=task_id: (finish(plan, task_id), plan.learn(f"From {task_id}.")))
        tree.commit()
        repo.git("merge", "-q", "--no-edit", *(["--squash"] if number % 2 else []), tree.root.name)
        repo.commit()
    repo.pad("lesson", "Not committed.")
    repo.git("reset", "-q", "--hard")
    repo.pad("restore")
    assert len(repo.json("status")["lessons"]) == 9
    assert len(repo.json("verify")["checks"]) == 8


def test_worktrees_that_add_at_once_get_different_ids(repo):
    worktrees = [repo, *(worktree(repo, f"w{number}") for number in range(3))]
    adds = [tree.spawn("add", "A task", "--json") for tree in worktrees]
    assert sorted(json.loads(process.communicate()[0])["id"] for process in adds) == ["T1", "T2", "T3", "T4"]


def test_a_worktree_writes_nothing_outside_itself(repo):
    repo.pad("add", "One")
    repo.commit()
    other = worktree(repo, "other")

    def files():
        return {path: path.stat().st_mtime_ns for path in repo.root.rglob("*") if path.is_file()}

    before = files()
    pad(other, "add", "Two")
    pad(other, "start")
    assert files() == before


def test_worktrees_take_turns_where_each_can_write_only_itself(repo):
    sandbox = [need("bwrap"), "--ro-bind", "/", "/", "--dev", "/dev"]
    if subprocess.run([*sandbox, "true"], capture_output=True).returncode:
        pytest.skip("this system does not allow bwrap")
    edit(repo, lambda plan: [add(plan, name) for name in "abcd"])
    repo.commit()
    roots = [worktree(repo, f"w{number}").root for number in range(4)]
    commands = [[*sandbox, "--bind", root, root, "--chdir", root, *PAD, "start", "--json"] for root in roots]
    starts = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    assert sorted(json.loads(start.communicate()[0])["id"] for start in starts) == ["T1", "T2", "T3", "T4"]


def test_a_task_is_held_through_review_and_the_archive_until_it_is_sent_back(repo):
    edit(repo, lambda plan: add(plan, "a"))
    repo.commit()
    other = worktree(repo, "other")
    edit(other, lambda plan: rules.hand_in(plan, "T1", "ready"))
    assert refusal(repo, "start", "T1") == "busy"
    edit(other, lambda plan: rules.amend(plan, "T1", "clearer", title="Build a"))
    edit(other, lambda plan: rules.accept(plan, "T1"))
    other.commit()
    edit(other, archive_finished)
    assert refusal(repo, "start", "T1") == "busy"
    repo.git("merge", "-q", "other")
    edit(repo, lambda plan: rules.undo(plan, "T1", "it was wrong"))
    assert repo.json("start")["id"] == "T1"


def test_a_worktree_made_while_a_task_is_in_progress_leaves_it_alone(repo):
    started(repo)
    repo.pad("add", "Second")
    repo.commit()
    other = worktree(repo, "other")
    assert repo.json("start")["resumed"]
    assert json.loads(pad(other, "start", "--json").stdout)["id"] == "T2"
    repo.pad("release")
    worktree(repo, "idle")
    assert repo.json("start")["id"] == "T1"


def test_in_a_rebase_the_journal_follows_our_renumbered_tasks(repo):
    use_driver(repo)
    repo.commit()
    upstream = clone(repo, "upstream")
    finish_new(upstream, "theirs")
    finish_new(upstream, "more")
    submitted(repo, "a")
    started(repo, "--check", "test -f b")
    repo.commit()
    repo.git("pull", "-q", "--rebase", str(upstream.root), "main")
    assert repo.pad("status").stderr == ""
    assert repo.states() == {"T1": "done", "T2": "done", "T3": "review", "T4": "doing"}
    assert "+a" in repo.pad("show", "T3", "--diff").stdout
    assert "wrote a" in repo.pad("log", "T3").stdout and "wrote a" not in repo.pad("log", "T1").stdout
    repo.pad("accept", "T3")
    repo.write("b", "")
    assert repo.json("submit")["id"] == "T4"


@pytest.mark.parametrize("way", ["merge", "rebase", "cherry-pick"])
def test_two_archives_are_renumbered_with_their_scratchpads_also_in_a_package(bare_repo, way):
    package = at(bare_repo, bare_repo.root / "my package")
    package.write(".padwork/config.toml", 'file = ".cursor/scratchpad.md"\n')
    package.write(".cursor/scratchpad.md", "")
    use_driver(package)
    edit(package, lambda plan: add(plan, "first"))
    bare_repo.commit()
    other = at(package, clone(bare_repo, "other").root / "my package")
    for side, name in ((package, "a"), (other, "b")):
        edit(side, lambda plan, name=name: (finish(plan, add(plan, name)), archive_finished(plan)))
        edit(side, lambda plan, name=name: add(plan, f"after {name}", needs=("T2",)))
        side.commit()
    package.git("fetch", "-q", str(other.root.parent), "main")
    package.git(way, "FETCH_HEAD")
    plan = plan_of(package)
    archived = titles(plan.archived)
    assert len(archived | titles(plan)) == 5
    assert {archived[guard.task]: guard.command for guard in plan.guards()} == {"a": "test -f a", "b": "test -f b"}
    assert {archived[need]: task.title for task in plan.tasks.values() for need in task.needs} == {
        "a": "Make after a",
        "b": "Make after b",
    }


@pytest.fixture
def diverged(repo):
    """Two clones have each finished a T1, and the other's is the branch `other`."""
    use_driver(repo)
    repo.pad("lesson", "A shared lesson.")
    repo.commit()
    other = clone(repo, "other")
    finish_new(repo, "a")
    finish_new(other, "b")
    repo.git("fetch", "-q", str(other.root), "main:other")
    return repo


@pytest.mark.parametrize("then", ["", "checkout --ours scratchpad.md", "commit -qam markers"])
def test_without_pad_git_merges_as_text_and_resolve_does_the_rest(diverged, system_path, then):
    result = try_git(diverged, "merge", "other", env=os.environ | {"PATH": os.pathsep.join(system_path)})
    assert result.returncode and "<<<<<<< ours" in diverged.read()
    assert "pad resolve" in diverged.pad("lesson", "Refused.", code=1).stderr
    if then:
        diverged.git(*then.split())
    assert diverged.json("resolve")["renumbered"] == [{"title": "Make b", "from": "T1", "to": "T2"}]
    diverged.git("commit", "-qm", "merged")
    assert diverged.states() == {"T1": "done", "T2": "done"} and diverged.git("status", "--short") == ""
    assert diverged.json("resolve") == {"renumbered": [], "conflicts": []}


def test_a_true_conflict_says_what_to_do_and_the_persons_text_stays(diverged):
    for branch in ("other", "main"):
        diverged.git("checkout", "-q", branch)
        diverged.edit("A shared lesson.", f"A lesson of {branch}.")
        diverged.commit()
    result = try_git(diverged, "merge", "other")
    assert result.returncode and "keep the right text between the conflict markers" in result.stdout
    assert diverged.json("resolve", code=1)["conflicts"] == ['an item of "Lessons"']
    diverged.edit("<<<<<<< ours\n- A lesson of main.\n=======\n- A lesson of other.\n>>>>>>> theirs\n", "- Agreed.\n")
    diverged.pad("resolve")
    diverged.git("commit", "-qm", "merged")
    assert plan_of(diverged).lessons == ["Agreed."] and titles(plan_of(diverged)) == {"T1": "a", "T2": "b"}


def test_a_scratchpad_that_is_no_sound_plan_is_merged_as_text(diverged):
    diverged.write("scratchpad.md", diverged.read() + "```\nnever closed\n")
    diverged.commit()
    result = try_git(diverged, "merge", "other")
    assert result.returncode and "merged as text" in result.stdout and "Make b" in diverged.read()


def test_an_aborted_merge_is_no_loss(diverged):
    diverged.git("merge", "--no-commit", "other")
    assert len(diverged.states()) == 2
    diverged.git("merge", "--abort")
    assert diverged.pad("status").stderr == ""


def test_a_guard_that_a_squash_retires_is_no_loss(repo):
    done(repo, "a")
    repo.commit()
    other = worktree(repo, "other")
    pad(other, "retire", "test -f a", "--reason", "obsolete")
    other.commit()
    repo.git("merge", "--squash", "other")
    repo.commit()
    assert repo.pad("status").stderr == "" and repo.json("show", "guards") == {}


def test_the_driver_is_the_only_setting_and_leaves_no_trace(repo):
    config = Path(repo.root, ".git", "config")
    before = config.read_text()
    project = Project(repo.root)
    assert driver.register(project) and not driver.register(project) and driver.is_registered(project)
    driver.unregister(project)
    assert not driver.is_registered(project) and config.read_text() == before
