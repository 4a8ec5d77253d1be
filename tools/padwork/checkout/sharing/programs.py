"""The test runners whose runs can be shared, with the options and targets of each that Padwork understands."""

import re
from typing import NamedTuple


class Program(NamedTuple):
    """Each field but the name is a regular expression. One for options matches an option together with its value."""

    name: str
    launcher: str
    """The words that start it."""
    target: str
    neutral: str
    """Options that change only what is printed, how many processes work, or how soon a failing run ends."""
    mode: str
    """Options that change how tests run, so that two commands share a run only if they have the same."""
    extra: str
    """Options that a check may have and still stand for guards without them. No other run stands for such a check."""


_VALUE = r"[= ]\S+"
_PYTHON_LAUNCHER = r"(?:(?:uv|poetry|pdm|pipenv) run )?(?:\S+/)?"
_PYTHON = r"python[\d.]*"
_NODE_LAUNCHER = r"(?:(?:npx|npx --no-install|pnpm exec|pnpm|yarn) |(?:\./)?node_modules/\.bin/)?"
_FILE_PATTERN = r"[\w.][\w./-]*"

PYTEST = Program(
    "pytest",
    launcher=rf"{_PYTHON_LAUNCHER}(?:{_PYTHON} -m )?pytest",
    target=r"\w[\w./-]*(?:::.+)?|\.(?:/\w[\w./-]*(?:::.+)?)?",
    neutral=r"-[qvx]+|-r[a-zA-Z]+|-n ?(?:\d+|auto|logical)|--(?:quiet|verbose|exitfirst|no-header)"
    rf"|--(?:tb|color|maxfail|durations){_VALUE}",
    mode=rf"-[qvx]*s[qvx]*|-[mpW] \S+|--strict-(?:markers|config)|--(?:import-mode|timeout){_VALUE}",
    extra=rf"--cov(?:{_VALUE})?|--cov-branch|--cov-(?:report|fail-under){_VALUE}",
)
UNITTEST = Program(
    "unittest",
    launcher=rf"{_PYTHON_LAUNCHER}{_PYTHON} -m unittest(?: discover(?= -[qvf]$|$))?",
    target=r"(?!discover$)\w[\w./]*",
    neutral=r"-[qvf]|--(?:quiet|verbose|failfast)",
    mode=r"-b|--buffer",
    extra=r"(?!)",
)
VITEST = Program(
    "vitest",
    launcher=rf"{_NODE_LAUNCHER}vitest(?: run)?",
    target=rf"(?!(?:run|related|watch|dev|bench|list|init)$){_FILE_PATTERN}",
    neutral=r"--run|--no-color|--passWithNoTests|--reporter[= ](?:default|verbose|dot|basic)",
    mode=rf"--globals|--typecheck|--(?:environment|pool|project){_VALUE}",
    extra=r"--coverage",
)
JEST = Program(
    "jest",
    launcher=rf"{_NODE_LAUNCHER}jest",
    target=rf"(?!(?:true|false)$){_FILE_PATTERN}",
    neutral=rf"--(?:verbose|silent|colors|passWithNoTests|ci|runInBand)|-i|--maxWorkers{_VALUE}",
    mode=rf"--(?:config|env){_VALUE}|--forceExit",
    extra=r"--coverage",
)
PROGRAMS = (PYTEST, UNITTEST, VITEST, JEST)


def includes(program: Program, outer: str, inner: str) -> bool:
    """Say whether the target `outer` names every test that `inner` names. `inner` is a target or a test's id."""
    if program is VITEST:
        return outer.lower() in inner.lower()
    if program is JEST:
        return bool(re.search(outer, inner, re.IGNORECASE))
    if program is UNITTEST:
        return f"{inner}.".startswith(f"{outer}.")
    return outer in (".", inner) or inner.startswith((f"{outer}/", f"{outer}::", f"{outer}["))
