"""Keeping the pictures that a check takes, as part of the evidence."""

import contextlib
import hashlib
from pathlib import Path

_MOST_KEPT = 200


def keep_pictures(taken: Path, kept: Path) -> tuple[str, ...]:
    """Copy the files in the folder `taken` into the folder `kept`, each named by its content, and return those names.

    Only the newest pictures stay. A picture that cannot be stored is left out, since it does not alter the verdict.
    """
    names: list[str] = []
    with contextlib.suppress(OSError):
        for picture in _oldest_first(taken):
            content = picture.read_bytes()
            name = hashlib.sha256(content).hexdigest()[:16] + picture.suffix
            kept.mkdir(parents=True, exist_ok=True)
            (kept / name).write_bytes(content)
            names.append(name)
        for picture in _oldest_first(kept)[:-_MOST_KEPT]:
            picture.unlink()
    return tuple(dict.fromkeys(names))


def _oldest_first(folder: Path) -> list[Path]:
    files = (path for path in folder.iterdir() if path.is_file() and not path.is_symlink())
    return sorted(files, key=lambda path: (path.stat().st_mtime_ns, path.name))
