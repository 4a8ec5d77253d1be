"""The clone that a project is in: git's folders, the other worktrees, and a lock that they all share.

Nothing here starts git, which every command would otherwise pay for.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from padwork.workspace.files import repository_top

_MADE_BY_A_RUN = re.compile(r"padwork-.+-[0-9a-f]{10}-")
_MID_MERGE = ("MERGE_HEAD", "SQUASH_MSG", "MERGE_MSG", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply")


class Clone:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.top = repository_top(root) or root
        self.git_folder = _follow(self.top / ".git") or self.top / ".git"
        """Where git keeps what belongs to this worktree alone."""
        self.common_folder = _follow(self.git_folder / "commondir") or self.git_folder
        self.reflog = self.git_folder / "logs" / "HEAD"

    def is_mid_merge(self) -> bool:
        """Tell whether git has brought in another commit's changes that are not committed yet."""
        return any((self.git_folder / name).exists() for name in _MID_MERGE)

    def other_roots(self) -> list[Path]:
        """Return the project's folder in each other worktree, less those that a run made for its agents."""
        tops = []
        if self.common_folder != self.git_folder and self.common_folder.name == ".git":
            tops.append(self.common_folder.parent)
        records = self.common_folder / "worktrees"
        names = os.listdir(records) if records.is_dir() else []
        for name in sorted(names):
            if _MADE_BY_A_RUN.match(name) or records / name == self.git_folder:
                continue
            dot_git = _follow(records / name / "gitdir")
            if dot_git:
                tops.append(dot_git.parent)
        within = self._root.relative_to(self.top)
        return [top / within for top in tops]

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Shut out the other worktrees. It needs no right to write, and the system frees it if its holder dies."""
        if not (self.common_folder / "worktrees").is_dir():
            yield
            return
        with _locked(self.common_folder):
            yield


def _follow(pointer: Path) -> Path | None:
    """Return the path that one of git's small files names, or None if there is no such file."""
    try:
        named = os.fsdecode(pointer.read_bytes()).removeprefix("gitdir:").strip()
    except OSError:
        return None
    return Path(os.path.normpath(pointer.parent / named))


if sys.platform == "win32":
    import msvcrt

    @contextmanager
    def _locked(folder: Path) -> Iterator[None]:
        """Windows locks no folder, so this locks a byte far past the end of a file that git never replaces."""
        stable = next(path for path in (folder / "description", folder / "config") if path.is_file())
        with stable.open("rb", buffering=0) as file:
            file.seek(2**30)
            msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
            try:
                yield
            finally:
                msvcrt.locking(file.fileno(), msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    @contextmanager
    def _locked(folder: Path) -> Iterator[None]:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            with suppress(OSError):  # some network file systems lock only what is open for writing
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)
