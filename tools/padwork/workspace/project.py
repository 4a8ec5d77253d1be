"""The project that Padwork works in: where its files are, with its settings and journal."""

import os
from functools import cached_property
from pathlib import Path

from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.journal import Journal
from padwork.workspace.settings import Settings, load_settings

SCRATCHPADS = ("scratchpad.md", ".cursor/scratchpad.md")


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.archive = root / ".padwork" / "archive.md"

    @classmethod
    def find(cls, start: Path | None = None) -> "Project":
        """The nearest folder upwards that holds Padwork's settings or is a repository's top; else `start` itself."""
        start = (start or Path.cwd()).resolve()
        for folder in (start, *start.parents):
            if (folder / ".padwork" / "config.toml").is_file() or (folder / ".git").exists():
                return cls(folder)
        return cls(start)

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.root)

    @cached_property
    def scratchpad(self) -> Path:
        """Where the scratchpad is, or would be."""
        if self.settings.file:
            return self.root / self.settings.file
        places = [self.root / name for name in SCRATCHPADS]
        return next((place for place in places if place.is_file()), places[0])

    def file(self, name: str) -> Path:
        """Return the path of a file in the project. A name or a link that leads outside it is refused."""
        path = self.root / name
        if not path.resolve().is_relative_to(self.root.resolve()):
            fix = "remove the link, or correct the setting that names it."
            raise PadError(f"{name} leads outside the project.", fix, ErrorKind.OUTSIDE_PROJECT)
        return path

    @property
    def scratchpad_name(self) -> str:
        return Path(os.path.relpath(self.scratchpad, self.root)).as_posix()

    @property
    def state(self) -> Path:
        """The folder of local history, made on first use. It ignores itself in git."""
        folder = self.root / ".padwork" / "state"
        if not (folder / ".gitignore").is_file() and _can_write(folder):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / ".gitignore").write_bytes(b"*\n")
        return folder

    @cached_property
    def journal(self) -> Journal:
        """Where it cannot be written, a copy in memory stands in, so that reading still works."""
        return Journal(self.state / "journal.db", copy=not _can_write(self.state))


def _can_write(folder: Path) -> bool:
    return os.access(next(place for place in (folder, *folder.parents) if place.exists()), os.W_OK)
