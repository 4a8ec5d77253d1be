"""What runs checks in the user's own checkout. A linked worktree borrows what is installed in the main checkout."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from padwork.checkout.checks import Runner, main_checkout, project_env, top_of
from padwork.checkout.environment import remapped
from padwork.checkout.packages import link_node_modules
from padwork.workspace.git import git_paths
from padwork.workspace.project import Project

_BORROWED = b"# Padwork made these links to the main checkout's packages. Delete this folder to install your own.\n"


def own_runner(project: Project) -> Runner:
    """Return the runner for the project's working files, which keeps the pictures that checks take."""
    root = project.root
    pictures = project.state / "pictures"
    lender = main_checkout(root)
    if lender == root:
        return Runner(root, project.settings, project_env(root, os.environ), pictures=pictures)
    top = top_of(root)
    main_top = top_of(lender)
    for manifest in git_paths(top, "ls-files", "--", ":(glob)**/package.json"):
        with suppress(OSError):  # a check that needs the packages will say that they are missing
            _borrow_node_modules(Path(manifest).with_name("node_modules"), main_top, top)
    env = remapped(project_env(root, project_env(lender, os.environ)), main_top, top)
    return Runner(root, project.settings, env, pictures=pictures, lender=lender)


def _borrow_node_modules(name: Path, main_top: Path, top: Path) -> None:
    """Node looks for packages only beside the code, so link them there. Links that we made earlier are kept current."""
    source = main_top / name
    target = top / name
    if not source.is_dir():
        return
    marker = target / ".gitignore"
    current = _BORROWED + f"# {source.stat().st_mtime_ns}\n*\n".encode()
    if os.path.lexists(target):
        if marker.read_bytes() == current or not marker.read_bytes().startswith(_BORROWED) or _has_installs(target):
            return
        shutil.rmtree(target)
    link_node_modules(source, target, [main_top], top)
    marker.write_bytes(current)


def _has_installs(folder: Path) -> bool:
    """Say whether a package manager has put packages of its own among the links."""
    entries = [*folder.glob("[!.@]*"), *folder.glob("@*/*"), *folder.glob(".pnpm")]
    return any(entry.is_dir() and entry.resolve() == entry for entry in entries)
