"""Which files decide whether a check passes: tests and their configuration."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

# These stay strings, since compiling them on import would slow the many commands that need none.
_PADWORKS_OWN = (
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
_LIST_OF_PACKAGES = r"(?:^|/)[^/]*requirements.*\.(?:txt|in)$"
_PYTHON_MANIFEST = r"pyproject\.toml|setup\.(?:py|cfg)|(?:uv|poetry|pdm)\.lock|pylock\.toml"
_TEST_MODULE = r"(?:^|/)(?:test[_-][^/]*|tests?\.\w+|[^/]*[._-](?:tests?|spec|test-d|cy)\.\w+|[^/]*Tests?\.\w+)$"
_TEST_SUPPORT = r"(?:^|/)(?:tests?|Tests|testdata|specs?|e2e|__(?:tests|snapshots|mocks|fixtures)__)/|^testing/|\.snap$"


def steers_padwork(path: str) -> bool:
    """Tell whether the file is Padwork's settings, or the prompt of a role that would review the change."""
    return bool(re.fullmatch(_PADWORKS_OWN, path))


def only_configures_checks(path: str) -> bool:
    """Tell whether the file configures tests or linters, and nothing else."""
    return bool(re.fullmatch(_ONLY_FOR_CHECKS, path.rpartition("/")[2]))


def may_configure_checks(path: str) -> bool:
    """Tell whether it is such a file, or a manifest or build file that may hold such configuration."""
    return only_configures_checks(path) or bool(re.fullmatch(_PARTLY_FOR_CHECKS, path.rpartition("/")[2]))


def is_test_module(path: str) -> bool:
    """Tell whether a test runner picks the file up by its name."""
    return bool(re.search(_TEST_MODULE, path)) and not re.search(_LIST_OF_PACKAGES, path)


def names_python_packages(path: str) -> bool:
    """Tell whether the file may say which versions of Python packages to install."""
    return bool(re.search(_LIST_OF_PACKAGES, path) or re.fullmatch(_PYTHON_MANIFEST, path.rpartition("/")[2]))


def named_in(commands: Iterable[str]) -> set[str]:
    """Return every word of the commands that could be a path."""
    words = []
    for command in commands:
        words += re.findall(r"[^\s'\"=:;|&<>()]+", command)
        words += re.findall(r"['\"]([^'\"]+)['\"]", command)
    return {word.removeprefix("./") for word in words}


def is_test(path: str) -> bool:
    """Tell by its name whether the file is a test, or a helper or data of the tests."""
    if path.endswith((".md", ".mdx", ".rst", ".adoc")):
        return bool(re.search(r"(?:^|/)(?:tests?|testdata|__\w+__)/", path))
    return is_test_module(path) or bool(re.search(_TEST_SUPPORT, path))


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
    if steers_padwork(path) or may_configure_checks(path) or matches(path, patterns):
        return True
    return existed and (path in named or is_test(path))
