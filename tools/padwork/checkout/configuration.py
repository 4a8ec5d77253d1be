"""Whether a change to a manifest or a build file could alter what the checks check."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from padwork.checkout.outlines import SKIP, TOP, matching, only_adds, outline_of
from padwork.checkout.protected import only_configures_checks

# For each manifest that is parsed: the keys, joined by dots, that bear on checks.
_KEYS = {
    "pyproject.toml": r"tool\.(?:pytest|coverage|tox|ruff|mypy|ty|(?:based)?pyright|pylint|flake8|importlinter|poe"
    r"|taskipy|pdm\.scripts|hatch\.envs\.[^.]+\.scripts)\b|project\.entry-points\.pytest11",
    "package.json": r"(?:jest|mocha|ava|tap|vitest|c8|nyc|eslintConfig|eslintIgnore|xo)\b",
    "composer.json": r"autoload-dev\b",
    "Cargo.toml": r"(?:test|lints|workspace\.(?:lints|default-members|exclude)|profile\.(?:test|dev))\b"
    r"|.*\.(?:test|doctest|harness|autotests)$",
}
_ABOUT_CHECKS = re.compile(
    r"test|spec\b|lint|check|strict|cover|surefire|failsafe|flake8|mypy|verify|script-shell|node-options"
    r"|\"(?:no[A-Z]\w*|include|exclude)\"",
    re.IGNORECASE,
)
_DEPENDENCY = re.compile(
    r"\s*(?:\w*(?:Implementation|RuntimeOnly|CompileOnly)\b|</?(?:dependency|groupId|artifactId|version|scope)>"
    r"|<PackageReference|\.PHONY|import |[\w-]+ *[<>=~]=|///? |# )"
)
_PYTEST_HOOK = re.compile(r"\bpytest_\w+|autouse|collect_ignore")
_NPM_PLACEHOLDER = "no test specified"


def alters_checks(path: str, old: str, new: str, named: set[str]) -> bool:
    """Compare two versions of a configuration file. `named` holds the words of the commands of the checks."""
    name = path.rpartition("/")[2]
    if name == "conftest.py":
        return not _only_adds_fixtures(old, new)
    if only_configures_checks(path):
        return old.split() != new.split()
    if name == "pom.xml":
        old = _with_plugins_joined(old)
        new = _with_plugins_joined(new)
    if name not in _KEYS:
        return _lines_about_checks(old, named) != _lines_about_checks(new, named)
    try:
        before = dict(_flattened(_parsed(name, old)))
        after = dict(_flattened(_parsed(name, new)))
    except ValueError:
        return True
    changed = [key for key in before | after if before.get(key) != after.get(key)]
    return any(re.match(_KEYS[name], key) or _is_script_of_checks(key, before, named) for key in changed)


def _only_adds_fixtures(old: str, new: str) -> bool:
    before = outline_of(old)
    after = outline_of(new)
    if not only_adds(before, after):
        return False
    for name, lines in after.blocks.items():
        if lines == before.blocks.get(name):
            continue
        if name == TOP or name in before.blocks or matching(_PYTEST_HOOK, lines) or matching(SKIP, lines):
            return False
    return True


def _with_plugins_joined(pom: str) -> str:
    """Put each Maven plugin on one line, less its version, since its name says what its settings are about."""
    pom = re.sub(r"<version>.*?</version>", "", pom)
    return re.sub(r"(?s)<plugin>.*?</plugin>", lambda plugin: "".join(plugin[0].split()), pom)


def _parsed(name: str, text: str) -> Any:
    if name.endswith(".toml"):
        return tomllib.loads(text)
    return json.loads(text or "{}")


def _flattened(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict):
        yield key, value
        return
    for name, item in value.items():
        yield from _flattened(item, f"{key}.{name}".removeprefix("."))


def _is_script_of_checks(key: str, before: dict[str, Any], named: set[str]) -> bool:
    """Tell whether the key is a script that checks may already have run, or one that npm runs around such a script."""
    scripts = {name.removeprefix("scripts."): str(text) for name, text in before.items() if name.startswith("scripts.")}
    used = {name for name in scripts if name in named or _ABOUT_CHECKS.search(name)}
    used |= {word for name in used for word in scripts[name].split() if word in scripts}
    real = [name for name in used if _NPM_PLACEHOLDER not in scripts[name]]
    return key in {f"scripts.{prefix}{name}" for name in real for prefix in ("", "pre", "post")}


def _lines_about_checks(text: str, named: set[str]) -> list[str]:
    """Return the lines that speak of checks, with those that are nested in them or stand under such a heading."""
    found = []
    under_heading = False
    parent_indent = None
    for line in text.splitlines():
        code = line.strip()
        if not code or _DEPENDENCY.match(line):
            continue
        indent = len(line) - len(line.lstrip())
        if re.fullmatch(r"\[.*\]", line):
            under_heading = bool(_ABOUT_CHECKS.search(line))
        if parent_indent is not None and indent <= parent_indent:
            parent_indent = None
        is_named_target = ":" in code and code.partition(":")[0] in named
        if parent_indent is None and (_ABOUT_CHECKS.search(code) or is_named_target):
            parent_indent = indent
        if under_heading or parent_indent is not None:
            found.append(code.removesuffix(","))
    return found
