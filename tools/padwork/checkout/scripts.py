"""Finding the files that give a check its verdict: the scripts that it runs, and the output that it expects."""

import json
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import dropwhile

from padwork.checkout.protected import named_in

SHELL_SCRIPT = re.compile(r"(?:^|/)[^./]*(?:\.(?:ba|z)?sh|\.ps1)?$")
_SEPARATOR = re.compile(r"&&|\|\||[;\n]")
_WORD = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s'"()]+)""")
_WRAPPER = re.compile(r"\w+=.*|-.*|\d+s?|!|env|time|timeout|exec|run|uv|poetry|pdm|npx|pnpm|yarn|xvfb-run")
_INTERPRETER = re.compile(r"(?:.*/)?(?:(?:ba|z|da)?sh|python[\d.]*|py|node|tsx|ts-node|deno|bun|ruby|perl|php|pwsh)")
_TESTING_WORD = re.compile(r"(?:^|[/_.-])(?:t|test|check|probe|verify|smoke|lint|accept\w*)s?(?:[_.-]|$)")
_EXPECTED_WORD = re.compile(r"(?:^|[/_.-])(?:expected|golden)(?:[/_.-]|$)")
_THE_PROGRAM = re.compile(r"(?:^|/)(?:src/|(?:app|cli|index|main|__main__|manage|server)\.\w+$)")
_MOST_STEPS = 2000
_PACKAGE_MANAGERS = {"npm", "pnpm", "yarn", "bun"}


def scripts_of(commands: Iterable[str], read: Callable[[str], str]) -> set[str]:
    """Return those files, following shell scripts, `make` targets and the scripts of `package.json`.

    `read` returns a file's text, or "" if there is no such file. Paths are from the project's root.
    """
    found: set[str] = set()
    steps = list(_steps_that_name_files(tuple(commands)))
    for folder, step in steps:  # the list grows as steps lead to others
        words = _words(step)
        found |= {_path(folder, word) for word in named_in([step]) if _EXPECTED_WORD.search(word)}
        behind = ""
        if script := _script_in(words):
            found.add(_path(folder, script))
            if SHELL_SCRIPT.search(script):
                behind = read(_path(folder, script))
        elif _PACKAGE_MANAGERS.intersection(words):
            behind = _package_scripts(read(_path(folder, "package.json")), words)
        elif "make" in words:
            behind = _recipes(read(_path(folder, "Makefile")), words)
        steps += [later for later in _steps(folder, behind) if later not in steps and len(steps) < _MOST_STEPS]
    return found


@lru_cache(maxsize=64)  # every attempt of a run asks about the same guards, which may be thousands
def _steps_that_name_files(commands: tuple[str, ...]) -> list[tuple[str, str]]:
    steps = (step for command in commands for step in _steps("", command))
    return [(folder, step) for folder, step in steps if _may_name_files(step)]


def _may_name_files(step: str) -> bool:
    words = _words(step)
    runs_recipes = "make" in words or _PACKAGE_MANAGERS.intersection(words)
    return bool(runs_recipes or _script_in(words) or any(map(_EXPECTED_WORD.search, named_in([step]))))


def _words(step: str) -> list[str]:
    return ["".join(parts) for parts in _WORD.findall(step)]


def _steps(folder: str, command: str) -> Iterator[tuple[str, str]]:
    """Yield each step of the command, with the folder that it runs in."""
    for step in filter(None, map(str.strip, _SEPARATOR.split(command))):
        if not step.startswith("cd "):
            yield folder, step
        elif "$" not in step:
            folder = _path(folder, step.removeprefix("cd ").strip("'\" "))


def _path(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def _script_in(words: list[str]) -> str:
    """Return the script that a step runs.

    A program that is given arguments, or whose output is read, is the thing under test, unless its name says otherwise.
    """
    program, *arguments = list(dropwhile(_is_launcher, words)) or [""]
    if not re.fullmatch(r"[\w /.-]*[./][\w .-]+", program):
        return ""
    if _TESTING_WORD.search(program) or not (arguments or _THE_PROGRAM.search(program)):
        return program
    return ""


def _is_launcher(word: str) -> bool:
    return bool(_WRAPPER.fullmatch(word) or _INTERPRETER.fullmatch(word))


def _package_scripts(manifest: str, words: list[str]) -> str:
    try:
        scripts = json.loads(manifest)["scripts"]
        return "\n".join(scripts[word] for word in words if word in scripts)
    except (ValueError, LookupError, TypeError):
        return ""


def _recipes(makefile: str, words: list[str]) -> str:
    rules = re.findall(r"(?m)^([\w.-]+):(.*)\n((?:\t.*\n?)*)", makefile)
    recipes = [f"make {needs}\n{recipe}" for target, needs, recipe in rules if target in words]
    return "\n".join(recipes).replace("\t@", "\t")
