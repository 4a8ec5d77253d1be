"""Projects and settings of other shapes."""

import os
import sys
from pathlib import Path

import pytest

from tests.rig import Repo
from tests.run.night import MAKES_ITS_FILE, cases, posix

pytestmark = posix


@pytest.mark.parametrize("command", ['["wroker"]', '["sh", "worker.sh"]', '["python", "w.py"]', '["./README.md"]'])
def test_a_command_that_cannot_start_stops_the_run_at_no_cost_to_any_task(night, repo, command):
    night.tasks(2)
    repo.write("worker.sh", MAKES_ITS_FILE)
    repo.write(".padwork/config.toml", f"[executor]\ncommand = {command}\n")
    assert "must be committed" in night.work("--from-head", code=1).stdout
    assert set(repo.states().values()) == {"todo"} and "failed" not in repo.read()


def test_in_a_subfolder_protected_files_and_sibling_packages_are_still_seen(night, repo, monkeypatch):
    night.tasks(2)
    repo.pad("guard", "sh check.sh")
    repo.write("app/check.sh", "python -c 'import shop; assert shop.PRICE == 1'\n")
    repo.write("lib/shop.py", "PRICE = 1\n")
    for name in ("scratchpad.md", ".padwork"):
        (repo.root / name).rename(repo.root / "app" / name)
    repo.commit()
    monkeypatch.chdir(repo.root / "app")
    monkeypatch.setenv("PYTHONPATH", str(repo.root / "lib"))
    night.script(executor=cases(T1=": > check.sh", T2="echo PRICE = 2 > ../lib/shop.py") + "\n" + MAKES_ITS_FILE)
    night.work(code=1)
    assert repo.states() == {"T1": "review", "T2": "blocked"}


def test_a_submodule_survives_and_git_needs_no_identity(night, repo):
    other = Repo(night.out / "other")
    other.write("part", "")
    other.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(other.root), "sub")
    repo.git("commit", "-qm", "sub")
    (Path.home() / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n[submodule]\nrecurse = true\n")
    night.tasks(2)
    night.work("--workers", "1")
    assert night.files() == {".gitmodules", "sub", "T1.txt", "T2.txt"} and (repo.root / "sub/part").exists()


def test_a_copied_file_never_lands_and_does_not_hide_its_neighbours(night, repo):
    repo.write(".gitignore", "*.local\n")
    repo.git("add", ".gitignore")
    repo.git("commit", "-qm", "ignore")
    repo.write("config/keys.local", "secret")
    night.settings(copy=["config/keys.local"])
    night.tasks(1)
    night.script(executor=f"{MAKES_ITS_FILE}; echo dist > .gitignore; touch config/new")
    night.work()
    assert night.files() == {".gitignore", "T1.txt", "config/new"}


def test_bisection_never_runs_setup_within_reach_of_the_users_virtualenv(night, repo, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    night.settings(setup=f"echo $VIRTUAL_ENV >> '{night.out}/setups'; ! test -f uv.lock -a -f yarn.lock")
    night.tasks(2)
    night.script(executor=cases(T1="echo 1 > uv.lock", T2="echo 2 > yarn.lock") + "\n" + MAKES_ITS_FILE)
    night.work(code=1)
    assert sorted(repo.states().values()) == ["blocked", "done"] and not (night.out / "setups").read_text().strip()


@pytest.mark.skipif(sys.platform != "linux", reason="other file systems refuse such a name")
def test_a_file_name_that_is_not_text_lands(night, repo):
    night.tasks(1)
    night.script(executor=f"{MAKES_ITS_FILE}; mkdir d; touch \"$(printf 'd/\\377')\"")
    night.work()
    repo.git("merge", "night")
    assert os.listdir(b"d") == [b"\xff"]
