"""From the files as they are to the files as they should be. All is worked out before anything is written."""

import os
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from padwork.editors.pieces import Piece, digest
from padwork.editors.record import RECORD_FILE, Record
from padwork.editors.render import Choices, text_at
from padwork.workspace.errors import PadError
from padwork.workspace.files import write_text


class Action(StrEnum):
    CREATED = "created"
    ADDED = "added to"
    REFRESHED = "refreshed"
    CURRENT = "up to date"
    REMOVED = "removed"
    TAKEN = "taken out of"
    YOURS = "yours"
    EDITED = "edited"
    LINKED = "linked"


class Step(NamedTuple):
    action: Action
    piece: Piece


class Changes:
    def __init__(self, root: Path, record: Record) -> None:
        self.root = root
        self.steps: list[Step] = []
        self._digests, self._empties = dict(record.digests), set(record.empties)
        self._texts: dict[Path, str | None] = {}
        """By real path, since people link one editor's file to another's."""

    def _real(self, path: str) -> Path:
        real = Path(os.path.realpath(self.root / path))
        if any(place.is_symlink() for place in (real, *real.parents)):  # only a loop is left unresolved
            raise PadError(f"{path} lies behind a link that leads to itself.", "remove that link.")
        return real

    def _text(self, path: str) -> str | None:
        return self._texts.get(self._real(path), text_at(self.root, path))

    def _obstacle(self, piece: Piece) -> Action | None:
        """Why this piece is not init's to write or remove."""
        if not self._real(piece.path).is_relative_to(self.root):
            return Action.LINKED
        if piece.path.startswith("tools/") and (self.root / "tools").is_file():
            return Action.YOURS
        found = piece.find(self._text(piece.path))
        if found is None or digest(found) in (digest(piece.content), *self._digests.values()):
            return None
        return Action.EDITED if piece.name in self._digests else Action.YOURS

    def put(self, piece: Piece) -> None:
        if not (action := self._obstacle(piece)):
            text = self._text(piece.path)
            if (found := piece.find(text)) is None:
                action = Action.ADDED if (self.root / piece.path).exists() else Action.CREATED
            else:
                action = Action.CURRENT if digest(found) == digest(piece.content) else Action.REFRESHED
            if action is not Action.CURRENT:
                self._make_room(piece.path)
                self._texts[self._real(piece.path)] = piece.put(text, self._empties)
            self._digests[piece.name] = digest(piece.content)
        self.steps.append(Step(action, piece))

    def take(self, piece: Piece) -> None:
        obstacle, text = self._obstacle(piece), self._text(piece.path)
        if obstacle is Action.EDITED:
            self.steps.append(Step(obstacle, piece))
        elif not obstacle and text is not None and piece.find(text) is not None:
            self._texts[self._real(piece.path)] = piece.take(text, self._empties)
            self.steps.append(Step(Action.TAKEN, piece))
        self._digests.pop(piece.name, None)

    def done(self) -> dict[Action, list[str]]:
        """The paths, under what happens to each."""
        paths: dict[Action, dict[str, None]] = {action: {} for action in Action}
        for action, piece in self.steps:
            is_gone = action is Action.TAKEN and self._text(piece.path) is None
            paths[Action.REMOVED if is_gone else action][piece.path] = None
        return {action: list(found) for action, found in paths.items() if found}

    def _make_room(self, path: str) -> None:
        target = self.root / path
        nearest = next(place for place in (target, *target.parents) if place.exists())
        if nearest.is_dir() == (nearest == target):
            raise PadError(f"{nearest} is in the way of {path}.", "move or rename it, and run `pad init` again.")
        if nearest != target and not any(nearest.iterdir()):
            self._empties.add(f"{nearest.relative_to(self.root).as_posix()}/")

    def write(self, choices: Choices) -> None:
        """The record goes last: after a kill, a file matches either it or what the next init renders."""
        if not self._real(RECORD_FILE).is_relative_to(self.root):
            raise PadError(f"{RECORD_FILE} links outside the project.", "replace the link with a copy.")
        record = Record(choices, self._digests, self._empties).text() if choices.editors else None
        if digest(record or "") != digest(self._text(RECORD_FILE) or ""):
            self._texts[self._real(RECORD_FILE)] = record
        for path, text in self._texts.items():
            if text is None:
                path.unlink()
                self.prune(path)
            else:
                write_text(path, text)

    def prune(self, path: Path) -> None:
        """Remove the folders that `path` leaves empty."""
        for name in path.relative_to(self.root).parents[:-1]:
            folder = self.root / name
            if f"{name.as_posix()}/" in self._empties or any(folder.iterdir()):
                return
            folder.rmdir()
