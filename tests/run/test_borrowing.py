"""A worktree uses what the user has installed, and still tests its own code."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.checkout.examined import examined, kinds
from tests.rig import Repo, need
from tests.run.night import MAKES_ITS_FILE, posix

pytestmark = posix

SHOP = {"src/shop.py": "PRICE = 1\n", "pyproject.toml": "", ".gitignore": ".venv\nvenv\nnode_modules\n"}
PROBE = "import shop; assert shop.PRICE == 1"
BREAKS_THE_SHOP = MAKES_ITS_FILE + "echo 'PRICE = 22' > src/shop.py"


def install_editable(repo, folder):
    """Make a virtualenv in which `src` is installed, with a script `probe`. Return its folder of packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    (packages / "shop.pth").write_text(f"{repo.root / 'src'}\n")
    script = folder / "bin/probe"
    script.write_text(f"#!/bin/sh\n'''exec' \"{folder}/bin/python\" \"$0\" \"$@\"\n' '''\n{PROBE}\n")
    script.chmod(0o755)
    return packages


def put_on_path(monkeypatch, folder):
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def assert_only_the_sound_task_lands(night, guard, damage=BREAKS_THE_SHOP):
    night.tasks(2)
    night.settings(max_attempts=1)
    night.repo.pad("guard", guard)
    night.script("executor", damage, "T1")
    night.work(code=1)
    assert night.repo.states() == {"T1": "blocked", "T2": "done"}


@pytest.mark.parametrize(
    "guard",
    [
        f"python -I -c '{PROBE}'",
        "PYTHONPATH=. probe",
        f"""env -i "$(command -v python)" -c '{PROBE}'""",
        f"cd src && python -E -P -c '{PROBE}'",
        f".venv/bin/python -I -c '{PROBE}'",
    ],
)
def test_a_check_that_sheds_its_variables_still_tests_the_worktree(night, repo, guard):
    night.commit(SHOP)
    install_editable(repo, repo.root / ".venv")
    assert_only_the_sound_task_lands(night, guard)


@pytest.fixture(params=["outside", "by another name", "behind a shim", "no virtualenv"])
def active_python(request, repo, monkeypatch):
    """An editable install in the Python that is first on PATH, which is not the project's `.venv`."""
    folder = repo.root / "venv" if request.param == "by another name" else repo.root.parent / "environment"
    packages = install_editable(repo, folder)
    put_on_path(monkeypatch, folder / "bin")
    if request.param == "behind a shim":  # as pyenv has it
        for name in ("python", "probe"):
            repo.write(f"../shims/{name}", f'#!/bin/sh\nexec "{folder}/bin/{name}" "$@"\n').chmod(0o755)
        put_on_path(monkeypatch, repo.root.parent / "shims")
    if request.param == "no virtualenv":  # as conda has it: a whole Python of its own
        (folder / "pyvenv.cfg").unlink()
        (folder / "bin/python").unlink()
        shutil.copy2(Path(sys.executable).resolve(), folder / "bin/python")
        for entry in Path(sysconfig.get_path("stdlib")).iterdir():
            if entry.name != packages.name:
                (packages.parent / entry.name).symlink_to(entry)


def test_a_run_tests_the_worktree_with_whichever_python_is_active(night, active_python):
    night.commit(SHOP)
    assert_only_the_sound_task_lands(night, "PYTHONPATH=. probe")


def test_the_proof_tests_the_earlier_code_with_whichever_python_is_active(repo, active_python):
    before = SHOP | {"src/shop.py": "PRICE = 0\n"}
    assert examined(repo, before, SHOP, "PYTHONPATH=. probe").proof.kind == "proved"


def test_a_linked_worktree_tests_its_own_code_with_whichever_python_is_active(night, repo, active_python, monkeypatch):
    night.commit(SHOP)
    repo.git("worktree", "add", "-q", "../linked")
    night.repo = Repo(repo.root.parent / "linked")
    monkeypatch.chdir(night.repo.root)
    assert_only_the_sound_task_lands(night, "PYTHONPATH=. probe")
    night.repo.write("src/shop.py", "PRICE = 3\n")
    assert night.repo.json("check", code=1)["failure"]["command"] == "PYTHONPATH=. probe"


def test_what_an_agent_installs_reaches_neither_the_users_virtualenv_nor_the_checks(night, repo):
    night.commit(SHOP)
    packages = install_editable(repo, repo.root / ".venv")
    night.settings(max_attempts=1)
    repo.pad("add", "Use it", "--check", "python -c 'import extra'")
    where = "$(python -c 'import site; print(site.getsitepackages()[0])')"
    night.script("executor", f'{MAKES_ITS_FILE}touch "{where}/extra.py" && python -c "import extra"')
    night.work(code=1)
    assert repo.states() == {"T1": "blocked"}
    assert not (packages / "extra.py").exists()


