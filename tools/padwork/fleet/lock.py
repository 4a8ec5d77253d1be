"""One tick at a time changes a board. It holds a label meanwhile, and GitHub gives a label's name out only once.

A tick reads without the lock, so a quiet one never touches it. At its first change it takes the lock and reads again,
because another tick may have made that change since.
"""

import re
import secrets
from collections.abc import Callable
from functools import partial
from time import time
from typing import TypeVar

from padwork.fleet.actions import Note
from padwork.fleet.github import GitHub
from padwork.fleet.labels import Label, create_label, delete_label, read_label, rewrite_label
from padwork.fleet.outcome import TickOutcome
from padwork.fleet.service import TRIES, ServiceRefused, Unavailable, expected_shapes
from padwork.workspace.errors import ErrorKind, PadError

LEASE = 600  # seconds after which the lock of a killed tick is taken over; no one action takes that long
_RENEW_AFTER = 60

Result = TypeVar("Result")


class AnotherTick(Exception):
    """Another tick holds the lock, so this one ends."""


class _NotTaken(Exception):
    """A change is due, and what led to it was read without the lock."""


class TickLock:
    def __init__(self, github: GitHub, outcome: TickOutcome) -> None:
        self._github = github
        self._outcome = outcome
        self.name = f"padwork-tick-{github.board_number}"
        self._holder = secrets.token_hex(8)
        self._may_change = False
        self._may_hold_label = False
        self._renewed_at = 0.0

    def run(self, part: Callable[[], Result]) -> Result:
        """Run a part of the tick, and start it again under the lock if it has something to change."""
        known_problems = len(self._outcome.problems)
        try:
            return part()
        except _NotTaken:
            self._take()
        del self._outcome.problems[known_problems:]  # those that last are met again
        return part()

    def require(self) -> None:
        """Call it before each change, from within `run`."""
        if not self._may_change:
            raise _NotTaken
        if not self._may_hold_label or abs(time() - self._renewed_at) < _RENEW_AFTER:
            return
        label = self._own_label()
        if not label:
            raise AnotherTick
        rewrite_label(self._github, label, self._description())
        self._renewed_at = time()

    def release(self) -> None:
        """Delete the label if it is this tick's. If GitHub will not, say so."""
        if not self._may_hold_label:
            return
        for _ in range(TRIES):
            try:
                with expected_shapes():
                    if label := self._own_label():
                        delete_label(self._github, label)
                return
            except Unavailable:
                break
            except PadError:
                continue
        self._say(f"The label {self.name} was not deleted, so other ticks may wait up to {LEASE // 60} minutes.")

    def _take(self) -> None:
        self._may_hold_label = True
        failure: PadError | None = None
        for _ in range(TRIES):
            failure = self._try(partial(create_label, self._github, self.name, self._description()))
            label = read_label(self._github, self.name)  # this, and no reply, says who has it
            if label and self._holder in label.description:
                self._renewed_at = time()
                self._may_change = True
                return
            if label and not _has_expired(label):
                self._may_hold_label = False
                raise AnotherTick
            if label:
                self._try(partial(delete_label, self._github, label))  # by its id, so never a newer lock
        if not isinstance(failure, ServiceRefused) or failure.kind is not ErrorKind.BAD_KEY:
            cause = f"GitHub would not make the label {self.name}, which keeps ticks apart."
            raise PadError(f"{cause} {failure.cause}" if failure else cause, "try again.", ErrorKind.SERVICE)
        # No tick with this token can ever hold the lock, and the board must not stop for good.
        self._may_hold_label = False
        self._may_change = True
        self._say(f"The token may not make the label {self.name}, so do not let ticks overlap. {failure.cause}")

    def _try(self, change: Callable[[], None]) -> PadError | None:
        """Return the error of a change that may have failed only because another tick was quicker."""
        try:
            change()
        except Unavailable:
            raise
        except PadError as error:
            return error
        return None

    def _own_label(self) -> Label | None:
        label = read_label(self._github, self.name)
        if label and self._holder in label.description:
            return label
        return None

    def _description(self) -> str:
        return f"Padwork's tick {self._holder} was at work at {time():.0f}"

    def _say(self, text: str) -> None:
        self._outcome.actions.append((None, Note(text)))


def _has_expired(label: Label) -> bool:
    """A time far ahead counts too, so that one wrong clock cannot stop the board."""
    found = re.search(r"at work at (\d+)", label.description)
    return not found or abs(time() - int(found[1])) > LEASE
