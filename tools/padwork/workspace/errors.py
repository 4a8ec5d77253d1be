"""The one error that users see."""

from collections.abc import Iterable


class PadError(Exception):
    """A refusal or a failure: its cause, and the next step. Every door prints it without a traceback."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(cause, fix)
        self.cause = cause
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.cause}\nNext: {self.fix}" if self.fix else self.cause


def nearest(word: str, known: Iterable[str]) -> str:
    """The known word that `word` most resembles."""
    import difflib

    return difflib.get_close_matches(word, list(known), n=1, cutoff=0)[0]
