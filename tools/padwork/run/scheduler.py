"""The work of one cycle: record what has ended, claim what is ready, start what is held, until nothing is left."""

import queue
import threading
import time
from collections import Counter
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from padwork.protocol import rules
from padwork.run import prompts, resume
from padwork.run.caps import NoMoreCalls
from padwork.run.claims import Claims
from padwork.run.events import Event, Halted
from padwork.run.holdings import Holdings
from padwork.run.jobs import Jobs
from padwork.run.landing import Lander
from padwork.run.pool import Pool
from padwork.run.records import Job, Stage, active_work, kept_report
from padwork.run.reviews import WaitingReview, waiting_reviews
from padwork.run.state import Run
from padwork.run.transitions import RunTransitions
from padwork.run.view import Progress, Row
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.workspace.errors import PadError

_LOOK_AGAIN_SECONDS = 0.5
_MOST_CONSULTATIONS = 16
_MOST_SPARE_WORKTREES = 20


class Lane(Enum):
    WORK = auto()
    CONSULT = auto()
    UNBLOCK = auto()
    LAND = auto()
    TIDY = auto()


class Slot(NamedTuple):
    """Names a thread. Only one runs for each."""

    lane: Lane
    task: str = ""


class Scheduler:
    """Only the thread that calls `work` changes what the run holds. The others each do one job and send back events."""

    def __init__(self, run: Run, pool: Pool, lander: Lander, show: Callable[[Progress], None]) -> None:
        self._run = run
        self._pool = pool
        self._lander = lander
        self._show = show
        self._jobs = Jobs(run, pool, self._note_reply)
        self._replied: set[str] = set()
        self._store = run.store()
        self._instructions = prompts.instructions(run.project.root, "executor", "handoff")
        self._active = active_work(run.journal)
        self._reviews: dict[str, WaitingReview] = {}
        self._threads: dict[Slot, threading.Thread] = {}
        self._ended: queue.SimpleQueue[tuple[Slot | None, list[Event] | BaseException]] = queue.SimpleQueue()
        self._shown_blocked: set[tuple[str, int]] = set()
        self._saved: Plan | None = None
        """The store hands the same plan back until someone else changes the file."""
        self._waits_for_limit = False
        self._halt: PadError | None = None

    def resume(self, since: str) -> None:
        """Take up what an earlier coordinator left, and the work that waits in review."""
        found = resume.look_back(self._run, self._pool, since)
        self._edit(lambda holdings: resume.reconcile(holdings, found))
        self._reviews = waiting_reviews(self._run, self._store.read())

    def work(self) -> None:
        """Return when nothing more can start. Raises the cap or the error that halted the calls, if one did."""
        events: list[Event] = []
        while True:
            self._run.worktrees.require_space()
            plan = self._edit(partial(self._step, events))
            self._saved = plan
            self._reviews = {key: review for key, review in self._reviews.items() if key not in self._active}
            self._start_jobs(plan)
            self._show_progress(plan)
            if not self._threads and (self._halt or not self._waits_for_limit):
                break
            events = self._wait()
        if self._halt:
            raise self._halt

    def stop(self) -> None:
        """Once the run's group is stopped: wait for the threads, and give back the tasks that have no work to show."""
        deadline = time.monotonic() + 10
        for thread in self._threads.values():
            thread.join(max(deadline - time.monotonic(), 0))
        journal = self._run.journal
        self._active = active_work(journal)  # Ctrl-C may have cut an edit short

        def give_back(holdings: Holdings) -> None:
            for work in self._active.values():
                has_work = kept_report(journal, work.job) or self._pool.is_under_way(work.job)
                if work.stage in (Stage.ATTEMPT, Stage.PLAN) and not has_work:
                    holdings.give_back(work.job)

        self._edit(give_back)

    def mark_shown(self, plan: Plan, owner: str) -> None:
        """Note that a Planner has been shown its blocked tasks. What it leaves blocked waits for a person."""
        for task in plan.tasks.values():
            if task.mark.state is State.BLOCKED and owner in ("", task.parent):
                self._shown_blocked.add((task.id, task.mark.reopened))

    def _edit(self, change: Callable[[Holdings], None]) -> Plan:
        def change_plan(plan: Plan) -> Holdings:
            holdings = Holdings(self._run, plan, self._active, self._halt)
            change(holdings)
            return holdings

        holdings = self._store.edit(change_plan)
        self._active = holdings.active
        self._halt = holdings.halt
        for line in holdings.news:
            self._run.say(line)
        return holdings.plan

    def _step(self, events: list[Event], holdings: Holdings) -> None:
        transitions = RunTransitions(holdings)
        if holdings.plan is not self._saved:
            transitions.repair_board()
        for event in events:
            transitions.apply(event)
        holdings.forget_stale()
        is_paused = self._run.meter.pause_left > 0
        if is_paused:
            holdings.halt = holdings.halt or self._run.meter.reached()
        claims = Claims(holdings, self._instructions)
        claims.claim_reviews(self._reviews)
        is_any_ready = claims.claim_ready(self._free_workers(holdings), is_paused=is_paused)
        self._waits_for_limit = is_paused and is_any_ready

    def _note_reply(self, job: Job) -> None:
        self._replied.add(job.id)
        self._ended.put((None, []))

    def _free_workers(self, holdings: Holdings) -> int:
        """The next Executor may start while the last one's work is checked. That takes a spare worktree.

        There are none when each would need `setup`, or when the user asked for one thing at a time.
        """
        width = self._run.meter.width
        attempts = [work.job.id for work in holdings.active.values() if work.stage is Stage.ATTEMPT]
        if width == 1 or self._run.project.settings.run.setup:
            return width - len(attempts)
        being_checked = sum(attempt in self._replied for attempt in attempts)
        return width - len(attempts) + min(being_checked, width, _MOST_SPARE_WORKTREES)

    def _start_jobs(self, plan: Plan) -> None:
        waiting = []
        for task_id, work in self._active.items():
            if work.stage is Stage.LAND:
                waiting.append((plan.tasks[task_id], work))
            elif work.stage in (Stage.JUDGE, Stage.PLAN):
                self._consult(Slot(Lane.CONSULT, task_id), partial(self._jobs.advance, work))
            else:
                self._spawn(Slot(Lane.WORK, task_id), partial(self._jobs.advance, work))
        if waiting and Slot(Lane.LAND) not in self._threads:
            self._spawn(Slot(Lane.LAND), partial(self._lander.land, waiting, self._run.guards(plan)))
        if self._run.has_judge:
            self._ask_about_blocked(plan)
        if len(waiting) == len(self._active):
            self._shed_worktrees(plan)

    def _shed_worktrees(self, plan: Plan) -> None:
        """Landing uses one core, so delete meanwhile what no task will need. What `setup` made is too dear for that."""
        worktrees = self._run.worktrees
        wanted = len(plan.open_tasks()) - len(self._active) + _MOST_SPARE_WORKTREES

        def shed() -> list[Event]:
            worktrees.shed(wanted)
            return []

        if worktrees.has_more_idle_than(wanted) and not self._run.project.settings.run.setup:
            self._spawn(Slot(Lane.TIDY), shed)

    def _ask_about_blocked(self, plan: Plan) -> None:
        for task in plan.tasks.values():
            is_new = task.mark.state is State.BLOCKED and (task.id, task.mark.reopened) not in self._shown_blocked
            if is_new and task.mark.reopened < rules.REOPENINGS:
                owner = task.parent if task.parent in plan.tasks else ""
                if self._consult(Slot(Lane.UNBLOCK, owner), partial(self._jobs.unblock, owner)):
                    self.mark_shown(plan, owner)

    def _consult(self, slot: Slot, job: Callable[[], list[Event]]) -> bool:
        """Start a job that calls a Planner or a Judge, if one may be called now."""
        under_way = sum(other.lane in (Lane.CONSULT, Lane.UNBLOCK) for other in self._threads)
        return under_way < _MOST_CONSULTATIONS and not self._halt and self._spawn(slot, job)

    def _spawn(self, slot: Slot, job: Callable[[], list[Event]]) -> bool:
        """Start the job, unless its slot is taken."""
        if slot in self._threads:
            return False

        def do_job() -> None:
            try:
                self._ended.put((slot, job()))
            except NoMoreCalls as error:
                self._ended.put((slot, [Halted(error)]))
            except BaseException as error:
                self._ended.put((slot, error))

        self._threads[slot] = threading.Thread(target=do_job, daemon=True)
        self._threads[slot].start()
        return True

    def _wait(self) -> list[Event]:
        """Return the events of every job that has ended, after waiting a little for the first."""
        events: list[Event] = []
        timeout = _LOOK_AGAIN_SECONDS
        while True:
            try:
                slot, result = self._ended.get(timeout=timeout)
            except queue.Empty:
                return events
            if slot:
                del self._threads[slot]
            if isinstance(result, BaseException):
                raise result
            events += result
            timeout = 0

    def _show_progress(self, plan: Plan) -> None:
        states = Counter(task.mark.state for task in plan.tasks.values())
        rows = [Row(task_id, work.job.title, work.stage) for task_id, work in self._active.items()]
        self._show(Progress(states, rows, self._run.meter.width, self._run.meter.usd))
