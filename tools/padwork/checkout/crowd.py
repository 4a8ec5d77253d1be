"""Checks in different worktrees still share the machine's ports and files, so one can fail because of another."""

import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class Crowd:
    """The threads that are running checks just now."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running = 0
        self._arrivals = 0
        self._want_to_be_alone = 0

    def run(self, check: Callable[[], T], has_failed: Callable[[T], bool], *, always_confirm: bool = False) -> T:
        """Call `check` beside the others. If it fails and had company, call it once more while nothing else runs.

        With `always_confirm`, a failure gets that second call even if it had no company.
        """
        with self._changed:
            self._changed.wait_for(lambda: not self._want_to_be_alone)
            was_first = self._running == 0
            self._running += 1
            self._arrivals += 1
            number = self._arrivals
        try:
            result = check()
            was_alone = was_first and number == self._arrivals
        finally:
            self._leave()
        if has_failed(result) and (always_confirm or not was_alone):
            return self._run_alone(check)
        return result

    def _run_alone(self, check: Callable[[], T]) -> T:
        with self._changed:
            self._want_to_be_alone += 1
            self._changed.wait_for(lambda: self._running == 0)
            self._running += 1
        try:
            return check()
        finally:
            with self._changed:
                self._want_to_be_alone -= 1
                self._leave()

    def _leave(self) -> None:
        with self._changed:
            self._running -= 1
            if self._running == 0:
                self._changed.notify_all()
