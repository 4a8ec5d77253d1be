"""Whether the Python that ran a task's checks has the versions that the task asks for."""

import json
import re
import shlex
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import PurePosixPath
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from padwork.checkout.trials import Trials
from padwork.workspace.errors import PadError

_PRINT_PATH = "import json, sys; print(json.dumps(sys.path))"

Wanted = dict[str, set[SpecifierSet]]
"""For each package, the ranges of which one must fit. A file gives several for different platforms."""


def unmet_requirements(trials: Trials, tree: str, path: str, old_text: str, new_text: str) -> Iterator[str]:
    """Describe each package whose range changed in this file, and whose installed version is outside it.

    A package that is not installed at all is left out, since a check that needs it fails.
    """
    before = _wanted_by(path, old_text)
    changed = {name: ranges for name, ranges in _wanted_by(path, new_text).items() if ranges != before.get(name)}
    if not changed:
        return
    import_path = _import_path(trials, tree, PurePosixPath(path).parent.as_posix())
    for name, ranges in changed.items():
        installed = next(iter(metadata.distributions(name=name, path=import_path)), None)
        version = installed.version if installed else ""
        if version and not any(allowed.contains(version, prereleases=True) for allowed in ranges):
            yield f"{name} {version} (it asks for {' or '.join(sorted(map(str, ranges)))})"


def _import_path(trials: Trials, tree: str, folder: str) -> list[str]:
    """Ask the Python that a check in this folder gets. Return nothing if there is none."""
    command = f"cd {shlex.quote(f'./{folder}')} && $(command -v python >/dev/null && echo python || echo python3)"
    with suppress(PadError, ValueError):
        printed = trials.run(tree, f"{command} -c '{_PRINT_PATH}'", 0).output
        return [entry for entry in json.loads(printed.rpartition("\n")[2]) if entry]
    return []


def _wanted_by(path: str, text: str) -> Wanted:
    wanted: Wanted = defaultdict(set)
    for line in _requirement_lines(path, text):
        with suppress(InvalidRequirement):
            requirement = Requirement(line)
            if requirement.specifier:
                wanted[canonicalize_name(requirement.name)].add(requirement.specifier)
    return wanted


def _requirement_lines(path: str, text: str) -> list[str]:
    """Return the texts in the file that may be requirements."""
    if path.endswith(".py"):
        return [found[2] for found in re.finditer(r"""(['"])(.+?)\1""", text)]
    if path.endswith((".txt", ".in", ".cfg")):
        return [re.split(r" [#\\]| --hash", line)[0].strip() for line in text.splitlines()]
    try:
        document = tomllib.loads(text)
        return _declared(document) if path.endswith("pyproject.toml") else _locked(document)
    except (tomllib.TOMLDecodeError, AttributeError, TypeError):  # no installer could read it either
        return []


def _declared(pyproject: dict[str, Any]) -> list[str]:
    project = pyproject.get("project", {})
    tables = [project.get("dependencies"), project.get("optional-dependencies"), pyproject.get("dependency-groups")]
    return list(_texts_in(tables))


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


def _locked(lock: dict[str, Any]) -> list[str]:
    """Return the pins of uv, Poetry, PDM or `pylock.toml`, less those of the repository's own packages."""
    pins = []
    for package in lock.get("package") or lock.get("packages") or ():
        origins = {*package, *package.get("source", ())}
        if not origins & {"editable", "virtual", "directory", "path"}:
            pins.append(f"{package.get('name')}=={package.get('version')}")
    return pins
