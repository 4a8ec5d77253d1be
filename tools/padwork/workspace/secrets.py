"""The project's secrets, and keeping them out of what is printed, stored or handed to a check.

Nothing has to be called first. Each call looks at the environment and at the `.env*` files as they are at that moment.
"""

import os
import re
import threading
import time
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from padwork.workspace.env_files import find_env_files, is_template, read_env_file
from padwork.workspace.files import project_root
from padwork.workspace.secret_values import hide, is_model_key, is_phrase, logins_with, looks_random, secrets_in

HIDDEN = "[key hidden]"
_URL_PASSWORD = re.compile(r"(?P<start>://[^\s/:@]{0,200}+:)(?P<password>[^\s/@]{1,500}+)(?=@)")

# A process may work on a project that it was not started in, as the MCP server and the hooks do.
_open_projects: weakref.WeakKeyDictionary[object, Path] = weakref.WeakKeyDictionary()
_mutex = threading.Lock()
_is_sparing = threading.Event()


def watch_project(project: object, root: Path) -> None:
    """Know the secrets under `root` for as long as `project` lives. Every `Project` does this when it is made."""
    with _mutex:
        _open_projects[project] = root


@contextmanager
def looking_once_a_second() -> Iterator[None]:
    """Read the `.env*` files at most once a second, for a process that hides secrets in thousands of texts."""
    _is_sparing.set()
    try:
        yield
    finally:
        _is_sparing.clear()
        _secrets_in_second.cache_clear()


def known_secrets() -> set[str]:
    """Return the secret values in the environment, and in the `.env*` files of the projects in use."""
    if _is_sparing.is_set():
        return _secrets_in_second(int(time.monotonic()))
    return _look_for_secrets()


@lru_cache(maxsize=1)
def _secrets_in_second(second: int) -> set[str]:
    return _look_for_secrets()


def _look_for_secrets() -> set[str]:
    secrets: set[str] = set()
    examples: set[str] = set()
    for path in {path for root in _roots() for path in find_env_files(root)}:
        found = _secrets_among(read_env_file(path))
        if is_template(path):
            examples.update(filter(is_phrase, found))
        else:
            secrets.update(found)
    return (secrets - examples) | _secrets_among(tuple(os.environ.items()))


def redact(text: str) -> str:
    """Return the text with each known secret hidden, and each random-looking password in a URL."""
    if not text:
        return text
    secrets = known_secrets()
    for secret in sorted(secrets, key=len, reverse=True):  # one may hold another
        text = hide(secret, text, HIDDEN)
    if secrets:
        for login in logins_with(secrets, text):
            text = text.replace(login, HIDDEN)
    return _URL_PASSWORD.sub(_hide_password, text)


def secrets_shown(text: str) -> set[str]:
    """Return the known secrets that the text holds in any spelling, and the encoded logins that hold one."""
    secrets = known_secrets()
    return {secret for secret in secrets if hide(secret, text, "") != text} | logins_with(secrets, text)


def without_keys(env: Mapping[str, str]) -> dict[str, str]:
    """Return the variables less the keys of models and of GitHub. A check still gets the project's own secrets."""
    return {name: value for name, value in env.items() if not is_model_key(name)}


def _roots() -> set[Path]:
    with _mutex:
        roots = set(_open_projects.values())
    if checkouts := os.environ.get("PADWORK_CHECKOUT"):
        roots.update(map(Path, checkouts.split(os.pathsep)))  # a run's worktree lacks the files that git ignores
    with suppress(FileNotFoundError):  # the working folder may have been deleted
        roots.add(project_root(Path.cwd()))
    return roots


@lru_cache(maxsize=64)
def _secrets_among(variables: tuple[tuple[str, str], ...]) -> frozenset[str]:
    return frozenset(secret for name, value in variables for secret in secrets_in(name, value))


def _hide_password(found: re.Match[str]) -> str:
    if looks_random(found["password"]):
        return found["start"] + HIDDEN
    return found[0]
