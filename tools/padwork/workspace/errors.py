"""The one error that users see."""

from collections.abc import Iterable
from enum import StrEnum


class ErrorKind(StrEnum):
    """What went wrong, for programs and tests. The message is for people, and nothing decides by its words."""

    REFUSED = "refused"
    """No other kind fits."""
    BAD_INPUT = "bad_input"
    NOT_FOUND = "not_found"
    TOO_LARGE = "too_large"
    WRONG_STATE = "wrong_state"
    """The task, ticket or run is not in a state that allows this."""
    NOT_READY = "not_ready"
    """It waits for other work."""
    BUSY = "busy"
    """Another chat, worktree or process has it."""
    NEEDS_NOTE = "needs_note"
    CHECK_FAILED = "check_failed"
    CHECKS_CHANGED = "checks_changed"
    CONFLICT = "conflict"
    FAULTY_PLAN = "faulty_plan"
    BAD_SETTING = "bad_setting"
    NEWER_FORMAT = "newer_format"
    SECRET = "secret"
    OUTSIDE_PROJECT = "outside_project"
    READ_ONLY = "read_only"
    SANDBOX = "sandbox"
    MISSING_PROGRAM = "missing_program"
    GIT = "git"
    STORAGE = "storage"
    """The disk or the journal failed."""
    BAD_KEY = "bad_key"
    LIMIT = "limit"
    """A rate limit, a quota or a cap was reached."""
    TIMEOUT = "timeout"
    SERVICE = "service"
    """Another machine refused, failed or could not be reached."""
    BAD_REPLY = "bad_reply"
    """A model's reply cannot be used."""


class PadError(Exception):
    """A refusal or a failure, with its cause and the next step. Every door prints it without a traceback."""

    kind = ErrorKind.REFUSED

    def __init__(self, cause: str, fix: str = "", kind: ErrorKind | None = None) -> None:
        super().__init__(cause, fix)
        self.cause = cause
        self.fix = fix
        if kind:
            self.kind = kind

    def __str__(self) -> str:
        return f"{self.cause}\nNext: {self.fix}" if self.fix else self.cause


def nearest(word: str, known: Iterable[str]) -> str:
    """Return the known word that `word` most resembles."""
    import difflib

    return difflib.get_close_matches(word, list(known), n=1, cutoff=0)[0]
