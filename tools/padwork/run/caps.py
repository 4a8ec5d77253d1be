"""The caps on a run's calls and spend, and slowing down for a rate limit. Restarting resets none of it."""

import time

from padwork.agents.answer import Answer, Ending
from padwork.llm import spend
from padwork.workspace.errors import PadError
from padwork.workspace.project import Project
from padwork.workspace.settings import SETTINGS_FILE

_LONGEST_PAUSE = 300


class Capped(PadError):
    def __init__(self, what: str, setting: str) -> None:
        super().__init__(
            f"The run reached its cap of {what}.",
            f"raise `{setting}` under [run] in {SETTINGS_FILE}; `pad run` then resumes.",
        )


class Meter:
    """The counts live in the journal, so they change together with the edit that they belong to."""

    def __init__(self, project: Project, workers: int, most_calls: int) -> None:
        self._journal, self._workers, self._most_calls = project.journal, workers, most_calls
        self._most_usd = project.settings.run.max_spend
        self.width = workers
        """How many attempts may run at once just now."""
        self._pause, self._paused_until = 1.0, 0.0

    @property
    def usd(self) -> float:
        return float(self._journal.get("run:usd", 0))

    def reached(self) -> Capped | None:
        if self._journal.get("run:calls", 0) >= self._most_calls:
            return Capped(f"{self._most_calls} agent calls", "max_calls")
        return Capped(spend.money(self._most_usd), "max_spend") if self.usd >= self._most_usd else None

    def take_call(self) -> int:
        """Count a call that is about to be made, and return its number."""
        with self._journal.lock():
            if capped := self.reached():
                raise capped
            number: int = self._journal.get("run:calls", 0) + 1
            self._journal.put("run:calls", number)
        return number

    def charge(self, role: str, task: str, answer: Answer, *, recorded: bool = False) -> None:
        with self._journal.lock():
            self._journal.put("run:usd", self.usd + (answer.usd or 0))
            if not recorded:
                model = answer.model or answer.agent
                spend.record_spend(self._journal, role, task, answer.agent, model, *answer.tokens, answer.usd)

    @property
    def pause_left(self) -> float:
        return max(self._paused_until - time.monotonic(), 0)

    def pace(self, ending: Ending) -> None:
        """A rate limit halves the pool and doubles the pause, once for each burst; each reply wins a worker back."""
        if ending is not Ending.LIMITED:
            self.width, self._pause = min(self.width + 1, self._workers), 1
        elif not self.pause_left:
            self.width, self._paused_until = max(self.width // 2, 1), time.monotonic() + self._pause
            self._pause = min(self._pause * 2, _LONGEST_PAUSE)
