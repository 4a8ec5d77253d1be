"""Which files a change must not touch unnoticed: those that decide whether a check passes."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

# Padwork's settings, and the prompts of the roles that would review the change.
PADWORKS_OWN = re.compile(
    r"\.padwork/(?:config\.toml|roles/.*)|\.(?:cursor|claude)/rules/padwork\.mdc?"
    r"|\.(?:cursor|claude|codex|github|windsurf)/(?:agents|roles)/(?:planner|executor|judge)\.[.\w]+"
)
TEST_CONFIG = re.compile(
    r"(?:^|/)(?:conftest\.py|(?:site|user)customize\.py|\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|setup\.cfg"
    r"|pyproject\.toml|package\.json|\.npmrc|\.mocharc[.\w]*|(?:jest|vitest|playwright|cypress|karma|ava)\.(?:conf|setup)[.\w]*"
    r"|Makefile|justfile|phpunit\.xml[.\w]*|\.rspec|\.coveragerc|\.?ruff\.toml|\.?mypy\.ini|eslint\.config\.\w+)$"
)
_TEST = re.compile(
    r"(?:^|/)(?:tests?|testing|testdata|specs?|__tests__|__snapshots__|e2e)/"
    r"|(?:^|/)(?:test_[^/]*|test-[^/]*|tests?\.\w+|[^/]*[._-](?:tests?|spec)\.\w+|[^/]*Tests?\.\w+)$"
)


def named_in(commands: Iterable[str]) -> set[str]:
    """Every word of the commands that could be a path."""
    words = (
        re.findall(r"[^\s'\"=:;|&<>()]+", command) + re.findall(r"['\"]([^'\"]+)['\"]", command) for command in commands
    )
    return {word.removeprefix("./") for found in words for word in found}


def is_protected(path: str, *, existed: bool, named: set[str], patterns: Iterable[str]) -> bool:
    """Test configuration and the `protected` setting's files always; a test or a named file only if it existed."""
    if PADWORKS_OWN.fullmatch(path) or TEST_CONFIG.search(path):
        return True
    if any(fnmatchcase(path, pattern) or path.startswith(pattern.rstrip("/") + "/") for pattern in patterns):
        return True
    return existed and (path in named or bool(_TEST.search(path)))
