"""Which files decide whether a check passes: tests and their configuration."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

# Padwork's settings, and the prompts of the roles that would review the change.
PADWORKS_OWN = re.compile(
    r"\.padwork/(?:config\.toml|roles/.*)|\.(?:cursor|claude)/rules/padwork\.mdc?"
    r"|\.(?:cursor|claude|codex|github|windsurf)/(?:agents|roles)/(?:planner|executor|judge)\.[.\w]+"
)
_ONLY_FOR_CHECKS = (
    r"conftest\.py|(?:site|user)customize\.py|\.?pytest\.(?:ini|toml)|tox\.(?:ini|toml)|noxfile\.py|\.coveragerc"
    r"|\.?ruff\.toml|\.?mypy\.ini|\.flake8|\.?pylintrc|pyrightconfig\.json"
    r"|(?:jest|vitest|playwright|cypress|karma|ava|wdio)[.-](?:conf|setup|workspace)[.\w]*|setupTests\.\w+"
    r"|\.(?:mocharc|nycrc|c8rc|taprc|eslintrc|eslintignore|oxlintrc)[.\w]*|eslint\.config\.\w+|biome\.jsonc?"
    r"|phpunit\.xml[.\w]*|phpstan\.neon[.\w]*|\.rspec|\.rubocop\.yml|\.golangci\.\w+|\.?clippy\.toml|nextest\.toml"
    r"|junit-platform\.properties|testng\.xml|[^/]*\.runsettings|dart_test\.yaml|analysis_options\.yaml"
)
_PARTLY_FOR_CHECKS = (
    r"pyproject\.toml|setup\.cfg|package\.json|\.npmrc|vite\.config\.\w+|tsconfig[.\w-]*\.json|deno\.jsonc?"
    r"|bunfig\.toml|(?:GNUm|M|m)akefile|[Jj]ustfile|Taskfile\.ya?ml|Rakefile|Cargo\.toml|pom\.xml|build\.sbt"
    r"|(?:build|settings)\.gradle(?:\.kts)?|CMakeLists\.txt|meson\.build|composer\.json|mix\.exs|Package\.swift"
    r"|[^/]*\.[cf]sproj"
)
CHECKS_OWN_CONFIG = re.compile(rf"(?:^|/)(?:{_ONLY_FOR_CHECKS})$")
"""Files that configure tests or linters, and nothing else."""
TEST_CONFIG = re.compile(rf"(?:^|/)(?:{_ONLY_FOR_CHECKS}|{_PARTLY_FOR_CHECKS})$")
"""Those, and the manifests and build files that may hold such configuration."""
TEST_MODULE = re.compile(
    r"(?:^|/)(?:test[_-][^/]*|tests?\.\w+|[^/]*[._-](?:tests?|spec|test-d|cy)\.\w+|[^/]*Tests?\.\w+)$"
)
"""Files that a test runner picks up by their name."""
_TEST_SUPPORT = re.compile(
    r"(?:^|/)(?:tests?|Tests|testdata|specs?|e2e|__(?:tests|snapshots|mocks|fixtures)__)/|^testing/|\.snap$"
)
_PROSE = re.compile(r"\.(?:md|mdx|rst|adoc)$")


def named_in(commands: Iterable[str]) -> set[str]:
    """Return every word of the commands that could be a path."""
    words = []
    for command in commands:
        words += re.findall(r"[^\s'\"=:;|&<>()]+", command)
        words += re.findall(r"['\"]([^'\"]+)['\"]", command)
    return {word.removeprefix("./") for word in words}


def is_test(path: str) -> bool:
    """Tell by its name whether the file is a test, or a helper or data of the tests."""
    if _PROSE.search(path):
        return bool(re.search(r"(?:^|/)(?:tests?|testdata|__\w+__)/", path))
    return bool(TEST_MODULE.search(path) or _TEST_SUPPORT.search(path))


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Tell whether a pattern names the file or a folder above it. A `*` also matches `/`."""
    for pattern in patterns:
        plain = pattern.removeprefix("./").rstrip("/")
        forms = (plain, f"{plain}/*", plain.replace("**/", ""))
        if plain in (".", path) or path.startswith(f"{plain}/") or any(fnmatchcase(path, form) for form in forms):
            return True
    return False


def is_protected(path: str, *, existed: bool, named: set[str], patterns: Iterable[str]) -> bool:
    """Tell by name alone whether a change to the file could decide a check. It is for work that was not examined."""
    if PADWORKS_OWN.fullmatch(path) or TEST_CONFIG.search(path) or matches(path, patterns):
        return True
    return existed and (path in named or is_test(path))
