"""Finding and reading a project's `.env*` files, to learn what must be hidden."""

import io
import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from padwork.workspace.files import repository_top

ENV_FILES = (".env.local", ".env")
_TEMPLATES = {"example", "sample", "template", "dist"}
_PACKAGE_FOLDERS = ("apps", "packages", "services")
_MOST_BYTES = 1_000_000


def find_env_files(root: Path) -> Iterator[Path]:
    """Yield every `.env*` from `root` up to its repository's top, and the `.env` and `.env.local` of its packages."""
    top = repository_top(root) or root
    for folder in (root, *root.parents):
        if folder.is_relative_to(top):
            yield from (Path(entry) for entry in _entries(folder) if _is_env_file(entry))
    for parent in (root, *(root / name for name in _PACKAGE_FOLDERS)):
        packages = (entry.path for entry in _entries(parent) if entry.is_dir(follow_symlinks=False))
        candidates = (os.path.join(package, name) for package in packages for name in ENV_FILES)
        yield from map(Path, filter(os.path.isfile, candidates))


def is_template(path: Path) -> bool:
    """Whether the file holds examples, as `.env.example` does."""
    return not _TEMPLATES.isdisjoint(path.name.lower().replace("-", ".").replace("_", ".").split("."))


def read_env_file(path: Path) -> tuple[tuple[str, str], ...]:
    """Return each name with its value. What cannot be read or parsed is passed over, since it must stop no command."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return _parse(file.read(_MOST_BYTES))
    except OSError:
        return ()


@lru_cache(maxsize=64)
def _parse(text: str) -> tuple[tuple[str, str], ...]:
    from dotenv.main import resolve_variables
    from dotenv.parser import parse_stream

    written = [(line.key, line.value) for line in parse_stream(io.StringIO(text)) if line.key and line.value]
    if "${" not in text:
        return tuple(written)
    expanded = resolve_variables(written, override=True)
    return (*written, *((name, value) for name, value in expanded.items() if value))


def _is_env_file(entry: os.DirEntry[str]) -> bool:
    return entry.name.startswith(".env") and os.path.isfile(entry)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []
