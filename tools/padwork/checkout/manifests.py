"""What a folder's manifests say: whether it is a package, and which Standing Checks suit it. They are only read."""

import re
from pathlib import Path
from typing import NamedTuple

from padwork.workspace.files import repository_top

_PACKAGE_MANIFESTS = (
    "package.json deno.json pyproject.toml setup.py Cargo.toml go.mod pom.xml build.gradle build.gradle.kts *.csproj"
    " Gemfile composer.json mix.exs Package.swift"
).split()
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}


class _Sign(NamedTuple):
    check: str
    files: str
    """A pattern for the files that may hold the sign."""
    holding: str = ""
    """What such a file must hold, as a regular expression."""


_SUITES = (
    _Sign("pytest -q", "pyproject.toml", "pytest"),
    _Sign("pytest -q", "pytest.ini"),
    _Sign("pytest -q", "setup.cfg", "pytest"),
    _Sign("pytest -q", "tox.ini", "pytest"),
    _Sign("pytest -q", "requirements*.txt", r"^pytest\b"),
    _Sign("{npm} run test", "package.json", r'"test"\s*:\s*"(?!echo )'),
    _Sign("cargo test", "Cargo.toml"),
    _Sign("go test ./...", "go.mod"),
    _Sign("mvn -q test", "pom.xml"),
    _Sign("./gradlew test", "gradlew"),
    _Sign("dotnet test", "*.sln"),
    _Sign("bundle exec rspec", "Gemfile", "rspec"),
    _Sign("vendor/bin/phpunit", "composer.json", "phpunit"),
    _Sign("mix test", "mix.exs"),
    _Sign("swift test", "Package.swift"),
)
# Where no manifest names a runner, the first of these that fits. Beside a runner, it would run each test again.
_SUITES_OF_LAST_RESORT = (
    _Sign("make test", "Makefile", r"^test\s*:"),
    _Sign("pytest -q", "tests/test_*.py", r"^(?:def test_|import pytest)"),
    _Sign("python -m unittest discover -s tests", "tests/test_*.py", "unittest"),
)
_LINTERS = (
    _Sign("ruff check .", "pyproject.toml", r"^\[tool\.ruff"),
    _Sign("ruff check .", "*ruff.toml"),
    _Sign("mypy .", "pyproject.toml", r"^\[tool\.mypy"),
    _Sign("{npm} run lint", "package.json", r'"lint"\s*:\s*"'),
    _Sign("{npm} run typecheck", "package.json", r'"typecheck"\s*:\s*"'),
)


def is_package(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _PACKAGE_MANIFESTS)


def suggest_suites(root: Path) -> list[str]:
    """Return the command that runs the whole test suite: one for each language of the project."""
    return _checks_shown_by(root, _SUITES) or _checks_shown_by(root, _SUITES_OF_LAST_RESORT)[:1]


def suggest_checks(root: Path) -> list[str]:
    """Return the suites, then the linters."""
    return suggest_suites(root) + _checks_shown_by(root, _LINTERS)


def _checks_shown_by(root: Path, signs: tuple[_Sign, ...]) -> list[str]:
    npm = _package_manager(root)
    checks = (sign.check.format(npm=npm) for sign in signs if _is_present(root, sign))
    return list(dict.fromkeys(checks))


def _is_present(root: Path, sign: _Sign) -> bool:
    texts = (path.read_text("utf-8-sig", "replace") for path in root.glob(sign.files) if path.is_file())
    return any(re.search(sign.holding, text, re.MULTILINE) for text in texts)


def _package_manager(root: Path) -> str:
    """A workspace keeps its one lock file above its packages."""
    top = repository_top(root) or root
    for folder in (root, *root.parents):
        for lock_file, manager in _LOCK_FILES.items():
            if folder.is_relative_to(top) and (folder / lock_file).is_file():
                return manager
    return "npm"
