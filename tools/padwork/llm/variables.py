"""Keys and addresses from the environment, `.env.local` and `.env`, and who may choose where a key goes."""

import io
import os
import re
from pathlib import Path

from padwork.workspace.errors import PadError
from padwork.workspace.files import read_text
from padwork.workspace.git import git_paths
from padwork.workspace.secrets import conceal, without_keys
from padwork.workspace.settings import SETTINGS_FILE

ENV_FILES = (".env.local", ".env")
_PLACEHOLDER = re.compile(r"your[_-].*[_-]here", re.IGNORECASE)  # left over from a copied .env.example
# The SDKs send these unasked, and they often hold keys.
_SDK_HEADERS = ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS")


class Variables:
    """The first value that is not blank wins. Nothing is put into `os.environ`, so no child inherits a file's keys."""

    def __init__(self, root: Path, from_settings: dict[str, str] | None = None) -> None:
        self._found: dict[str, tuple[str, Path | None]] = {}
        self._add(dict(os.environ), None)
        for path in (root / name for name in ENV_FILES):
            if path.is_file():
                self._add(_read(path), path)
        self._add(from_settings or {}, root / SETTINGS_FILE)

    def _add(self, values: dict[str, str], source: Path | None) -> None:
        harmless = without_keys(values)
        for name, value in values.items():
            if value.strip() and not _PLACEHOLDER.fullmatch(value.strip()):
                self._found.setdefault(name, (value.strip(), source))
                if source and name not in harmless:
                    conceal(value)

    def get(self, name: str) -> str:
        return self._found.get(name, ("", None))[0]

    def guard_address(self, address: str, host: str, key: str) -> None:
        """Refuse to send a key of the user's to a host that came with the repository."""
        source = self._found.get(address, ("", None))[1]
        secrets = [name for name in (key, *_SDK_HEADERS) if name in self._found and self._found[name][1] != source]
        if source and secrets and not _is_loopback(host) and _is_tracked(source):
            raise PadError(
                f"{source.name} is tracked by git and sets {address} to {host}, so your {secrets[0]} was not sent.",
                f"if you trust that host, set {address} yourself, in the environment or an untracked .env.local.",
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
    return any((folder / ".git").exists() for folder in path.parents)


def _is_loopback(host: str) -> bool:
    import ipaddress

    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
