"""The versions of the scratchpad that the tool has seen, and which changes between them were git's."""

import hashlib
import os
import re
import time
import zlib
from pathlib import Path

from padwork.workspace.errors import PadError
from padwork.workspace.project import Project

KEPT = 100


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class Versions:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.journal = project.journal

    def is_latest(self, text: str) -> bool:
        return bool(self.journal.get("seen", {}).get("digest") == digest(text))

    def latest(self) -> int:
        """0 before the first."""
        return int(self.journal.get("seen", {}).get("version", 0))

    def keep(self, text: str) -> int:
        """Note `text` as the latest. Old versions go, except those that hold something lost."""
        body = zlib.compress(text.encode(), 1)
        self.journal.sql("INSERT INTO versions (at, body) VALUES (?, ?)", time.time(), body)
        [(version,)] = self.journal.sql("SELECT last_insert_rowid()")
        if str(version - KEPT) not in self.journal.get("lost", {}):
            self.journal.sql("DELETE FROM versions WHERE id = ?", version - KEPT)
        log = self._reflog()
        moves = log.stat().st_size if log.is_file() else 0
        self.journal.put("seen", {"version": version, "digest": digest(text), "reflog": moves})
        return int(version)

    def announce(self, text: str) -> None:
        """Say, outside the transaction, what is about to be written, in case a kill comes before the commit."""
        (self.project.state / "writing").write_text(f"{self.latest()} {digest(text)}")
        self.journal.put("stashed", None)

    def was_ours(self, text: str) -> bool:
        note = self.project.state / "writing"
        return note.is_file() and note.read_text() == f"{self.latest()} {digest(text)}"

    def is_unstashed(self, text: str) -> bool:
        """Whether `text` is what a stash took away. Ask at each outside change: git logs a stash, but not its pop."""
        if self.journal.get("stashed") == digest(text):
            self.journal.put("stashed", None)
            return True
        if any(why == "reset: moving to HEAD" for _, _, why in self._moves()):
            self.journal.put("stashed", self.journal.get("seen")["digest"])
        return False

    def text(self, version: int) -> str:
        for (body,) in self.journal.sql("SELECT body FROM versions WHERE id = ?", version):
            return zlib.decompress(body).decode()
        raise PadError(f"There is no version {version}.", "`pad restore --list` shows those that are kept.")

    def times(self) -> list[tuple[int, float]]:
        return self.journal.sql("SELECT id, at FROM versions ORDER BY id")

    def put_by_git(self, text: str) -> str | None:
        """What a checkout, pull or stash has made of the file since the latest version, if one has."""
        # A repository in the reftable format has no such file, and only its last move is asked for.
        committed = not self._reflog().is_file() and self._git("reflog", "-1", "--format=%gs").startswith("commit")
        for old, new, why in reversed(self._moves()):
            if why.startswith("commit"):
                committed = True  # committing an edit does not make it git's
            elif (after := self._at(new)) != self._at(old):
                return after
        return text if not committed and self._is_checked_out(text) else None

    def _moves(self) -> list[tuple[str, str, str]]:
        """Each move of HEAD since the latest version: from, to and why."""
        if not (log := self._reflog()).is_file():
            return []
        with log.open("rb") as file:
            file.seek(self.journal.get("seen")["reflog"])
            return re.findall(r"(?m)^(\w{40,}) (\w{40,}) [^\t\n]*\t(.*)", file.read().decode(errors="replace"))

    def _is_checked_out(self, text: str) -> bool:
        """Whether git itself wrote HEAD's version. Then, unlike after an edit, the index has the file's very time."""
        seconds, nanoseconds = divmod(self.project.scratchpad.stat().st_mtime_ns, 10**9)
        entry = self._git("ls-files", "--debug", "--", self.project.scratchpad_name)
        return f"mtime: {seconds}:{nanoseconds}\n" in entry and self._at("HEAD").split() == text.split()

    def _at(self, commit: str) -> str:
        return self._git("cat-file", "blob", f"{commit}:./{self.project.scratchpad_name}")

    def _git(self, *args: str) -> str:
        from padwork.workspace.git import git

        try:
            return git(self.project.root, *args)
        except PadError:
            return ""

    def _reflog(self) -> Path:
        """Found without starting git, which every write would otherwise pay for."""
        root = self.project.root
        dot_git = next((folder / ".git" for folder in (root, *root.parents) if (folder / ".git").exists()), root)
        if dot_git.is_file():
            dot_git = dot_git.parent / os.fsdecode(dot_git.read_bytes()).removeprefix("gitdir:").strip()
        return dot_git / "logs" / "HEAD"
