"""Standing Checks to suggest, from the project's manifests. They are only read, and nothing is run or added."""

import re
from pathlib import Path

# A manifest, what it must hold, and the check.
_ROWS = (
    ("pyproject.toml", r"pytest", "pytest -q"),
    ("pytest.ini", "", "pytest -q"),
    ("setup.cfg", r"pytest", "pytest -q"),
    ("tox.ini", r"pytest", "pytest -q"),
    ("requirements*.txt", r"^pytest\b", "pytest -q"),
    ("pyproject.toml", r"^\[tool\.ruff", "ruff check ."),
    ("*ruff.toml", "", "ruff check ."),
    ("pyproject.toml", r"^\[tool\.mypy", "mypy ."),
    ("package.json", r'"test"\s*:\s*"(?!echo )', "{npm} run test"),
    ("package.json", r'"lint"\s*:\s*"', "{npm} run lint"),
    ("package.json", r'"typecheck"\s*:\s*"', "{npm} run typecheck"),
    ("Cargo.toml", "", "cargo test"),
    ("go.mod", "", "go test ./..."),
    ("pom.xml", "", "mvn -q test"),
    ("gradlew", "", "./gradlew test"),
    ("*.sln", "", "dotnet test"),
    ("Gemfile", r"rspec", "bundle exec rspec"),
    ("composer.json", r"phpunit", "vendor/bin/phpunit"),
    ("mix.exs", "", "mix test"),
    ("Package.swift", "", "swift test"),
    ("Makefile", r"^test\s*:", "make test"),
)
_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}


def suggest_checks(root: Path) -> list[str]:
    npm = next((tool for lock, tool in _LOCKS.items() if (root / lock).is_file()), "npm")
    checks = (
        check.format(npm=npm)
        for pattern, sign, check in _ROWS
        for path in root.glob(pattern)
        if path.is_file() and re.search(sign, path.read_text("utf-8-sig", "replace"), re.MULTILINE)
    )
    return list(dict.fromkeys(checks))
