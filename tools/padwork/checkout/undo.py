"""Taking a piece of work out of the working files, exactly or not at all."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from padwork.checkout.trees import NO_FILE, STAND_IN_MODE, Trees, Work
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.text import join_some


def tree_without(trees: Trees, work: Work, now: str) -> str:
    """Return the tree `now` with the work taken out. Refuse on a conflict."""
    merged = trees.apply(Work(work.after, work.before), onto=now)
    if merged.conflicts:
        raise cannot(trees, merged.conflicts, "they have been changed since, in the same places")
    return merged.tree


def require_room(trees: Trees, work: Work) -> None:
    """Refuse unless the working files can go from the tree before to the tree after without losing anything."""
    require_no_stand_in(trees, work)
    differences = trees.differences(work)
    removed = {path for path, (_, new) in differences.items() if new.mode == NO_FILE}
    created = [path for path, (old, _) in differences.items() if old.mode == NO_FILE]
    if occupied := [path for path in created if _is_occupied(trees.layout.top, path, removed)]:
        raise cannot(trees, occupied, "files that git ignores are in the way")


def require_no_stand_in(trees: Trees, work: Work) -> None:
    entries = trees.differences(work).items()
    if unkept := [path for path, (old, new) in entries if STAND_IN_MODE in (old.mode, new.mode)]:
        raise cannot(trees, unkept, "Padwork keeps no copy of a file over 5 MB or of a nested repository")


def cannot(trees: Trees, paths: list[str], why: str) -> PadError:
    names = join_some(map(trees.in_project, paths), 30)
    fix = "deal with those files by hand. Nothing was changed."
    return PadError(f"That cannot be done exactly in {names}: {why}.", fix, ErrorKind.CONFLICT)


def _is_occupied(top: Path, path: str, removed: set[str]) -> bool:
    """Tell whether writing the path would destroy, or pass through, something that is not about to be removed."""
    target = top / path
    in_the_way = [parent for parent in target.parents if parent.is_relative_to(top) and parent != top]
    in_the_way = [parent for parent in in_the_way if parent.is_symlink() or parent.is_file()]
    if target.is_dir() and not target.is_symlink():
        in_the_way += [inner for inner in target.rglob("*") if inner.is_symlink() or not inner.is_dir()]
    elif os.path.lexists(target):
        in_the_way.append(target)
    return any(found.relative_to(top).as_posix() not in removed for found in in_the_way)


def save_patch(trees: Trees, work: Work, path: Path) -> None:
    """Write the work as a patch that `git apply` takes, binary files included."""
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    trees.git("diff-tree", "-r", "--binary", f"--output={path}", work.before, work.after)


def rewrite_working_files(trees: Trees, work: Work, drafts: Path) -> None:
    """Turn the working files from the tree before into the tree after. A kill leaves each file old or new."""
    top = trees.layout.top
    differences = trees.differences(work)
    written = [path for path, (_, new) in differences.items() if new.mode != NO_FILE]
    shutil.rmtree(drafts, ignore_errors=True)
    with trees.scratch_index() as env:
        trees.git("read-tree", work.after, env=env)
        names = "".join(f"{path}\0" for path in written)
        trees.git("checkout-index", f"--prefix={drafts.as_posix()}/", "-z", "--stdin", stdin=names, env=env)
    for path in differences.keys() - written:
        (top / path).unlink(missing_ok=True)
        with suppress(OSError):
            os.removedirs((top / path).parent)  # only folders that are now empty
    for path in written:
        old, new = differences[path]
        target = top / path
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.is_dir() and not target.is_symlink():
            shutil.rmtree(target)  # `require_room` has seen that only empty folders are left in it
        if old.mode == new.mode and not target.is_symlink():
            shutil.copymode(target, drafts / path)  # git knows only whether a file is executable
        os.replace(drafts / path, target)
    shutil.rmtree(drafts, ignore_errors=True)
