"""The files and images that a model may be shown."""

import base64
import os
import re
from pathlib import Path

from padwork.llm.variables import Variables, in_repository
from padwork.workspace.errors import PadError
from padwork.workspace.files import MAX_BYTES, read_text
from padwork.workspace.git import git
from padwork.workspace.secrets import redact

_IMAGES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8",
    "image/webp": rb"RIFF.{4}WEBP",
}


def read_for_model(root: Path, name: str | Path, limit: int = 50_000) -> str:
    """The text of a file, named from `root`, with keys hidden. Past `limit` characters it is cut, and says so.

    Refuses a file outside `root`, ignored by git, under `.git` or called `.env*`, by its name or through a link.
    """
    root = root.resolve()
    if not str(name).isprintable():
        raise PadError(f"{name!r} is not a file's name.", "name a file from the project's root.")
    asked, path = root / name, Path(os.path.realpath(root / name))
    if reason := _why_withheld(root, asked, path):
        raise PadError(f"{name} is not shown to models: {reason}.", "use another file, or quote the part that matters.")
    Variables(root)  # learns the keys in the .env files, for `redact`
    text = redact(read_text(path)).removeprefix("\ufeff")
    if len(text) > limit:
        return f"{text[:limit]}\n[cut: these are the first {limit:,} of {len(text):,} characters]"
    return text


def _why_withheld(root: Path, asked: Path, path: Path) -> str:
    if not path.is_relative_to(root):
        return "it is outside the project"
    parts = [part.lower() for part in (asked.name, *path.relative_to(root).parts)]
    if any(part.startswith(".env") for part in parts):
        return ".env files hold keys"
    if ".git" in parts:
        return "it belongs to git"
    if not os.path.isfile(path):
        return "there is no such file"
    if in_repository(path):
        # From the top, git cannot see a submodule's rules; from inside a nested repository, not the project's.
        folders = [folder for folder in path.parents if folder.is_relative_to(root) and (folder / ".git").exists()]
        inner = path
        for folder in dict.fromkeys([*folders, root]):
            if git(folder, "check-ignore", "--", f"./{inner.relative_to(folder).as_posix()}", ok=(0, 1)):
                return "git ignores it"
            inner = folder
    return ""


def encode_image(path: Path) -> tuple[str, str]:
    """An image's media type, and its bytes in base64."""
    if not path.is_file():
        raise PadError(f"There is no image at {path}.", "check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise PadError(f"{path} is over the limit of 20 MB.", "send a smaller picture.")
    data = path.read_bytes()
    for kind, signature in _IMAGES.items():
        if re.match(signature, data, re.DOTALL):
            return kind, base64.b64encode(data).decode()
    raise PadError(f"{path} is not a PNG, JPEG, GIF or WebP image.", "convert it, or pass text with --file.")
