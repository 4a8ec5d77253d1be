"""The scratch folder tests its own code, leaves the checkout alone, and looks after itself."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from padwork.checkout.scratch import MOST_FOLDERS, scratch_folder
from padwork.checkout.snapshot import HUGE
from padwork.checkout.trees import Trees
from padwork.workspace.project import Project
from tests.checkout.examined import examined
from tests.rig import Repo, need, wait_until

pytestmark = pytest.mark.skipif(os.name == "nt", reason="it uses links and a POSIX virtualenv")

OLD = {"src/app.py": "VALUE = 1\n", ".gitignore": ".venv\nnode_modules\n.env\n"}
FIX = {"src/app.py": "VALUE = 2\n"}
PROBE = "-c 'import app, dependency; assert app.VALUE == 2'"
GREP = "grep -q 2 src/app.py"


def scratch(root):
    project = Project(root)
    return scratch_folder(project, Trees.of(project))


def contents(root):
    paths = (path for path in root.rglob("*") if ".padwork" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}


def install_editable(repo):
    """Make a real virtualenv that names `src`, as an editable install does, and has one package and one program."""
    venv = repo.root / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "app.pth").write_text(f"{repo.root / 'src'}\n")
    (packages / "dependency.py").touch()
    repo.write(".venv/bin/tool", f'#!/bin/sh\nexec "{venv}/bin/python" "$@"\n').chmod(0o755)


def install_workspace(repo):
    repo.write("node_modules/dependency/index.js", "module.exports = 2")
    (repo.root / "node_modules/@shop").mkdir()
    (repo.root / "node_modules/@shop/cart").symlink_to("../../packages/cart")


@pytest.mark.parametrize("python", ["python", ".venv/bin/tool", "PYTHONPATH=. python", "python -I -B"])
def test_an_editable_install_does_not_leak_the_work(repo, python):
    install_editable(repo)
    assert examined(repo, OLD, FIX, f"{python} {PROBE}").proof.kind == "proved"


def test_a_workspace_package_does_not_leak_the_work(repo):
    need("node")
    install_workspace(repo)
    check = """node -e 'require("assert").equal(require("@shop/cart"), require("dependency"))'"""
    before = OLD | {"packages/cart/index.js": "module.exports = 1"}
    assert examined(repo, before, {"packages/cart/index.js": "module.exports = 2"}, check).proof.kind == "proved"


def test_a_linked_worktree_borrows_from_the_main_checkout(repo):
    install_editable(repo)
    install_workspace(repo)
    for name, text in (OLD | FIX).items():
        repo.write(name, text)
    repo.commit()
    repo.git("worktree", "add", "-q", "../linked")
    linked = Repo(repo.root.parent / "linked")
    assert examined(linked, OLD, FIX, f"python {PROBE}").proof.kind == "proved"
    with scratch(linked.root) as folder:
        assert folder.switch_to("HEAD").run("rm node_modules/dependency/index.js").passed
    assert (linked.root / "node_modules/dependency/index.js").is_file()


def test_what_a_check_writes_does_not_reach_the_checkout(repo):
    install_editable(repo)
    install_workspace(repo)
    for name, text in (OLD | {".env": "PASSWORD=secret"}).items():
        repo.write(name, text)
    repo.commit()
    before = contents(repo.root)
    install = """python -c 'import site; open(site.getsitepackages()[0] + "/new.py", "w")'"""
    with scratch(repo.root) as folder:
        runner = folder.switch_to("HEAD")
        result = runner.run(
            f"set -e; grep -q secret .env; echo >> .env; {install}; echo >> .venv/bin/tool; mkdir node_modules/.vite;"
            " rm -r node_modules/dependency src; git commit -qam gone"
        )
        assert result.passed, result.output
        assert folder.switch_to("HEAD").run("test -f src/app.py -a ! -e node_modules/.vite").passed
    assert contents(repo.root) == before
    assert not (runner.root / ".env").exists()


def test_huge_files_and_nested_repositories_are_lent(repo):
    nested = Repo(repo.root / "nested")
    nested.write("file", "")
    nested.commit()
    work = FIX | {"huge": b"0" * (HUGE + 1)}
    assert examined(repo, OLD, work, f"test -s huge -a -f nested/file && {GREP}").proof.kind == "proved"


def test_work_inside_a_nested_repository_is_unknown(repo):
    Repo(repo.root / "nested").commit()
    assert examined(repo, OLD, {"nested/file": ""}, "test -f nested/file").proof.kind == "unknown"


def test_a_second_user_gets_another_folder_and_the_first_is_reused(repo):
    with scratch(repo.root) as first, scratch(repo.root) as second:
        root = first.switch_to("HEAD").root
        assert second.switch_to("HEAD").root != root
    with scratch(repo.root) as again:
        assert again.switch_to("HEAD").root == root


def test_it_survives_a_kill(repo):
    repo.write("a", "")
    repo.commit()
    hung = repo.root.parent / "hung"
    repo.pad("add", "Make b", "--check", "test -f b || ! sh hang.sh")
    repo.write("hang.sh", f"test -f '{hung}' && exit; rm a; touch b .git/index.lock; pwd > '{hung}'; sleep 60")
    repo.pad("start")
    repo.write("b", "")
    with repo.spawn("submit") as process:
        wait_until(lambda: hung.exists() and hung.read_text())
        process.kill()
    assert repo.json("submit")["proof"] == "proved"
    assert Path(hung.read_text().strip(), "a").exists()


def test_folders_do_not_pile_up(repo, tmp_path):
    roots = []
    for number in range(MOST_FOLDERS + 1):
        other = Repo(tmp_path / f"project{number}")
        other.commit()
        with scratch(other.root) as folder:
            roots.append(folder.switch_to("HEAD").root)
    shutil.rmtree(other.root)
    with scratch(repo.root):
        assert [root for root in roots if root.exists()] == roots[2:-1]


def test_without_a_cache_it_uses_a_temporary_folder(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", os.devnull)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with scratch(repo.root) as folder:
        assert folder.switch_to("HEAD").root.is_relative_to(tmp_path)


def test_with_nowhere_to_work_the_proof_is_unknown_and_the_submit_succeeds(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", os.devnull)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / f"padwork-scratch-{os.getuid()}").touch()
    repo.pad("add", "Make a", "--check", "test -f a")
    repo.pad("start")
    repo.write("a", "")
    reply = repo.json("submit")
    assert (reply["state"], reply["proof"], reply["flags"]) == ("review", "unknown", [])
    assert "scratch folder" in reply["proof_detail"]


def test_a_check_that_writes_inside_an_npm_package_leaves_the_users_alone(repo):
    repo.write("node_modules/.pnpm/client/generated", "")
    (repo.root / "node_modules/client").symlink_to(".pnpm/client")
    (repo.root / "node_modules/absolute").symlink_to(repo.root / "node_modules/.pnpm/client")
    generate = "cat src/app.py > node_modules/client/generated; echo ran >> node_modules/absolute/log"
    assert examined(repo, OLD, FIX, f"{generate}; grep -q 2 node_modules/client/generated").proof.kind == "proved"
    assert repo.read("node_modules/client/generated") == FIX["src/app.py"]
    assert repo.read("node_modules/client/log") == "ran\n"


def test_the_copy_of_node_modules_is_reused_and_follows_the_original(repo):
    files = {name: repo.write(f"node_modules/a/{name}", "1") for name in ("same", "upgraded", "removed", "damaged")}
    repo.write(".gitignore", "node_modules\n")
    repo.commit()
    with scratch(repo.root) as folder:
        runner = folder.switch_to("HEAD")
        copy = runner.root / "node_modules/a"
        made = (copy / "same").stat().st_ctime_ns
        assert runner.run("printf 3 > node_modules/a/damaged; touch node_modules/a/extra; sleep 0.02").passed
    dated = files["upgraded"].stat()
    files["upgraded"].write_text("2")
    os.utime(files["upgraded"], ns=(dated.st_atime_ns, dated.st_mtime_ns))
    files["removed"].unlink()
    with scratch(repo.root) as folder:
        folder.switch_to("HEAD")
        assert {path.name: path.read_text() for path in copy.iterdir()} == {
            "same": "1",
            "upgraded": "2",
            "damaged": "1",
        }
        assert (copy / "same").stat().st_ctime_ns == made