def test_a_folder_of_the_checkout_on_path_stands_for_the_worktrees(night, repo, monkeypatch):
    repo.write("scripts/price", "#!/bin/sh\necho 1\n").chmod(0o755)
    repo.commit()
    put_on_path(monkeypatch, repo.root / "scripts")
    assert_only_the_sound_task_lands(night, 'test "$(price)" = 1', MAKES_ITS_FILE + "echo 'echo 2' >> scripts/price")


@pytest.fixture
def workspace(night, repo, monkeypatch):
    """An npm workspace, installed, whose package has the program `price`."""
    need("npm")
    repo.write("cli/price.js", "#!/usr/bin/env node\nconsole.log('1')\n").chmod(0o755)
    repo.write("cli/package.json", '{"name": "price", "version": "1.0.0", "bin": "price.js"}')
    repo.write("package.json", '{"workspaces": ["cli"]}')
    repo.write(".gitignore", "node_modules\n")
    repo.write(".npmrc", "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n")
    subprocess.run(["npm", "install"], check=True)
    repo.commit()
    put_on_path(monkeypatch, repo.root / "node_modules/.bin")
    night.tasks(1)
    repo.pad("guard", 'test "$(price)" = 1')
    night.script("executor", MAKES_ITS_FILE + "echo 'console.log(2)' >> cli/price.js")


def test_a_javascript_project_with_no_setup_is_refused_before_any_agent_is_paid(night, workspace):
    assert night.refusal() == "bad_setting"
    assert night.calls() == []


def test_the_checkouts_node_modules_are_out_of_a_worktrees_reach(night, repo, workspace):
    night.settings(setup="true")
    assert night.work(code=1)["kind"] == "check_failed"
    night.settings(setup="npm ci", max_attempts=1)
    night.work(code=1)
    assert repo.states() == {"T1": "blocked"}


def install_release(packages, version):
    record = packages / f"big_lib-{version}.dist-info"
    record.mkdir()
    (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: Big_Lib\nVersion: {version}\n")


def locked(version, source="registry"):
    return f'[[package]]\nname = "big-lib"\nversion = "{version}"\nsource = {{ {source} = "." }}\n'


@pytest.mark.parametrize(
    ("name", "before", "after", "is_flagged"),
    [
        ("requirements.txt", "big-lib==1.4\n", "\ufeffbig.lib==2.0 \\\r\n  --hash=sha256:00\r\n", True),
        ("requirements/dev.in", "", "-r base.in\nbig-lib[fast]>=2  # for speed\n", True),
        ("tests/requirements.txt", "", "big-lib>=2\n", True),
        ("pyproject.toml", "", '[project]\ndependencies = ["big-lib>=2"]\n', True),
        ("pyproject.toml", "", '[dependency-groups]\ndev = [{ include-group = "a" }, "big-lib<1"]\n', True),
        ("pyproject.toml", "", '\ufeff[project]\r\ndependencies = ["big-lib>=2"]\r\n', True),
        ("setup.py", "", "setup(install_requires=['big-lib~=2.0'])\n", True),
        ("setup.cfg", "", "[options]\ninstall_requires =\n    big-lib>=2\n", True),
        ("uv.lock", locked("1.4"), locked("2.0"), True),
        ("uv.lock", locked("1.4"), locked("1.4") + locked("2.0"), False),
        ("uv.lock", locked("1.4", "editable"), locked("2.0", "editable"), False),
        ("requirements.txt", "", "big-lib>=1.2\nabsent==3\n", False),
        ("requirements.txt", "big-lib==2\n", "big-lib==2\nabsent\n", False),
        ("tests/samples/requirements.txt", "", "big-lib>=2\n", False),
        ("pyproject.toml", "", '[build-system]\nrequires = ["big-lib>=2"]\n', False),
        ("pyproject.toml", "", "project = 1\n", False),
        ("uv.lock", "", "<<<<<<< \0", False),
    ],
)
def test_asking_for_a_version_that_the_checks_did_not_have_is_flagged(repo, name, before, after, is_flagged):
    install_release(install_editable(repo, repo.root / ".venv"), "1.4")
    findings = examined(repo, SHOP | {name: before}, {name: after, "made": ""}, "test -f made")
    assert ("wrong_versions" in kinds(findings)) is is_flagged


def test_a_run_lands_an_upgrade_only_once_its_checks_have_had_the_new_version(night, repo):
    night.commit(SHOP | {"requirements.txt": "big-lib==1.4\n"})
    packages = install_editable(repo, repo.root / ".venv")
    install_release(packages, "1.4")
    night.tasks(1)
    night.script("executor", f"{MAKES_ITS_FILE}echo big-lib==2.0 > requirements.txt")
    night.run(code=1)
    assert repo.states() == {"T1": "review"}
    assert "big-lib 1.4 (it asks for ==2.0)" in repo.pad("show", "T1").output

    shutil.rmtree(packages / "big_lib-1.4.dist-info")
    install_release(packages, "2.0")
    night.run()
    assert night.landed() == ["T1"]
    assert night.calls("executor") == ["executor-T1"]
