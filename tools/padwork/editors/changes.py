"""From the files as they are to the files as they should be. All is worked out before anything is written."""

import os
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from padwork.editors.pieces import Piece, WholeFile, digest
from padwork.editors.record import RECORD_FILE, InstallRecord
from padwork.editors.render import NO_NEW_MODELS, Choices, Models, everything, render, text_at
from padwork.importer.places import find_unconverted
from padwork.scratchpad.outline import TEMPLATE
from padwork.scratchpad.store import is_converted
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.files import read_text, require_inside, write_text
from padwork.workspace.project import Project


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


class PieceChange(NamedTuple):
    action: Action
    piece: Piece


class FileChanges:
    def __init__(self, root: Path, record: InstallRecord) -> None:
        self.root = root
        self.steps: list[PieceChange] = []
        self._digests = dict(record.digests)
        self._empties = set(record.empties)
        self._texts: dict[Path, str | None] = {}
        """What each file is to hold, by its real path, since people link one editor's file to another's."""

    def _real(self, path: str) -> Path:
        real = Path(os.path.realpath(self.root / path))
        if any(place.is_symlink() for place in (real, *real.parents)):  # only a loop is left unresolved
            cause = f"{path} lies behind a link that leads to itself."
            raise PadError(cause, "remove that link.", ErrorKind.BAD_INPUT)
        return real

    def _text(self, path: str) -> str | None:
        return self._texts.get(self._real(path), text_at(self.root, path))

    def _obstacle(self, piece: Piece) -> Action | None:
        """Return why this piece is not init's to write or remove, if it is not."""
        try:
            require_inside(self.root, self.root / piece.path)
        except PadError:
            return Action.LINKED
        if piece.path.startswith("tools/") and (self.root / "tools").is_file():
            return Action.YOURS
        found = piece.find(self._text(piece.path))
        if found is None or digest(found) in (digest(piece.content), *self._digests.values()):
            return None
        return Action.EDITED if piece.name in self._digests else Action.YOURS

    def put(self, piece: Piece) -> None:
        obstacle = self._obstacle(piece)
        if obstacle:
            self.steps.append(PieceChange(obstacle, piece))
            return
        action = self._way_to_put(piece)
        if action is not Action.CURRENT:
            self._make_room(piece.path)
            self._texts[self._real(piece.path)] = piece.put(self._text(piece.path), self._empties)
        self._digests[piece.name] = digest(piece.content)
        self.steps.append(PieceChange(action, piece))

    def _way_to_put(self, piece: Piece) -> Action:
        found = piece.find(self._text(piece.path))
        if found is None:
            if (self.root / piece.path).exists():
                return Action.ADDED
            return Action.CREATED
        if digest(found) == digest(piece.content):
            return Action.CURRENT
        return Action.REFRESHED

    def take(self, piece: Piece) -> None:
        obstacle = self._obstacle(piece)
        self._digests.pop(piece.name, None)
        if obstacle is Action.EDITED:
            self.steps.append(PieceChange(obstacle, piece))
        if obstacle:
            return
        text = self._text(piece.path)
        if text is not None and piece.find(text) is not None:
            self._texts[self._real(piece.path)] = piece.take(text, self._empties)
            self.steps.append(PieceChange(Action.TAKEN, piece))

    def paths_by_action(self) -> dict[Action, list[str]]:
        """Return the paths under what happens to each."""
        paths: dict[Action, list[str]] = {action: [] for action in Action}
        for action, piece in self.steps:
            if action is Action.TAKEN and self._text(piece.path) is None:
                action = Action.REMOVED
            if piece.path not in paths[action]:
                paths[action].append(piece.path)
        return paths

    def _make_room(self, path: str) -> None:
        """Refuse a file where a folder must be, or the reverse, and note an empty folder that is about to be filled."""
        target = self.root / path
        nearest = next(place for place in (target, *target.parents) if place.exists())
        must_be_folder = nearest != target
        if nearest.is_dir() != must_be_folder:
            fix = "move or rename it, and run `pad init` again."
            raise PadError(f"{nearest} is in the way of {path}.", fix, ErrorKind.CONFLICT)
        if must_be_folder and not any(nearest.iterdir()):
            self._empties.add(f"{nearest.relative_to(self.root).as_posix()}/")

    def write(self, choices: Choices) -> None:
        """Make the changes. The record goes last, so after a kill a file matches it or what the next init renders."""
        require_inside(self.root, self.root / RECORD_FILE)
        record = InstallRecord(choices, self._digests, self._empties).text() if choices.editors else None
        if digest(record or "") != digest(self._text(RECORD_FILE) or ""):
            self._texts[self._real(RECORD_FILE)] = record
        for path, text in self._texts.items():
            if text is None:
                path.unlink()
                self.prune(path)
            else:
                _write(path, text)

    def prune(self, path: Path) -> None:
        """Remove the folders that `path` leaves empty."""
        for name in path.relative_to(self.root).parents[:-1]:
            folder = self.root / name
            if f"{name.as_posix()}/" in self._empties or any(folder.iterdir()):
                return
            folder.rmdir()


def _write(path: Path, text: str) -> None:
    try:
        write_text(path, text)
    except PadError as error:
        if error.kind is ErrorKind.READ_ONLY:
            fix = "run `pad init` in your own terminal; an editor's sandbox protects the editor's settings."
            raise PadError(error.cause, fix, error.kind) from None
        raise


def unconverted(project: Project) -> str:
    """Return the file that holds the project's scratchpad, if that is still kept by prompt alone."""
    if project.scratchpad.is_file():
        return "" if is_converted(read_text(project.scratchpad)) else project.scratchpad_name
    return next((path.relative_to(project.root).as_posix() for path in find_unconverted(project)), "")


def reconcile(project: Project, record: InstallRecord, choices: Choices, models: Models = NO_NEW_MODELS) -> FileChanges:
    """Return what it takes to have just these choices installed. Nothing is written."""
    changes = FileChanges(project.root, record)
    old_scratchpad = unconverted(project)
    wanted = {piece.name: piece for piece in render(project, choices, models)}
    installed = {piece.name for piece in render(project, record.choices)} | record.digests.keys()
    for piece in everything(project):
        if piece.name in installed and piece.name not in wanted:
            changes.take(piece)
    for piece in wanted.values():
        if piece.path != old_scratchpad:
            changes.put(piece)
    scratchpad = WholeFile(project.scratchpad_name, TEMPLATE)
    if not choices.editors:
        changes.take(scratchpad)
    elif not old_scratchpad and not project.scratchpad.is_file():
        changes.put(scratchpad)
    return changes
