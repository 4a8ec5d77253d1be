"""The caps on a run's calls and spend, and slowing down for a rate limit."""

import time

from padwork.agents.answer import Answer, Ending
from padwork.llm import spend
from padwork.run.records import CALLS, USD
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.project import Project
from padwork.workspace.settings import SETTINGS_FILE

FIRST_PAUSE_SECONDS = 1.0
MOST_LIMITS_IN_A_ROW = 12
"""With the pauses between them, that is about 20 minutes."""
_LONGEST_PAUSE_SECONDS = 300


class NoMoreCalls(PadError):
    """A cap is reached, or an agent cannot be used. What is under way still finishes and lands."""

    kind = ErrorKind.LIMIT


def cap_reached(what: str, setting: str) -> NoMoreCalls:
    fix = f"raise `{setting}` under [run] in {SETTINGS_FILE}; `pad run` then resumes."
    return NoMoreCalls(f"The run reached its cap of {what}.", fix)


class Meter:
    """Calls and spend are counted in the journal, so that restarting the run does not reset them."""

    def __init__(self, project: Project, workers: int, most_calls: int) -> None:
        self.width = workers
        """How many attempts may run at once just now."""
        self._journal = project.journal
        self._workers = workers
        self._most_calls = most_calls
        self._most_usd = project.settings.run.max_spend
        self._limits_in_a_row = 0
        self._paused_until = 0.0

    @property
    def usd(self) -> float:
        return self._journal.read(USD)

    def reached(self) -> NoMoreCalls | None:
        if self._journal.read(CALLS) >= self._most_calls:
            return cap_reached(f"{self._most_calls} agent calls", "max_calls")
        if self.usd >= self._most_usd:
            return cap_reached(spend.money(self._most_usd), "max_spend")
        if self._limits_in_a_row >= MOST_LIMITS_IN_A_ROW:
            cause = f"The agent was rate-limited {self._limits_in_a_row} times in a row."
            return NoMoreCalls(cause, "`pad run` resumes when the limit has passed.")
        return None

    def take_call(self) -> None:
        """Count a call that is about to be made. Raises `NoMoreCalls`."""
        with self._journal.lock():
            if capped := self.reached():
                raise capped
            self._journal.write(CALLS, self._journal.read(CALLS) + 1)

    def charge(self, usd: float | None) -> None:
        with self._journal.lock():
            self._journal.write(USD, self.usd + (usd or 0))

    def record_and_charge(self, role: str, task: str, answer: Answer) -> None:
        """Record an agent's call. It is priced already, which matters, since the price list is slow to load."""
        model = answer.model or answer.agent
        call = spend.Call(time.time(), role, task, answer.agent, model, *answer.tokens, answer.usd)
        spend.record_call(self._journal, call)
        self.charge(answer.usd)

    @property
    def pause_left(self) -> float:
        return max(self._paused_until - time.monotonic(), 0)

    def pace(self, ending: Ending) -> None:
        """A rate limit halves the pool and doubles the pause, once for each burst. Each reply wins a worker back."""
        if ending is not Ending.LIMITED:
            self.width = min(self.width + 1, self._workers)
            self._limits_in_a_row = 0
        elif not self.pause_left:
            pause = min(FIRST_PAUSE_SECONDS * 2**self._limits_in_a_row, _LONGEST_PAUSE_SECONDS)
            self.width = max(self.width // 2, 1)
            self._paused_until = time.monotonic() + pause
            self._limits_in_a_row += 1
