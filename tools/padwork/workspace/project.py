"""The project that Padwork works in: where its files are, with its settings and journal."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.files import explain_os_error, project_root, read_only_error, require_inside
from padwork.workspace.journal import Journal
from padwork.workspace.secrets import watch_project
from padwork.workspace.settings import SETTINGS_FILE, Settings, load_settings

SCRATCHPADS = ("scratchpad.md", ".cursor/scratchpad.md")
_STATE_FOLDER = ".padwork/state"


class Project:
    """Every path that it gives out has been seen to stay inside the project."""

    def __init__(self, root: Path) -> None:
        self.root = root
        watch_project(self, root)

    @classmethod
    def find(cls, start: Path | None = None) -> "Project":
        """Return the project that holds `start`. In a monorepo, a package with its own settings is a project."""
        return cls(project_root((start or Path.cwd()).resolve()))

    def file(self, name: str) -> Path:
        """Return the path of a file in the project. A name or a link that leads outside, or into `.git`, is refused."""
        path = self.root / name
        require_inside(self.root, path)
        return path

    @cached_property
    def settings(self) -> Settings:
        self.file(SETTINGS_FILE)
        return load_settings(self.root)

    @property
    def scratchpad(self) -> Path:
        """Where the scratchpad is, or would be. It is checked each time, since a checkout can make a link of it."""
        return self.file(self._scratchpad_setting)

    @cached_property
    def _scratchpad_setting(self) -> str:
        present = (name for name in SCRATCHPADS if (self.root / name).is_file())
        return self.settings.file or next(present, SCRATCHPADS[0])

    @property
    def scratchpad_name(self) -> str:
        return Path(os.path.relpath(self.root / self._scratchpad_setting, self.root)).as_posix()

    @property
    def archive(self) -> Path:
        return self.file(".padwork/archive.md")

    @property
    def state(self) -> Path:
        """The folder of local history, made on first use where that is possible. It ignores itself in git."""
        folder = self._state_without_links
        if not (folder / ".gitignore").is_file():
            _try_writing(folder)
        return folder

    @cached_property
    def _state_without_links(self) -> Path:
        """Padwork makes no link here, and SQLite and git would write through one, so any link is refused."""
        folder = self.file(_STATE_FOLDER)
        for link in _links_in(folder, depth=2):
            cause = f"{os.path.relpath(link, self.root)} is a link, and Padwork keeps only its own files there."
            raise PadError(cause, "delete the link.", ErrorKind.OUTSIDE_PROJECT)
        return folder

    @cached_property
    def journal(self) -> Journal:
        """Where it cannot be written, a copy in memory stands in, so that reading still works."""
        return Journal(self.state / "journal.db", copy=self._write_error is not None)

    def require_writable(self) -> None:
        """Refuse, with the remedy, where nothing that a command changes could be kept."""
        if self._write_error:
            raise self._write_error

    @cached_property
    def _write_error(self) -> PadError | None:
        return _try_writing(self._state_without_links)


def _try_writing(state: Path) -> PadError | None:
    """Make the folder and its `.gitignore`, and return what prevents that. Only trying shows a sandbox."""
    try:
        state.mkdir(parents=True, exist_ok=True)
        with (state / ".gitignore").open("ab") as ignore:
            if not ignore.tell():
                ignore.write(b"*\n")
    except OSError as error:
        return explain_os_error(error)
    for path in (state, state / "journal.db"):
        if path.exists() and not os.access(path, os.W_OK):
            return read_only_error(path)
    return None


def _links_in(folder: Path, depth: int) -> Iterator[Path]:
    """Yield the folder if it is a link, or else the links down to `depth` levels below it."""
    if folder.is_symlink():
        yield folder
    elif folder.is_dir():
        for entry in list(os.scandir(folder)):
            if entry.is_symlink():
                yield Path(entry)
            elif depth > 1 and entry.is_dir():
                yield from _links_in(Path(entry), depth - 1)
