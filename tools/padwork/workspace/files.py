"""Reading text that people saved, and replacing a file so that a kill leaves the old one or the new one."""

import os
from collections.abc import Callable
from pathlib import Path

from padwork.workspace.errors import PadError

MAX_BYTES = 20_000_000


def read_text(path: Path) -> str:
    """The file exactly as saved, line endings and any BOM included."""
    if path.stat().st_size > MAX_BYTES:
        raise PadError(f"{path} is over the limit of 20 MB.", "move the older part of it to another file.")
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise PadError(f"{path} is not UTF-8 (line {line}).", "save it as UTF-8 in your editor.") from None


def read_if_there(path: Path) -> str:
    return read_text(path) if path.is_file() else ""


def newline_of(text: str) -> str:
    """What to end a line with, when adding one to a file of the user's."""
    return "\r\n" if "\r\n" in text else "\n"


def write_text(path: Path, text: str, *, only_if: Callable[[], bool] = lambda: True) -> bool:
    """Replace the file in one step, through any symlink and keeping its mode.

    `only_if` is asked just before the rename; when it says no, nothing changes and the result is False.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.padwork-tmp")
    try:
        with draft.open("wb") as out:
            out.write(text.encode())
            out.flush()
            os.fsync(out.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        if not only_if():
            return False
        draft.replace(path)
        return True
    finally:
        draft.unlink(missing_ok=True)
