"""Worktrees, in projects and settings of many shapes."""

import os
import subprocess
import sys
import sysconfig

import pytest

from tests.run.night import MAKES_ITS_FILE, posix

pytestmark = posix


@pytest.mark.parametrize("command", ['["wroker"]', '["sh", "worker.sh"]', '["python", "w.py"]', '["./README.md"]'])
def test_a_command_that_cannot_start_stops_the_run_at_no_cost_to_any_task(night, repo, command):
    night.tasks(2)
    repo.write("worker.sh", MAKES_ITS_FILE)
    repo.write(".padwork/config.toml", f"[executor]\ncommand = {command}\n")
    assert night.work("--from-head", code=1)["kind"] == "missing_program"
    assert set(repo.states().values()) == {"todo"}
    assert "failed" not in repo.read()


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
    night.script("executor", MAKES_ITS_FILE + ": > check.sh", "T1")
    night.script("executor", MAKES_ITS_FILE + "echo PRICE = 2 > ../lib/shop.py", "T2")
    night.work(code=1)
    assert repo.states() == {"T1": "review", "T2": "blocked"}


def test_a_scratchpad_behind_a_link_is_not_uncommitted_work(night, repo):
    (repo.root / "scratchpad.md").rename(repo.root / "plan.md")
    (repo.root / "scratchpad.md").symlink_to("plan.md")
    repo.commit()
    night.tasks(1)
    night.work()
    assert night.landed() == ["T1"]


def test_git_settings_from_the_environment_reach_the_runs_git(night, repo, monkeypatch):
    ignore = repo.write(".git/more-ignored", "*.log\n")
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", "core.excludesFile")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", str(ignore))
    night.tasks(1)
    night.script("executor", MAKES_ITS_FILE + "touch debug.log")
    night.work()
    assert night.files() == {"T1.txt"}


def test_a_sparse_checkout_hides_nothing_from_a_run_and_stays_sparse(night, repo):
    night.commit({"a/file": "", "b/file": ""})
    repo.git("sparse-checkout", "set", "a", ".padwork")
    repo.pad("add", "Outside the cone", "--check", "test -f b/new")
    night.script("executor", "cp b/file b/new")
    night.work()
    assert "b/new" in night.files()
    assert not (repo.root / "b").exists()


def test_checks_that_need_the_machine_to_themselves_cost_no_attempt(night, repo):
    port = night.out / "port"
    for number in (1, 2, 3):
        check = f"mkdir '{port}' && sleep 0.1 && rmdir '{port}' && test -f T{number}.txt"
        repo.pad("add", "Serve", "--check", check)
    night.script("executor", 'until test "$(wc -l < "$OUT/calls")" -ge 3; do sleep 0.02; done\n' + MAKES_ITS_FILE)
    night.work()
    assert len(night.calls()) == 3


def test_what_only_an_ignored_file_makes_pass_does_not_land(night, repo):
    night.tasks(1)
    repo.write(".git/info/exclude", "T1.txt\n")
    night.script("executor", 'test -f T1.txt && touch "$OUT/left-over"\n' + MAKES_ITS_FILE + "touch other")
    night.work(code=1)
    assert repo.states() == {"T1": "blocked"}
    assert "removed before the check: T1.txt" in night.prompt("executor-T1", 2)
    assert not (night.out / "left-over").exists()


BUILD = "mkdir -p dist && cp src/*.sh dist/"


@pytest.mark.parametrize("setup", ["", BUILD])
def test_work_that_passes_only_on_stale_build_output_does_not_land(night, repo, setup):
    night.commit({".gitignore": "dist/\n", "src/util.sh": "echo hi\n", "src/main.sh": ". dist/util.sh\n"})
    night.settings(setup=setup, max_attempts=1)
    repo.pad("guard", f"{BUILD} && bash -e dist/main.sh")
    repo.pad("add", "Rename", "--check", "test -f src/helpers.sh")
    night.script("executor", "git mv src/util.sh src/helpers.sh")
    assert night.work(code=1)["landed"] == {}
    assert repo.states() == {"T1": "blocked"}


