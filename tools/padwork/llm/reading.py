"""The files and images that a model may be shown."""

import base64
import bisect
import io
import itertools
import os
import re
from pathlib import Path

from padwork.llm.variables import in_repository
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.files import MAX_BYTES, read_text
from padwork.workspace.git import git
from padwork.workspace.secrets import redact
from padwork.workspace.text import counted

_IMAGES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8",
    "image/webp": rb"RIFF.{4}WEBP",
}


def read_for_model(
    root: Path,
    name: str | Path,
    limit: int = 50_000,
    lines: tuple[int, int] | None = None,
    *,
    can_ask: bool = False,
) -> str:
    """Return the text of a file, named from `root`, with secrets hidden.

    `lines` is the first and the last line wanted, counted from 1. Text past `limit` characters is cut at the end of
    a line. Whenever less than the whole file is returned, a last line says which lines these are. With `can_ask`, it
    also says how to ask for the next ones.

    Refuses a file outside `root`, ignored by git, under `.git` or called `.env*`, by its name or through a link.
    """
    path = _allowed_path(root.resolve(), name)
    text = redact(read_text(path)).removeprefix("\ufeff")
    if lines is None and len(text) <= limit:
        return text
    all_lines = io.StringIO(text).readlines()
    first, last = lines or (1, len(all_lines))
    if not 1 <= first <= min(last, len(all_lines)):
        raise PadError(
            f"{name} has no lines {first}-{last}: it has {counted(len(all_lines), 'line')}.",
            "ask for lines that it has, counting from 1.",
            ErrorKind.BAD_INPUT,
        )
    shown = _lines_that_fit(all_lines[first - 1 : last], limit)
    last_shown = first + len(shown) - 1
    excerpt = "".join(shown).removesuffix("\n")
    notice = f"These are lines {first}-{last_shown} of {len(all_lines)}."
    if len(excerpt) > limit:
        notice += f" The line is cut after {limit:,} of its {len(excerpt):,} characters."
    if can_ask and last_shown < len(all_lines):
        notice += f" For more, ask for `{name}:{last_shown + 1}-{len(all_lines)}`, or any other `NAME:FROM-TO`."
    return f"{excerpt[:limit]}\n[{notice}]"


def _lines_that_fit(lines: list[str], limit: int) -> list[str]:
    """Return as many lines as fit in `limit` characters, and the first one in any case."""
    ends = list(itertools.accumulate(map(len, lines)))
    return lines[: max(bisect.bisect_right(ends, limit), 1)]


def _allowed_path(root: Path, name: str | Path) -> Path:
    """Return the real path of a file that a model may read, or raise the reason why it may not."""
    if not str(name).isprintable():
        raise PadError(f"{name!r} is not a file's name.", "name a file from the project's root.", ErrorKind.BAD_INPUT)

    def withheld(reason: str, kind: ErrorKind) -> PadError:
        fix = "use another file, or quote the part that matters."
        return PadError(f"{name} is not shown to models: {reason}.", fix, kind)

    asked = root / name
    path = Path(os.path.realpath(asked))
    if not path.is_relative_to(root):
        raise withheld("it is outside the project", ErrorKind.OUTSIDE_PROJECT)
    parts = [part.lower() for part in (asked.name, *path.relative_to(root).parts)]
    if any(part.startswith(".env") for part in parts):
        raise withheld(".env files hold keys", ErrorKind.SECRET)
    if ".git" in parts:
        raise withheld("it belongs to git", ErrorKind.REFUSED)
    if not os.path.isfile(path):
        raise withheld("there is no such file", ErrorKind.NOT_FOUND)
    if in_repository(path) and _is_ignored(root, path):
        raise withheld("git ignores it", ErrorKind.REFUSED)
    return path


def _is_ignored(root: Path, path: Path) -> bool:
    """Ask each repository from the file up to `root`, since git sees only the rules of the one that it runs in."""
    repositories = [folder for folder in path.parents if folder.is_relative_to(root) and (folder / ".git").exists()]
    inner = path
    for folder in dict.fromkeys([*repositories, root]):
        if git(folder, "check-ignore", "--", f"./{inner.relative_to(folder).as_posix()}", ok=(0, 1)):
            return True
        inner = folder
    return False


def encode_image(path: Path) -> tuple[str, str]:
    """Return an image's media type, and its bytes in base64."""
    if not path.is_file():
        raise PadError(f"There is no image at {path}.", "check the path.", ErrorKind.NOT_FOUND)
    if path.stat().st_size > MAX_BYTES:
        raise PadError(f"{path} is over the limit of 20 MB.", "send a smaller picture.", ErrorKind.TOO_LARGE)
    data = path.read_bytes()
    for kind, signature in _IMAGES.items():
        if re.match(signature, data, re.DOTALL):
            return kind, base64.b64encode(data).decode()
    raise PadError(
        f"{path} is not a PNG, JPEG, GIF or WebP image.", "convert it, or pass text with --file.", ErrorKind.BAD_INPUT
    )
