"""What a tick did, and what went wrong."""

from collections.abc import Iterator
from contextlib import contextmanager

from padwork.fleet.actions import Action, describe, is_book_keeping
from padwork.fleet.service import Unavailable, expected_shapes
from padwork.workspace.errors import PadError


class TickOutcome:
    """Each entry has its ticket's number, or None when it is about no known ticket."""

    def __init__(self) -> None:
        self.actions: list[tuple[int | None, Action]] = []
        self.problems: list[tuple[int | None, PadError]] = []

    def lines(self) -> list[str]:
        """Return a line for each action and problem, less the book-keeping unless that is all there was."""
        shown = [(number, action) for number, action in self.actions if not is_book_keeping(action)] or self.actions
        entries = [(number, describe(action)) for number, action in shown]
        entries += [(number, str(error)) for number, error in self.problems]
        return [f"#{number} {text}" if number else text for number, text in entries] or ["Nothing to do."]

    @contextmanager
    def alone(self, number: int | None) -> Iterator[None]:
        """Note a problem with one ticket and go on, unless the whole service is unavailable."""
        try:
            with expected_shapes():
                yield
        except Unavailable:
            raise
        except PadError as error:
            self._note(number or None, error)

    @contextmanager
    def as_a_whole(self) -> Iterator[None]:
        """Note a problem that ends one part of the tick: the board's, or Slack's."""
        try:
            with expected_shapes():
                yield
        except PadError as error:
            self._note(None, error)

    def _note(self, number: int | None, error: PadError) -> None:
        if not any(known == number and other.cause == error.cause for known, other in self.problems):
            self.problems.append((number, error))
