"""The work of one cycle: record what has ended, claim what is ready, start what is held; until nothing is left."""

import queue
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from padwork.protocol import rules
from padwork.roles import main_role, shared_text
from padwork.run import errands, schedule
from padwork.run.attempt import Pool, kept_report
from padwork.run.caps import Capped
from padwork.run.errands import Errand, Event
from padwork.run.landing import Lander
from padwork.run.ledger import Ledger, Stage, Work
from padwork.run.resume import held_work, reconcile
from padwork.run.state import Run
from padwork.run.thinkers import Thinkers
from padwork.run.view import Progress
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.task import Task
from padwork.workspace.errors import PadError

_LOOK_AGAIN_SECONDS = 0.5
_MOST_THINKERS = 16


class Shift:
    """Only the thread that calls `work` touches the plan. The others each run one errand and send back an event."""

    def __init__(
        self, run: Run, pool: Pool, lander: Lander, thinkers: Thinkers | None, show: Callable[[Progress], None]
    ) -> None:
        self._run, self._pool, self._lander, self._thinkers, self._show = run, pool, lander, thinkers, show
        self._store, self._journal = run.store(), run.project.journal
        self._instructions = f"{main_role(run.project.root, 'executor', chat=False).prompt}\n\n{shared_text('handoff')}"
        self._held: dict[str, Work] = held_work(self._journal)
        self._threads: dict[str, threading.Thread] = {}
        self._ended: queue.SimpleQueue[tuple[str, Event | BaseException]] = queue.SimpleQueue()
        self._asked: set[tuple[str, int]] = set()
        self._saved: Plan | None = None
        """The store hands the same plan back until someone else changes the file."""
        self._paused = False
        """Whether ready tasks wait only for a rate limit to pass."""
        self._halt: PadError | None = None
        """Why no more calls are made. What is under way still finishes and lands."""

    def resume(self, since: str) -> None:
        self._edit(partial(reconcile, self._run, self._pool, since))

    def work(self) -> None:
        events: list[Event] = []
        while True:
            self._run.worktrees.require_space()
            self._saved = self._edit(partial(self._step, events))
            self._start(self._saved)
            if not self._threads and (self._halt or not self._paused):
                break
            events = list(self._wait())
        if self._halt:
            raise self._halt

    def stop(self) -> None:
        """Once the run's group is stopped: wait for the threads, and give back the tasks that have no work to show."""
        deadline = time.monotonic() + 10
        for thread in self._threads.values():
            thread.join(max(deadline - time.monotonic(), 0))

        def give_back(plan: Plan) -> None:
            ledger = Ledger(self._run, plan, held_work(self._journal))  # Ctrl-C may have cut an edit short
            for work in list(ledger.held.values()):
                if work.stage in (Stage.ATTEMPT, Stage.PLAN) and not kept_report(self._journal, work.job):
                    ledger.give_back(work.job)

        self._store.edit(give_back)

    def _wait(self) -> Iterator[Event]:
        try:
            name, event = self._ended.get(timeout=_LOOK_AGAIN_SECONDS)
            while True:
                del self._threads[name]
                if isinstance(event, BaseException):
                    raise event
                yield event
                name, event = self._ended.get_nowait()
        except queue.Empty:
            return

    def _edit(self, event: Event) -> Plan:
        def change(plan: Plan) -> Ledger:
            ledger = Ledger(self._run, plan, self._held, has_judge=bool(self._thinkers), halt=self._halt)
            event(ledger)
            return ledger

        ledger = self._store.edit(change)
        self._held, self._halt = ledger.held, ledger.halt
        for line in ledger.news:
            self._run.say(line)
        return ledger.plan

    def _step(self, events: list[Event], ledger: Ledger) -> None:
        if ledger.plan is not self._saved:
            ledger.mend()
        for event in events:
            event(ledger)
        ledger.forget_stale()
        self._claim(ledger)

    def _claim(self, ledger: Ledger) -> None:
        plan, meter = ledger.plan, self._run.meter
        ready = [task for task in schedule.ready(plan, self._run.away) if task.id not in ledger.held]
        contested = self._journal.under("run:contested:")
        files = {
            task.id: (*task.files, *contested.get(task.id, ()))
            for task in plan.tasks.values()
            if task.role != "planner"
        }
        busy = [path for task_id in ledger.held for path in files.get(task_id, ())]
        free = meter.width - sum(work.stage is Stage.ATTEMPT for work in ledger.held.values())
        self._paused = bool(meter.pause_left and ready)
        for task in ready:
            if task.role == "planner" and not _needs_planning(plan, task):
                ledger.close(task)
            elif ledger.halt or self._paused:
                continue
            elif task.role == "planner":
                if self._thinkers:
                    ledger.claim(task, Stage.PLAN)
            elif free > 0 and not schedule.overlaps(files[task.id], busy):
                ledger.halt = meter.reached()
                if not ledger.halt:
                    ledger.claim(task, Stage.ATTEMPT, self._instructions)
                if task.id in ledger.held:
                    free -= 1
                    busy += files[task.id]

    def _start(self, plan: Plan) -> None:
        run, thinkers = self._run, self._thinkers
        for task_id, work in self._held.items():
            if work.stage is Stage.ATTEMPT:
                self._spawn(task_id, partial(errands.attempt, run, self._pool, work))
            elif work.stage is Stage.SET_ASIDE:
                self._spawn(task_id, partial(errands.set_aside, run, work))
            elif work.stage is Stage.JUDGE and thinkers:
                self._think(task_id, partial(errands.judge, run, thinkers, work))
            elif work.stage is Stage.PLAN and thinkers:
                self._think(task_id, partial(errands.split, thinkers, work))
        waiting = [work for work in self._held.values() if work.stage is Stage.LAND]
        if waiting and "landing" not in self._threads:
            self._spawn("landing", errands.landing(run, self._lander, plan, waiting))
        if thinkers:
            self._ask_about_blocked(plan, thinkers)
        states = Counter(task.mark.state for task in plan.tasks.values())
        held = [(task_id, work.job.title, str(work.stage)) for task_id, work in self._held.items()]
        self._show(Progress(states, held, run.meter.width, run.meter.usd))

    def _ask_about_blocked(self, plan: Plan, thinkers: Thinkers) -> None:
        for task in plan.tasks.values():
            is_new = task.mark.state is State.BLOCKED and (task.id, task.mark.reopened) not in self._asked
            if is_new and task.mark.reopened < rules.REOPENINGS:
                owner = task.parent if task.parent in plan.tasks else ""
                if self._think(f"unblock {owner}", partial(errands.unblock, self._run, thinkers, owner)):
                    self.heard(plan, owner)

    def heard(self, plan: Plan, owner: str) -> None:
        """Note that a Planner has been shown its blocked tasks. What it leaves blocked waits for a person."""
        blocked = (task for task in plan.tasks.values() if task.mark.state is State.BLOCKED)
        self._asked |= {(task.id, task.mark.reopened) for task in blocked if not owner or task.parent == owner}

    def _think(self, name: str, errand: Errand) -> bool:
        name = f"think {name}"
        has_room = sum(other.startswith("think ") for other in self._threads) < _MOST_THINKERS
        return has_room and not self._halt and self._spawn(name, errand)

    def _spawn(self, name: str, errand: Errand) -> bool:
        def target() -> None:
            try:
                self._ended.put((name, errand()))
            except Capped as capped:
                self._ended.put((name, partial(Ledger.stop_calling, why=capped)))
            except BaseException as error:
                self._ended.put((name, error))

        if is_new := name not in self._threads:
            self._threads[name] = threading.Thread(target=target, daemon=True)
            self._threads[name].start()
        return is_new


def _needs_planning(plan: Plan, task: Task) -> bool:
    """A sub-planner is called first, and again after anything goes wrong with its task."""
    said = plan.feedback(task.id, "handoff", "failed", "rejected", "answer")
    return not rules.children(plan, task) or (bool(said) and said[-1].kind != "handoff")
