import subprocess
import time

import pytest

from padwork.checkout import last_snapshot
from padwork.checkout.diff import changed_files
from padwork.checkout.snapshot import HUGE
from padwork.checkout.trees import Trees, Work
from padwork.checkout.working_files import WorkingFiles
from padwork.workspace.project import Project
from tests.rig import Repo


def tree(root):
    found = WorkingFiles(Project(root)).snapshot().tree
    assert found
    return found


def test_it_is_gits_hash_and_leaves_the_index_and_objects_alone(bare_repo):
    bare_repo.write("src/a b.txt", "one")
    bare_repo.write("数据.txt", "two")

    def git_files():
        return {path: path.read_bytes() for path in (bare_repo.root / ".git").rglob("*") if path.is_file()}

    before = git_files()
    found = tree(bare_repo.root)
    assert git_files() == before
    bare_repo.commit()
    assert found == tree(bare_repo.root) == bare_repo.git("rev-parse", "HEAD^{tree}")


def test_padworks_files_and_caches_make_no_difference(repo):
    before = tree(repo.root)
    for name in (
        "scratchpad.md",
        ".padwork/archive.md",
        "a/__pycache__/a.pyc",
        ".pytest_cache/x",
        "node_modules/x/y.js",
    ):
        repo.write(name, "changed")
    assert tree(repo.root) == before


@pytest.mark.parametrize("committed", [False, True])
def test_a_change_inside_a_nested_repository_counts(repo, committed):
    nested = Repo(repo.root / "vendor/lib")
    nested.write("x", "1")
    if committed:
        nested.commit()
        repo.commit()
    before = tree(repo.root)
    assert tree(repo.root) == before
    nested.write("x", "22")
    assert tree(repo.root) != before


def test_a_huge_file_counts_without_being_copied(repo):
    before = tree(repo.root)
    with (repo.root / "dump.bin").open("wb") as dump:
        dump.truncate(HUGE * 400)
    after = tree(repo.root)
    assert [change.path for change in changed_files(Trees.of(Project(repo.root)), Work(before, after))] == ["dump.bin"]
    assert sum(path.stat().st_size for path in (repo.root / ".padwork/state/objects").rglob("?*/*")) < 10_000


def test_a_project_in_a_subfolder_names_files_from_its_own_root(repo):
    repo.write("app/.padwork/config.toml", "")
    repo.write("app/a", "1")
    before = tree(repo.root / "app")
    repo.write("elsewhere", "1")
    repo.write("app/a", "22")
    trees = Trees.of(Project(repo.root / "app"))
    assert [str(change) for change in changed_files(trees, Work(before, tree(repo.root / "app")))] == [
        "a (+1 -1)",
        "../elsewhere (new, +1 -0)",
    ]


def test_a_file_can_become_a_folder_and_back(repo):
    before = tree(repo.root)
    (repo.root / "README.md").unlink()
    repo.write("README.md/inside", "x")
    trees = Trees.of(Project(repo.root))
    assert {change.path for change in changed_files(trees, Work(before, tree(repo.root)))} == {
        "README.md",
        "README.md/inside",
    }


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_counts_even_if_git_was_told_to_overlook_it(repo, mark):
    repo.git("update-index", mark, "README.md")
    before = tree(repo.root)
    repo.write("README.md", "Edited.")
    assert tree(repo.root) != before


def test_files_outside_a_sparse_checkout_are_not_deleted(repo):
    repo.write("far/a", "1")
    repo.commit()
    before = tree(repo.root)
    repo.git("sparse-checkout", "set", "near")
    assert not (repo.root / "far").exists() and tree(repo.root) == before


def test_it_is_known_when_git_would_refuse_a_files_line_endings(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.git("config", "core.safecrlf", "true")
    repo.write("unix.txt", "one\n")
    tree(repo.root)


def test_git_settings_given_in_the_environment_still_hold(repo, monkeypatch):
    before = tree(repo.root)
    ignored = repo.write("../ignored", "*.log\n")
    for name, value in {"COUNT": "1", "KEY_0": "core.excludesFile", "VALUE_0": str(ignored)}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    repo.write("run.log", "x")
    assert tree(repo.root) == before


@pytest.mark.parametrize(
    "change",
    [
        "true",
        "echo b > clean",
        "echo c > edited",
        "echo c > staged && git add staged",
        "echo b > clean && git commit -qm hidden clean",
        "echo c > untracked",
        "git update-index --assume-unchanged clean && echo bb > clean",
        "cp -p edited times && echo c > edited && touch -r times edited && rm times",
        "rm clean",
        "chmod +x edited",
        "touch new.log",
        "echo c > nested/file",
    ],
)
def test_a_remembered_snapshot_is_the_same_as_a_fresh_one(repo, change):
    for name in ("clean", "edited", "staged"):
        repo.write(name, "a\n")
    repo.write(".gitignore", "*.log\n")
    repo.commit()
    for name in ("edited", "staged", "untracked"):
        repo.write(name, "b\n")
    repo.git("add", "staged")
    if "nested" in change:
        repo.git("init", "-q", "nested")
        repo.write("nested/file", "b\n")
    files = WorkingFiles(Project(repo.root))
    time.sleep(0.03)  # files that are newer than this are not remembered
    earlier = files.snapshot()
    subprocess.run(["sh", "-c", change], cwd=repo.root, check=True)
    time.sleep(0.03)
    later = files.snapshot()
    last_snapshot.forget(files.trees)
    assert later == files.snapshot()
    assert (later.tree == earlier.tree) == (change in ("true", "touch new.log"))
