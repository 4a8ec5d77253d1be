"""Clones and worktrees of one repository, with work done on their plans directly, since no check needs to run."""

import contextlib
import copy
import subprocess

from padwork.protocol import rules
from padwork.scratchpad.merging import driver
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.workspace.project import Project


def at(repo, root):
    other = copy.copy(repo)
    other.root = root
    return other


def use_driver(repo):
    project = Project(repo.root)
    repo.write(".gitattributes", "".join(f"{line}\n" for line in driver.attribute_lines(project)))
    driver.register(project)


def clone(repo, name, *, with_driver=True):
    repo.git("clone", "-q", ".", f"../{name}")
    other = at(repo, repo.root.parent / name)
    if with_driver:
        driver.register(Project(other.root))
    return other


def worktree(repo, name):
    repo.git("worktree", "add", "-q", f"../{name}")
    return at(repo, repo.root.parent / name)


def pad(repo, *args, **options):
    with contextlib.chdir(repo.root):
        return repo.pad(*args, **options)


def try_git(repo, *args, **options):
    command = ["git", "-c", "core.editor=true", *args]
    return subprocess.run(command, cwd=repo.root, capture_output=True, encoding="utf-8", **options)


def edit(repo, change):
    return Store(Project(repo.root)).edit(change)


def plan_of(repo):
    return Store(Project(repo.root)).peek()


def add(plan, name, parent="", **fields):
    return rules.add(plan, Task("", f"Make {name}", **{"checks": (f"test -f {name}",)} | fields), parent).id


def finish(plan, task_id):
    rules.claim(plan, task_id)
    rules.hand_in(plan, task_id, f"wrote {plan.tasks[task_id].title}")
    return rules.accept(plan, task_id).id
