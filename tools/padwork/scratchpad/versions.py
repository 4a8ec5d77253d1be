"""The versions of the scratchpad that the tool has seen, and the format that a text is in."""

import hashlib
import re
import time
import zlib
from typing import Any, NamedTuple

from padwork.scratchpad.clone import Clone
from padwork.scratchpad.reading import Guard
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.journal import Fact
from padwork.workspace.project import Project

KEPT = 100

# It must end its line, so one quoted in a code span is only text.
_MARKER = re.compile(r"<!--\s*padwork\s+format\s+(\d{1,9})\s*-->(?=[^\S\r\n]*+(?:[\r\n]|$))", re.IGNORECASE)
_OUR_BOARD_LINE = r"\] T\d[^\n·]* · (?:todo|doing|review|done|blocked|dropped)\b"


class Seen(NamedTuple):
    """The latest version, and where git stood when it was seen."""

    version: int = 0
    digest: str = ""
    reflog: int = 0
    """The size of HEAD's reflog."""
    at: float = 0
    mid_merge: bool = False


def _seen_from_json(value: Any) -> Seen:
    return Seen(**value) if isinstance(value, dict) else Seen(*value)  # release 0.1 wrote an object


_SEEN = Fact("seen", Seen(), _seen_from_json)
LOST: Fact[dict[str, int]] = Fact("lost", {})
"""Each version that holds something lost, with a version that lacks it."""
REMOVED_GUARDS: Fact[list[Guard]] = Fact("held", [], lambda rows: [Guard(*row) for row in rows])
"""Guards that were removed or changed outside `pad`, and stay in force."""
HIGHEST_IDS: Fact[dict[str, int]] = Fact("highest", {})
"""`Plan.highest` over every version, so that the id of a deleted task is not given out again."""
STASHED = Fact("stashed", "")
"""The digest of the version that a stash may have taken away. Git logs a stash, but not its pop."""


class NeedsHistory(Exception):
    """Something is missing, and only git can say why. Ask it without the lock, and try again."""

    def __init__(self, since: Seen) -> None:
        self.since = since


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def format_of(text: str) -> int:
    """Return the number in the text's marker, or 0 if it has none."""
    marker = _MARKER.search(text)
    return int(marker[1]) if marker else 0


def is_converted(text: str) -> bool:
    """False for a scratchpad kept by prompt alone. One of ours that lost its marker is known by its board."""
    return bool(_MARKER.search(text) or re.search(_OUR_BOARD_LINE, text)) or not text.lstrip("\ufeff").strip()


class Versions:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._journal = project.journal

    def seen(self) -> Seen:
        return self._journal.read(_SEEN)

    def is_latest(self, text: str) -> bool:
        return self.seen().digest == digest(text)

    def latest(self) -> int:
        """Return the latest version's number, or 0 before the first."""
        return self.seen().version

    def keep(self, text: str) -> int:
        """Note `text` as the latest. Old versions go, except those that a loss needs."""
        now = time.time()
        self._journal.sql("INSERT INTO versions (at, body) VALUES (?, ?)", now, zlib.compress(text.encode(), 1))
        [(version,)] = self._journal.sql("SELECT last_insert_rowid()")
        lost = self._journal.read(LOST)
        oldest = version - KEPT
        if str(oldest) not in lost and oldest not in lost.values():
            self._journal.sql("DELETE FROM versions WHERE id = ?", oldest)
        clone = Clone(self._project.root)
        reflog_size = clone.reflog.stat().st_size if clone.reflog.is_file() else 0
        self._journal.write(_SEEN, Seen(version, digest(text), reflog_size, now, clone.is_mid_merge()))
        return int(version)

    def announce(self, text: str) -> None:
        """Say, outside the transaction, what is about to be written, in case a kill comes before the commit."""
        (self._project.state / "writing").write_text(f"{self.latest()} {digest(text)}")

    def was_announced(self, text: str) -> bool:
        note = self._project.state / "writing"
        return note.is_file() and note.read_text() == f"{self.latest()} {digest(text)}"

    def text(self, version: int) -> str:
        for (body,) in self._journal.sql("SELECT body FROM versions WHERE id = ?", version):
            return zlib.decompress(body).decode()
        fix = "`pad restore --list` shows those that are kept."
        raise PadError(f"There is no version {version}.", fix, ErrorKind.NOT_FOUND)

    def times(self) -> list[tuple[int, float]]:
        """Return each kept version's number, and when it was seen."""
        return self._journal.sql("SELECT id, at FROM versions ORDER BY id")
