"""Reading text that people saved, and replacing a file so that a kill leaves the old one or the new one.

A repository is not trusted to say where its files are: a link in it may lead neither out of it nor into `.git`.
"""

import errno
import os
from collections.abc import Callable
from pathlib import Path

from padwork.workspace.errors import ErrorKind, PadError

MAX_BYTES = 20_000_000
_TOO_LARGE_FIX = "move the older part of it to another file."
_READ_ONLY_FIX = "if the editor is in Plan or Ask mode, switch to Agent mode. Otherwise check the permissions."
_READ_ONLY_ERRORS = (errno.EROFS, errno.EACCES, errno.EPERM)


def project_root(start: Path) -> Path:
    """Return the nearest folder upwards that holds Padwork's settings or is a repository's top; else `start`."""
    for folder in (start, *start.parents):
        if os.path.isfile(folder / ".padwork" / "config.toml") or os.path.exists(folder / ".git"):
            return folder
    return start


def repository_top(start: Path) -> Path | None:
    return next((folder for folder in (start, *start.parents) if os.path.exists(folder / ".git")), None)


def require_inside(root: Path, path: Path) -> None:
    """Refuse a path that, by its name or through links, ends outside `root` or in a `.git` folder."""
    name = path.relative_to(root) if path.is_relative_to(root) else path
    fix = "replace the link with a copy, or correct the setting that names it."
    if "\0" in str(path):
        raise PadError(f"{str(name)!r} is not a file's name.", fix, ErrorKind.BAD_SETTING)
    real_root = Path(os.path.realpath(root))
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(real_root):
        raise PadError(f"{name} leads outside the project.", fix, ErrorKind.OUTSIDE_PROJECT)
    if any(part.lower() == ".git" for part in real.relative_to(real_root).parts):
        raise PadError(f"{name} leads into git's own files.", fix, ErrorKind.OUTSIDE_PROJECT)


def _refuse_stray_links(path: Path) -> None:
    """Refuse the path if it passes through a link that stands in a project and leads out of it."""
    for link in filter(os.path.islink, (path, *path.parents)):
        folder = Path(os.path.realpath(link.parent))
        holders = (place for place in (folder, *folder.parents) if os.path.lexists(place / ".padwork"))
        root = repository_top(folder) or next(holders, None)
        if root:
            require_inside(root, folder / link.name)


def read_text(path: Path) -> str:
    """Return the file exactly as saved, line endings and any BOM included.

    A file under `.padwork/` must really be in its project. For another file of the project, ask `Project.file`.
    """
    if ".padwork" in path.parts:
        _refuse_stray_links(path)
    if path.stat().st_size > MAX_BYTES:
        raise PadError(f"{path} is over the limit of 20 MB.", _TOO_LARGE_FIX, ErrorKind.TOO_LARGE)
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = f"{path} is not UTF-8 (line {line})."
        raise PadError(cause, "save it as UTF-8 in your editor.", ErrorKind.BAD_INPUT) from None


def read_if_there(path: Path) -> str:
    return read_text(path) if path.is_file() else ""


def newline_of(text: str) -> str:
    """Return what to end a line with, when adding one to a file of the user's."""
    return "\r\n" if "\r\n" in text else "\n"


def write_text(
    path: Path, text: str, *, only_if: Callable[[], bool] = lambda: True, limit: int | None = MAX_BYTES
) -> bool:
    """Replace the file in one step, keeping its mode. A link is followed only if it stays in its project.

    `only_if` is asked just before the rename; when it says no, nothing changes and the result is False.
    A text that `read_text` would refuse for its size is not written. A file that is never read back needs no `limit`.
    """
    _refuse_stray_links(path)
    data = text.encode()
    if limit and len(data) > limit:
        cause = f"That would take {path} over the limit of 20 MB, so it was not written."
        raise PadError(cause, _TOO_LARGE_FIX, ErrorKind.TOO_LARGE)
    try:
        return _replace(Path(os.path.realpath(path)), data, only_if)
    except OSError as error:
        if error.errno in _READ_ONLY_ERRORS:
            raise read_only_error(path) from None
        raise


def _replace(path: Path, data: bytes, only_if: Callable[[], bool]) -> bool:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.padwork-tmp")
    draft.unlink(missing_ok=True)  # what a kill left, or a link that came with the repository
    try:
        with draft.open("xb") as out:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            out.write(data)
            out.flush()
            os.fsync(out.fileno())
        if not only_if():
            return False
        draft.replace(path)
        return True
    finally:
        draft.unlink(missing_ok=True)


def read_only_error(path: Path) -> PadError:
    """Say that `path` cannot be written, and what to do about it."""
    fix = _READ_ONLY_FIX
    if path.parent.name == ".cursor" and path.name == "scratchpad.md":
        fix = (
            "Cursor's sandbox protects .cursor/. In your own terminal, move the file to the project's root"
            " (`mv .cursor/scratchpad.md scratchpad.md`), and remove any `file` setting that names it."
        )
    return PadError(f"{path} cannot be written: it is read-only here.", fix, ErrorKind.READ_ONLY)


def explain_os_error(error: OSError) -> PadError:
    """Turn a refusal or a failure of the system into an error for the user."""
    has_no_temporary_folder = error.errno == errno.ENOENT and error.filename is None  # as `tempfile` raises it
    if error.errno in _READ_ONLY_ERRORS or has_no_temporary_folder:
        return PadError(f"{error}.", _READ_ONLY_FIX, ErrorKind.READ_ONLY)
    return PadError(f"{error}.", "check the path and the free disk space.", ErrorKind.STORAGE)
