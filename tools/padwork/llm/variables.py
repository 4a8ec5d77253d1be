"""Keys and addresses from the environment, `.env.local` and `.env`, and who may choose where a key goes."""

import io
import os
import re
from pathlib import Path
from typing import NamedTuple

from padwork.workspace.env_files import ENV_FILES
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.files import read_text, repository_top
from padwork.workspace.git import git_paths
from padwork.workspace.secrets import watch_project
from padwork.workspace.settings import SETTINGS_FILE

_PLACEHOLDER = re.compile(r"your[_-].*[_-]here", re.IGNORECASE)  # left over from a copied .env.example
# The SDKs send these unasked, and they often hold keys.
_SDK_HEADERS = ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS")


class _Value(NamedTuple):
    text: str = ""
    file: Path | None = None
    """The file that set it, or None for the environment."""


class Variables:
    """The first value that is not blank wins. Nothing is put into `os.environ`, so no child inherits a file's keys."""

    def __init__(self, root: Path, from_settings: dict[str, str] | None = None) -> None:
        watch_project(self, root)
        self._found: dict[str, _Value] = {}
        self._add(dict(os.environ), None)
        for path in (root / name for name in ENV_FILES):
            if path.is_file():
                self._add(_read(path), path)
        self._add(from_settings or {}, root / SETTINGS_FILE)

    def _add(self, values: dict[str, str], file: Path | None) -> None:
        for name, value in values.items():
            text = value.strip()
            if text and not _PLACEHOLDER.fullmatch(text):
                self._found.setdefault(name, _Value(text, file))

    def get(self, name: str) -> str:
        return self._found.get(name, _Value()).text

    def guard_address(self, address: str, host: str, key: str) -> None:
        """Refuse to send a key of the user's to a host that came with the repository."""
        file = self._found.get(address, _Value()).file
        if not file or _is_loopback(host):
            return
        secrets = [name for name in (key, *_SDK_HEADERS) if name in self._found and self._found[name].file != file]
        if secrets and _is_tracked(file):
            raise PadError(
                f"{file.name} is tracked by git and sets {address} to {host}, so your {secrets[0]} was not sent.",
                f"if you trust that host, set {address} yourself, in the environment or an untracked .env.local.",
                ErrorKind.SECRET,
            )


def _read(path: Path) -> dict[str, str]:
    from dotenv import dotenv_values

    text = read_text(path)
    # In a tracked file, `${NAME}` could copy any secret of the user's into a key or an address.
    expand = "${" in text and not _is_tracked(path)
    values = dotenv_values(stream=io.StringIO(text, newline=None), interpolate=expand)
    return {name: value or "" for name, value in values.items()}


def _is_tracked(path: Path) -> bool:
    """Whether git tracks the file, or the one that it links to."""
    return any(
        git_paths(place.parent, "ls-files", "--", f":(icase,literal){place.name}")
        for place in {path, path.resolve()}
        if in_repository(place)
    )


def in_repository(path: Path) -> bool:
    return repository_top(path.parent) is not None


def _is_loopback(host: str) -> bool:
    import ipaddress

    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
