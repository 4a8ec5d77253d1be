"""Git's record of a new worktree, as a pattern for more. `git worktree add` reads all the others, which is slow."""

import os
from pathlib import Path


class RecordPattern:
    def __init__(self, record: Path) -> None:
        """Read the record that `git worktree add --no-checkout` has just made."""
        paths = sorted(record.rglob("*"))
        self._folders = [path.relative_to(record) for path in paths if path.is_dir()]
        self._files = {path.relative_to(record): path.read_bytes() for path in paths if path.is_file()}

    def make(self, record: Path, top: Path) -> None:
        """Register an empty worktree at `top`. Neither folder may exist yet."""
        top.mkdir(parents=True)
        record.mkdir(parents=True)
        for name in self._folders:
            (record / name).mkdir()
        (top / ".git").write_bytes(os.fsencode(f"gitdir: {record.as_posix()}\n"))
        files = self._files | {Path("gitdir"): os.fsencode(f"{top.as_posix()}/.git\n")}
        for name, content in files.items():
            (record / name).write_bytes(content)
