"""Running one check: the programs that it finds, the pictures that it takes, and ending it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from padwork.checkout.checks import TIMED_OUT, main_checkout
from padwork.checkout.own_runner import own_runner
from padwork.checkout.results import Result, Tally, latest_results, remember
from padwork.workspace.project import Project
from tests.rig import need


def run(root, command):
    return own_runner(Project(root)).run(command)


def program(repo, name, says):
    repo.write(name, f"#!/bin/sh\necho {says}\n").chmod(0o755)


@pytest.fixture
def worktree(repo):
    """A linked worktree, whose main checkout has an editable install."""
    repo.write("src/shop.py", "PLACE = 'main'\n")
    repo.write("web/index.js", "")
    repo.write("web/package.json", "{}")
    repo.commit()
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    [packages] = repo.root.glob(".venv/**/site-packages")
    (packages / "shop.pth").write_text(str(repo.root / "src"))
    repo.git("worktree", "add", "-q", "--detach", "../other tree")
    root = repo.root.with_name("other tree")
    (root / "src/shop.py").write_text("PLACE = 'worktree'\n")
    return root


def test_the_main_checkout_is_found_from_any_folder(repo, worktree, tmp_path):
    assert main_checkout(worktree) == main_checkout(repo.root) == repo.root
    assert main_checkout(worktree / "web") == repo.root / "web"
    repo.git("clone", "-q", "--bare", ".", "../bare.git")
    repo.git("-C", "../bare.git", "worktree", "add", "-q", "../of-bare")
    assert main_checkout(tmp_path / "of-bare") == tmp_path / "of-bare"


@pytest.mark.parametrize("python", ["python", ".venv/bin/python", "cd web && python", "PYTHONPATH=. python"])
def test_a_worktree_borrows_the_main_environment_and_tests_its_own_code(worktree, python):
    assert run(worktree, f"{python} -c 'import shop; print(shop.PLACE)'").output == "worktree"


def test_a_check_that_changes_into_a_package_finds_its_programs(repo, worktree):
    program(repo, "node_modules/.bin/tool", "top")
    program(repo, "web/node_modules/.bin/tool", "web")
    program(repo, "api/.venv/bin/tool", "api")
    command = "tool; (cd api && tool); cd web/node_modules && tool; cd ../..; tool"
    assert run(repo.root, command).output.split() == ["top", "api", "web", "top"]
    assert run(worktree, "cd web && tool").output == "web"
    assert run(repo.root, "cd nowhere && true").code == 1


def test_a_check_finds_pad_when_it_is_not_on_the_path(repo, monkeypatch, system_path):
    monkeypatch.setenv("PATH", os.pathsep.join(system_path))
    assert not shutil.which("pad")
    assert run(repo.root, "pad status").passed


def test_pictures_are_kept_by_content_outside_the_projects_files(repo):
    take = 'mkdir "$PADWORK_PICTURES" && echo "$PADWORK_PICTURES" && printf picture > "$PADWORK_PICTURES/a.png"'
    result = run(repo.root, take)
    [name] = result.pictures
    assert repo.read(f".padwork/state/pictures/{name}") == "picture"
    assert not Path(result.output).exists() and not repo.git("status", "--porcelain")
    assert run(repo.root, take).pictures == (name,)
    assert run(repo.root, "true").pictures == ()


def test_old_pictures_are_pruned(repo):
    for number in range(250):
        os.utime(repo.write(f".padwork/state/pictures/{number}.png", ""), (number, number))
    [name] = run(repo.root, 'mkdir "$PADWORK_PICTURES" && echo new > "$PADWORK_PICTURES/a.png"').pictures
    kept = {path.name for path in repo.root.glob(".padwork/state/pictures/*")}
    assert kept == {name, *(f"{number}.png" for number in range(51, 250))}


def test_the_journal_keeps_a_whole_result(repo):
    journal = Project(repo.root).journal
    result = Result("pytest", 0, 1.5, "fine", Tally(3, 0, 1), ("a.png",))
    remember(journal, "tree", [result])
    assert latest_results(journal)["pytest"].result == result


def test_a_check_is_stopped_where_processes_cannot_be_listed(repo, monkeypatch):
    def deny():
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr(psutil, "pids", deny)
    repo.write(".padwork/config.toml", "check_timeout = 0.2\n")
    result = run(repo.root, "sleep 20; echo survived")
    assert result.code == TIMED_OUT and "survived" not in result.output


def test_a_worktree_borrows_node_modules_and_tests_its_own_workspace_packages(repo, worktree):
    need("node")
    for root, place in ((repo.root, "main"), (worktree, "worktree")):
        (root / "package.json").write_text("{}")
        (root / "web/index.js").write_text(f"exports.place = '{place}'")
    repo.git("-C", worktree, "add", "package.json")
    repo.write("node_modules/library/index.js", "")
    (repo.root / "node_modules/web").symlink_to("../web")
    command = """node -p 'require("library"), require("web").place'"""
    assert run(worktree, command).output == "worktree"
    assert "node_modules" not in repo.git("-C", worktree, "status", "--porcelain")
    repo.write("node_modules/later/index.js", "")
    assert run(worktree, """node -e 'require("later")'""").passed
    (worktree / "node_modules/installed-here").mkdir()
    repo.write("node_modules/latest/index.js", "")
    assert run(worktree, "test -d node_modules/installed-here").passed
