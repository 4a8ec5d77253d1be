"""A snapshot: the tree of the working files as they are now, less the plan's own files."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from padwork.checkout import last_snapshot
from padwork.checkout.padwork_files import is_among, plan_paths
from padwork.checkout.protected import may_configure_checks
from padwork.checkout.trees import STAND_IN_MODE, Trees
from padwork.workspace.git import GitError, git_paths, git_settings
from padwork.workspace.project import Project

HUGE = 5_000_000
CACHES = re.compile(
    r"(?:^|/)(?:__pycache__|\.(?:pytest|mypy|ruff|import_linter)_cache|\.hypothesis|\.tox|\.nox|\.venv|node_modules"
    r"|\.nyc_output|[^/]*\.egg-info)(?:/|$)|(?:^|/)(?:\.coverage|\.eslintcache|\.DS_Store|[^/]*\.(?:pyc|padwork-tmp))$"
)
_SETTINGS = {
    "core.splitIndex": "false",
    "core.safecrlf": "false",
    "core.sparseCheckout": "true",  # under which a file that is present counts, even if marked skip-worktree
}
_IGNORED = "ignored"
_STATUS = ("--porcelain", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=none")


class Snapshot(NamedTuple):
    tree: str
    """It is "" when the tree cannot be known."""
    ignored: tuple[str, ...] = ()
    """The files and folders that git ignores, from the repository's top, less caches and Padwork's own."""
    untracked: tuple[str, ...] = ()
    """The files in the tree that git does not track, from the repository's top."""
    ignored_configuration: tuple[str, ...] = ()
    """The files that are in the tree though git ignores them, from the repository's top."""

    def ignores(self, path: str) -> bool:
        """Tell whether git ignores the file, which is named from the repository's top."""
        return path in self.ignored_configuration or is_among(path, self.ignored)


def take_snapshot(project: Project, trees: Trees) -> Snapshot:
    return _take(trees, plan_paths(project))


def _take(trees: Trees, left_out: Sequence[str]) -> Snapshot:
    try:
        with trees.scratch_index(like_the_users=True) as env:
            env |= git_settings(_SETTINGS)
            return _stage(trees, [trees.in_repository(path) for path in left_out], env)
    except (GitError, OSError):
        return Snapshot("")


def _stage(trees: Trees, left_out: Sequence[str], env: Mapping[str, str]) -> Snapshot:
    # This refresh sees past assume-unchanged.
    trees.git("update-index", "-q", "--unmerged", "--really-refresh", env=env, ok=(0, 1))
    states = _status(trees, left_out, env)
    ignored = [path for path, state in states.items() if state == _IGNORED]
    untracked = [path for path, state in states.items() if state == "??"]
    configuration = [path for path, state in states.items() if state == "!!"]
    in_the_tree = {path: state for path, state in states.items() if state != _IGNORED}
    signature = last_snapshot.signature_of(trees, in_the_tree, left_out)
    tree = last_snapshot.recall(trees, signature)
    if not tree:
        tree = _write_tree(trees, [path for path, state in in_the_tree.items() if state[1] != " "], left_out, env)
        last_snapshot.remember(trees, signature, tree)
    return Snapshot(tree, tuple(ignored), tuple(untracked), tuple(configuration))


def _status(trees: Trees, left_out: Sequence[str], env: Mapping[str, str]) -> dict[str, str]:
    """Return git's two letters for each path that is not as committed, less caches and what is left out."""
    states = {}
    for record in git_paths(trees.layout.top, "status", *_STATUS, env=env):
        state = record[:2]
        path = record[3:].rstrip("/")
        if is_among(path, left_out) or (state in ("??", "!!") and CACHES.search(path)):
            continue
        is_left_ignored = state == "!!" and not may_configure_checks(path)  # configuration counts even when ignored
        states[path] = _IGNORED if is_left_ignored else state
    return states


def _write_tree(trees: Trees, changed: list[str], left_out: Sequence[str], env: Mapping[str, str]) -> str:
    _update_index(trees, changed, env)
    if left_out:
        literal = [f":(literal){path}" for path in left_out]
        trees.git("rm", "-rqf", "--cached", "--sparse", "--ignore-unmatch", "--", *literal, env=env)
    return trees.git("write-tree", env=env)


def _update_index(trees: Trees, paths: list[str], env: Mapping[str, str]) -> None:
    files = ""
    stand_ins = ""
    for path in paths:
        if stand_in := _stand_in(trees, trees.layout.top / path):
            stand_ins += f"{STAND_IN_MODE} {stand_in}\t{path}\0"
        else:
            files += f"{path}\0"
    if files:
        trees.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=files, env=env)
    if stand_ins:
        trees.git("update-index", "-z", "--index-info", stdin=stand_ins, env=env)


def _stand_in(trees: Trees, path: Path) -> str:
    """For what is too big or too foreign to hash here, return a digest that changes when it does."""
    if path.is_symlink():
        return ""
    if (path / ".git").exists():
        sign = _take(Trees(path, trees.store), ()).tree or os.urandom(8).hex()
    elif path.is_file() and path.stat().st_size > HUGE:
        sign = f"{path.stat().st_size} {path.stat().st_mtime_ns}"
    else:
        return ""
    width = 64 if trees.layout.object_format == "sha256" else 40
    return hashlib.sha256(sign.encode()).hexdigest()[:width]