FINDER = """
import importlib.util, sys
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, {path!r}) if name == "shop" else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("style", ["path", "finder"])
@pytest.mark.parametrize("damage", ["echo 'PRICE = 22' > src/shop.py", "rm src/shop.py"])
def test_an_attempt_that_passes_only_through_an_editable_install_does_not_land(night, repo, style, damage):
    night.commit({"src/shop.py": "PRICE = 1\n", ".gitignore": ".venv\n"})
    source = repo.root / "src/shop.py"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    packages = sysconfig.get_path("purelib", "venv", {"base": ".venv"})
    repo.write(f"{packages}/shop_finder.py", FINDER.format(path=str(source)))
    repo.write(f"{packages}/shop.pth", f"{source.parent}\n" if style == "path" else "import shop_finder\n")
    night.tasks(2)
    night.settings(max_attempts=1)
    repo.pad("amend", "T1", "--files", "src/", "--reason", "scope")
    repo.pad("guard", "python -c 'import shop; assert shop.PRICE == 1'")
    night.script("executor", MAKES_ITS_FILE + damage, "T1")
    night.work(code=1)
    assert repo.states() == {"T1": "blocked", "T2": "done"}


def test_setup_and_copy_furnish_each_worktree_without_the_users_keys_or_virtualenv(night, repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-123456")
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    repo.write(".env.local", "X=1\n")
    repo.write(".git/info/exclude", ".env.local\n")
    in_reach = '"$VIRTUAL_ENV$OPENAI_API_KEY"'
    night.settings(
        setup=f"echo {in_reach} >> '{night.out}/setups'; cat uv.lock > installed || true", copy=[".env.local"]
    )
    night.tasks(2)
    repo.pad("amend", "T1", "--check", "grep new installed", "--reason", "needs the package")
    repo.pad("amend", "T2", "--needs", "T1", "--reason", "order")
    repo.pad("guard", 'test -f .env.local -a -f installed -a -z "$OPENAI_API_KEY"')
    night.script("executor", "echo new > uv.lock", "T1")
    night.script("executor", f'test -n "$OPENAI_API_KEY" && {MAKES_ITS_FILE}', "T2")
    night.work("--workers", "1")
    assert night.files() == {"uv.lock", "T2.txt"}
    assert set((night.out / "setups").read_text()) == {"\n"}


def test_a_guard_that_fails_in_a_fresh_worktree_stops_the_run_before_any_agent_is_paid(night, repo):
    night.tasks(1)
    repo.pad("guard", "test -f only-on-my-machine")
    assert night.work(code=1)["kind"] == "check_failed"
    assert night.calls() == []
    assert repo.git("branch", "--list", "night") == ""


def test_a_copied_file_never_lands_and_does_not_hide_its_neighbours(night, repo):
    night.commit({".gitignore": "*.local\n"})
    repo.write("config/keys.local", "secret")
    night.settings(copy=["config/keys.local"])
    night.tasks(1)
    night.script("executor", MAKES_ITS_FILE + "echo dist > .gitignore; touch config/new")
    night.work()
    assert night.files() == {".gitignore", "T1.txt", "config/new"}


def test_bisection_never_runs_setup_within_reach_of_the_users_virtualenv(night, repo, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    night.settings(setup=f"echo $VIRTUAL_ENV >> '{night.out}/setups'; ! test -f uv.lock -a -f yarn.lock")
    night.tasks(2)
    night.script("executor", MAKES_ITS_FILE + "echo 1 > uv.lock", "T1")
    night.script("executor", MAKES_ITS_FILE + "echo 2 > yarn.lock", "T2")
    night.work(code=1)
    assert sorted(repo.states().values()) == ["blocked", "done"]
    assert not (night.out / "setups").read_text().strip()


@pytest.mark.skipif(sys.platform != "linux", reason="other file systems refuse such a name")
def test_a_file_name_that_is_not_text_lands(night, repo):
    night.tasks(1)
    night.script("executor", MAKES_ITS_FILE + "mkdir d; touch \"$(printf 'd/\\377')\"")
    night.work()
    repo.git("merge", "night")
    assert os.listdir(b"d") == [b"\xff"]


def test_a_clash_on_the_tree_before_is_no_proof(night, repo):
    """T1's check needs only the port. T2's takes it while T1's runs without the change, and then lets it go."""

    def wait_for(name):
        return f"until test -e '{night.out}/{name}'; do sleep 0.02; done"

    port = f"'{night.out}/thing'"
    meet = f"test -f T1.txt || {{ touch '{night.out}/before'; {wait_for('taken')}; }}"
    use = f"test ! -e {port} || {{ touch '{night.out}/clashed'; echo AssertionError; exit 1; }}"
    hold = f"touch {port} '{night.out}/taken'; {wait_for('clashed')}; rm {port}"
    repo.pad("add", "Idle", "--check", f"{meet}; {use}")
    repo.pad("add", "Serve", "--check", f"test -e '{night.out}/taken' || {{ {hold}; }}; test -f T2.txt")
    night.script("executor", f"{wait_for('before')}\n{MAKES_ITS_FILE}", "T2")
    night.work(code=1)
    assert (night.out / "clashed").exists()
    assert night.flags("T1") == ["no_proof"]
    assert night.flags("T2") == []


def test_git_takes_each_worktree_for_one_of_its_own(night, repo):
    night.tasks(3)
    is_listed = 'git worktree list --porcelain | grep -x "worktree $(git rev-parse --show-toplevel)"'
    is_whole = 'test -z "$(git status --porcelain; git branch --show-current)"'
    night.script("executor", f"{is_listed} && {is_whole} && {MAKES_ITS_FILE}")
    night.work()
    assert len(night.calls()) == 3
