"""Telling why a call to an agent failed, and so whether the task should pay for it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from padwork.agents.answer import Answer, Ending
from padwork.llm import RateLimited
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.process import Finished
from padwork.workspace.settings import SETTINGS_FILE


class Diagnosis(NamedTuple):
    ending: Ending
    kind: ErrorKind = ErrorKind.REFUSED


FAILED = Diagnosis(Ending.FAILED)
LIMITED = Diagnosis(Ending.LIMITED, ErrorKind.LIMIT)
NO_PROGRAM = Diagnosis(Ending.UNUSABLE, ErrorKind.MISSING_PROGRAM)
SETTINGS_RACE = Diagnosis(Ending.UNUSABLE, ErrorKind.BUSY)

_STATUS = r"\b(?:HTTP|status|API Error)\W{1,3}"

# What the vendors' CLIs say. The first row that matches decides, since a spent quota also comes as HTTP 429.
_SAYINGS = {
    Diagnosis(Ending.UNUSABLE, ErrorKind.SANDBOX): r"sandbox mode is enabled but not available",
    SETTINGS_RACE: r"\b(?:EPERM|EBUSY|ENOENT)\b.*\brename\s.*cli-config\.json",
    Diagnosis(Ending.UNUSABLE, ErrorKind.LIMIT): (
        r"hit your (?:\w+ )?limit|usage limit reached|credit balance|insufficient_quota|quota exceeded"
        r"|exceeded your current quota"
    ),
    Diagnosis(Ending.UNUSABLE, ErrorKind.BAD_KEY): (
        rf"{_STATUS}401\b|API key is invalid|(?:invalid|incorrect) (?:x-)?api.key|not logged in|run /login"
        r"|authentication(?: required| failed|_error)|\[unauthenticated]|missing environment variable"
    ),
    Diagnosis(Ending.UNUSABLE, ErrorKind.BAD_SETTING): r"error: (?:unknown option|unexpected argument)",
    LIMITED: (
        rf"{_STATUS}(?:429|529)\b|\[resource_exhausted]|too many requests|overloaded_error|\b(?:is|are) overloaded"
        r"|rate[ _-]limit(?:ed\b|_error|[ _](?:exceeded|reached))"
    ),
}

# The lines of a crash that quote code, or report a bug in it.
_CRASH_LINE = re.compile(r"\s|(?:Type|Reference|Syntax|Range|Assertion)Error\b|thread '.*panicked")
_LONGEST_MESSAGE = 500  # a longer line is minified source

_TRY_LATER = 75  # EX_TEMPFAIL
_CANNOT_OPEN = r"'?: (?:\[Errno \d+\] )?(?:(?:command )?not found|No such file|Permission denied)"
_LASTING_KINDS = (ErrorKind.BAD_KEY, ErrorKind.LIMIT, ErrorKind.BAD_SETTING)

_FIXES = {
    ErrorKind.SANDBOX: (
        "use a system where its sandbox works (WSL, on Windows), or another agent. To let it work with no sandbox, "
        f"set `unsafe = true` under [executor] in {SETTINGS_FILE}, and under any other role that names its own agent"
    ),
    ErrorKind.LIMIT: "wait until its quota is renewed, add credit, or use another agent",
    ErrorKind.BAD_KEY: "log in, or correct its key",
    ErrorKind.BUSY: "close whatever holds its settings file, or lower `workers`",
}


def diagnose_cli(reported: str, stderr: str) -> Diagnosis:
    """Judge a CLI's failure by the error that it reported, and else by its messages on stderr."""
    messages = [line for line in stderr.splitlines() if len(line) < _LONGEST_MESSAGE and not _CRASH_LINE.match(line)]
    for said in (reported, " ".join(messages[-10:])):
        for diagnosis, saying in _SAYINGS.items():
            if re.search(saying, said, re.IGNORECASE):
                return diagnosis
    return FAILED


def diagnose_command(command: Sequence[str], done: Finished) -> Diagnosis:
    """Judge the failure of a user's own program. What it prints may be about the task, so only its exit is a limit."""
    if done.code == _TRY_LATER:
        return LIMITED
    said = done.stderr[-400:]
    if not done.stdout and any(re.search(rf"[\s/']{re.escape(word)}{_CANNOT_OPEN}", said) for word in command):
        return NO_PROGRAM
    return FAILED


def failed_call(error: PadError, provider: str) -> Answer:
    """Return the answer that stands for a failed `ask_model`."""
    if isinstance(error, RateLimited):
        return Answer(error=error.cause, ending=Ending.LIMITED, agent=provider)
    ending = Ending.UNUSABLE if error.kind in _LASTING_KINDS else Ending.FAILED
    return Answer(error=f"failed: {error.cause}", ending=ending, agent=provider, error_kind=error.kind)


def unusable(answer: Answer) -> PadError:
    """Return the error that stops a run whose agent cannot be used."""
    fix = _FIXES.get(answer.error_kind, "correct its installation or its settings")
    if answer.agent == "command":
        fix = f"correct it in {SETTINGS_FILE}. It runs in a worktree, so a script that it names must be committed"
    cause = f"{answer.agent} cannot be used: it {answer.error}"
    return PadError(cause, f"{fix}; `pad run` then resumes.", answer.error_kind)
