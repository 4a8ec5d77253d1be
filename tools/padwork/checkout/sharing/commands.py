"""Recognising a check that plainly calls a test runner. Whatever is not understood in full is not recognised."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from padwork.checkout.sharing.programs import JEST, PROGRAMS, PYTEST, UNITTEST, VITEST, Program, includes

_SHELL_SYNTAX = re.compile(r"[$`|;<>(){}*?#~\\!&\n]")
_CD = re.compile(r"cd ([\w./-]+) && (.*)", re.DOTALL)
_VARIABLE = re.compile(r"(?!PYTEST_)[A-Z_][A-Z_\d]*=.+")
_SCRIPT = re.compile(r"(?:npm|pnpm|yarn) (?:run (?:-s |--silent )?([\w:-]+)|(test|t))(?: --silent)?(?= |$)")
_PYTEST_CONFIGS = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
_BUILT_IN_REPORTER = r"""["'](?:default|verbose|dot|basic|tree|junit|json|html|github-actions)["']"""
_OWN_REPORTERS = re.compile(rf"\breporters\b(?!: *(?:{_BUILT_IN_REPORTER}|\[(?:\s*{_BUILT_IN_REPORTER},?)+\s*\]))")


class Setting(NamedTuple):
    """All that decides how tests run, apart from which tests. Commands share a run only within one setting."""

    program: Program
    folder: Path
    details: tuple[str, ...]
    """The variables, the launcher, the options that matter, and where the runner finds its configuration."""


class Call(NamedTuple):
    setting: Setting
    targets: tuple[str, ...]
    """There is none when it runs the whole suite."""
    options: tuple[str, ...]
    must_run: bool
    """It does more than run tests, so no other run can stand for it."""
    before: str
    """The command's text up to its targets."""
    after: str
    """The options that follow its targets."""

    def with_targets(self, targets: list[str]) -> str:
        return f"{self.before} {shlex.join(targets)} {self.after}".strip()

    def includes(self, other: "Call") -> bool:
        """Say whether this command asks for every test that the other does."""
        if not (self.targets and other.targets):
            return not self.targets
        program = self.setting.program
        return all(any(includes(program, outer, inner) for outer in self.targets) for inner in other.targets)


def recognise_all(commands: Iterable[str], root: Path) -> dict[str, Call]:
    """Return those of the commands that plainly call a test runner."""
    _configuration.cache_clear()  # the files may have changed since the last batch
    calls = {command: _recognise(command, root) for command in commands}
    return {command: call for command, call in calls.items() if call}


def _recognise(command: str, root: Path) -> Call | None:
    """Read `[cd FOLDER &&] [NAME=VALUE…] RUNNER [OPTION…] [TARGET…]`, where a package's script may stand for RUNNER."""
    try:
        if in_folder := _CD.fullmatch(command):
            found = _in_folder(in_folder[2], root / in_folder[1])
            return found and found._replace(before=f"cd {in_folder[1]} && {found.before}")
        return _in_folder(command, root)
    except (OSError, ValueError):  # such as an open quote, or a package.json that is missing or broken
        return None


def _in_folder(command: str, folder: Path) -> Call | None:
    if _SHELL_SYNTAX.search(command):
        return None
    if script := _SCRIPT.match(command):
        return _through_script(script[0], script[1] or "test", command[script.end() :].strip(), folder)
    return _direct(command, folder)


def _through_script(call: str, name: str, arguments: str, folder: Path) -> Call | None:
    """Read a call of a script in package.json. Arguments go to the script's last step, which must be the runner."""
    if call.startswith("npm"):
        if arguments and not f"{arguments} ".startswith("-- "):
            return None  # npm keeps options for itself
        arguments = arguments.removeprefix("--").strip()
        call += " --"
    package = json.loads((folder / "package.json").read_bytes())
    scripts = package.get("scripts") if isinstance(package, dict) else None
    if not isinstance(scripts, dict) or not isinstance(scripts.get(name), str):
        return None
    *steps, last = scripts[name].split(" && ")
    if _SHELL_SYNTAX.search(last) or any(re.search(r"\bcd\b|[;|#]", step) for step in steps):
        return None
    script = _direct(last, folder)
    found = _direct(f"{last} {arguments}", folder)
    if not script or not found or found.setting.program is UNITTEST:
        return None
    if steps or f"pre{name}" in scripts or f"post{name}" in scripts:
        found = found._replace(setting=found.setting._replace(details=(*found.setting.details, f"script {name}")))
    added_options = " ".join(found.options[len(script.options) :])
    return found._replace(before=call, after=added_options, must_run=found.must_run or bool(script.targets))


def _direct(command: str, folder: Path) -> Call | None:
    words = shlex.split(command)
    variables = []
    while words and _VARIABLE.fullmatch(words[0]):
        name, _, value = words.pop(0).partition("=")
        variables.append(f"{name}={shlex.quote(value)}")
    for program in PROGRAMS:
        if launcher := re.match(rf"(?:{program.launcher})(?= |$)", shlex.join(words)):
            arguments = words[len(launcher[0].split()) :]
            return _with_arguments(program, variables, launcher[0], arguments, folder)
    return None


def _with_arguments(
    program: Program, variables: list[str], launcher: str, words: list[str], folder: Path
) -> Call | None:
    options = []
    targets = []
    while words:
        if option := _next_option(program, words):
            options.append(shlex.join(option))
            words = words[len(option) :]
        elif re.fullmatch(program.target, words[0]) and ".." not in words[0].partition("::")[0]:
            targets.append(_normal(program, folder, words[0]))
            words = words[1:]
        else:
            return None
    configurations = {_configuration(program, folder, target.partition("::")[0]) for target in targets or ["."]}
    configuration = configurations.pop()
    if configurations or configuration is None:
        return None
    extras = [option for option in options if re.fullmatch(program.extra, option)]
    mode = [option for option in options if option not in extras and not re.fullmatch(program.neutral, option)]
    same_launcher = "" if program in (VITEST, JEST) else launcher.removesuffix(" discover")
    setting = Setting(program, folder, (*variables, same_launcher, *mode, configuration))
    before = " ".join([*variables, launcher])
    return Call(setting, tuple(targets), tuple(options), bool(extras), before, " ".join(options))


def _next_option(program: Program, words: list[str]) -> list[str]:
    """Return the one or two words of the known option that `words` begins with, if any."""
    known = f"{program.neutral}|{program.mode}|{program.extra}"
    if (
        len(words) > 1
        and not words[1].startswith("-")
        and re.fullmatch(known, f"{words[0]} {words[1].replace(' ', '_')}")
    ):
        return words[:2]
    return words[:1] if re.fullmatch(known, words[0]) else []


def _normal(program: Program, folder: Path, target: str) -> str:
    """Spell the target as the runner's report does."""
    if program is UNITTEST and target.endswith(".py") and (folder / target).is_file():
        return target.removesuffix(".py").replace("/", ".")
    if program is PYTEST:
        path, separator, test = target.partition("::")
        return posixpath.normpath(path) + separator + test
    return target.removeprefix("./") or target


@cache
def _configuration(program: Program, folder: Path, target: str) -> str | None:
    """Name the folder whose configuration applies to the target. Return None if that rules out a shared run."""
    if program is PYTEST:
        path = Path(target)
        places = (place for place in (path, *path.parents[:-1]) if (folder / place).is_dir())
        configured = (place for place in places if any((folder / place / name).exists() for name in _PYTEST_CONFIGS))
        return next(configured, Path()).as_posix()
    if program is UNITTEST and target != "." and (folder / target.replace(".", "/")).is_dir():
        return None  # naming a package does not run the modules in it
    if program is VITEST and any(
        _OWN_REPORTERS.search(path.read_text("utf-8")) for path in folder.glob("vite*.config.*")
    ):
        return None  # asking for a report would switch off the project's own reporter, which may decide the verdict
    return ""
