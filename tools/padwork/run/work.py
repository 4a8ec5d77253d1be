"""The work of one cycle: record what has ended, claim what is ready, start what is held; until nothing is left."""

import queue
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from padwork import agents
from padwork.protocol import rules
from padwork.protocol.consult import Invalid
from padwork.protocol.decision import Applied
from padwork.roles import main_role, shared_text
from padwork.run import schedule
from padwork.run.attempt import Job, Pool, Report
from padwork.run.branch import Branch
from padwork.run.caps import Capped
from padwork.run.landing import Candidate, Lander
from padwork.run.ledger import Ledger, Stage, Work
from padwork.run.resume import held_work, reconcile
from padwork.run.state import Run
from padwork.run.thinkers import Thinkers
from padwork.run.view import Progress
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Faulty
from padwork.scratchpad.task import Task
from padwork.workspace.errors import PadError

Event = Callable[[Ledger], None]

_LOOK_AGAIN_SECONDS = 0.5
_PATIENCE_SECONDS = 600
_MOST_THINKERS = 16


class Shift:
    """Only the thread that calls `work` touches the plan. The others each do one slow thing and send back an event."""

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
        self._ready = 0
        self._halt: PadError | None = None
        """Why no more calls are made. What is under way still finishes and lands."""

    def resume(self, since: str) -> None:
        self._edit([partial(reconcile, self._run, since, has_judge=bool(self._thinkers))], claim=False)

    def work(self) -> None:
        events: list[Event] = []
        while True:
            self._run.worktrees.require_space()
            self._start(self._edit(events))
            if not self._threads and (self._halt or not (self._ready and self._run.meter.pause_left)):
                break
            events = list(self._wait())
        if self._halt:
            raise self._halt

    def stop(self) -> None:
        """Once the run's group is stopped: wait for the threads, and give back the tasks that have no work to show."""
        deadline = time.monotonic() + 10
        for thread in self._threads.values():
            thread.join(max(deadline - time.monotonic(), 0))

        def give_back(ledger: Ledger) -> None:
            for task_id, work in list(ledger.held.items()):
                if work.stage in (Stage.ATTEMPT, Stage.PLAN) and not self._journal.get(f"run:report:{task_id}"):
                    ledger.give_back(work.job)

        self._store.edit(lambda plan: give_back(self._ledger(plan)))

    def _ledger(self, plan: Plan) -> Ledger:
        return Ledger(self._run, plan, self._held, has_judge=bool(self._thinkers))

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

    def _edit(self, events: list[Event], *, claim: bool = True) -> Plan:
        def change(plan: Plan) -> Ledger:
            ledger = self._ledger(plan)
            for event in events:
                event(ledger)
            ledger.forget_stale()
            if claim:
                self._claim(ledger)
            return ledger

        for waited in range(_PATIENCE_SECONDS + 1):
            try:
                ledger = self._store.edit(change)
                break
            except Faulty as fault:  # a person is in the middle of an edit
                if waited == _PATIENCE_SECONDS:
                    raise
                if not waited:
                    self._run.say(f"Waiting: {fault.cause}")
                time.sleep(1)
        self._held = ledger.held
        for line in ledger.news:
            self._run.say(line)
        return ledger.plan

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
        self._ready = len(ready)
        for task in ready:
            if task.role == "planner" and not _needs_planning(plan, task):
                ledger.claim(task, Stage.LAND)
            elif self._halt or meter.pause_left:
                continue
            elif task.role == "planner":
                if self._thinkers:
                    ledger.claim(task, Stage.PLAN)
            elif free > 0 and not schedule.overlaps(files[task.id], busy):
                self._halt = meter.reached()
                if not self._halt:
                    ledger.claim(task, Stage.ATTEMPT, self._instructions)
                    free -= task.id in ledger.held
                    busy += files[task.id] * (task.id in ledger.held)

    def _start(self, plan: Plan) -> None:
        slow = {Stage.ATTEMPT: self._attempt, Stage.SET_ASIDE: self._set_aside}
        thinking = {Stage.JUDGE: self._judge, Stage.PLAN: self._plan}
        for task_id, work in self._held.items():
            if work.stage in slow:
                self._spawn(task_id, partial(slow[work.stage], work))
            elif work.stage in thinking:
                self._think(task_id, partial(thinking[work.stage], work))
        waiting = [work for work in self._held.values() if work.stage is Stage.LAND]
        if waiting and "landing" not in self._threads:
            self._spawn("landing", self._landing(plan, waiting))
        for task in plan.tasks.values() if self._thinkers else ():
            is_new = task.mark.state is State.BLOCKED and (task.id, task.mark.reopened) not in self._asked
            if is_new and task.mark.reopened < rules.REOPENINGS:
                owner = task.parent if task.parent in plan.tasks else ""
                if self._think(f"unblock {owner}", partial(self._unblock, owner)):
                    self.heard(plan, owner)
        held = [(task_id, work.job.title, str(work.stage)) for task_id, work in self._held.items()]
        self._show(
            Progress(
                Counter(task.mark.state for task in plan.tasks.values()),
                held,
                self._run.meter.width,
                self._run.meter.usd,
            )
        )

    def heard(self, plan: Plan, owner: str) -> None:
        """Note that a Planner has been shown its blocked tasks. What it leaves blocked waits for a person."""
        blocked = (task for task in plan.tasks.values() if task.mark.state is State.BLOCKED)
        self._asked |= {(task.id, task.mark.reopened) for task in blocked if not owner or task.parent == owner}

    def _think(self, name: str, slow: Callable[[], Event]) -> bool:
        name = f"think {name}"
        has_room = sum(other.startswith("think ") for other in self._threads) < _MOST_THINKERS
        return has_room and not self._halt and self._spawn(name, slow)

    def _spawn(self, name: str, slow: Callable[[], Event]) -> bool:
        def target() -> None:
            try:
                self._ended.put((name, slow()))
            except Capped as capped:
                self._halt = capped
                self._ended.put((name, lambda ledger: None))
            except BaseException as error:
                self._ended.put((name, error))

        if is_new := name not in self._threads:
            self._threads[name] = threading.Thread(target=target, daemon=True)
            self._threads[name].start()
        return is_new

    def _attempt(self, work: Work) -> Event:
        job, key = work.job, f"run:report:{work.job.task}"
        kept = self._journal.get(key)
        if kept and kept["job"] == job.id:
            report = Report.model_validate(kept)  # landing runs its checks
        else:
            report = self._pool.run(
                job, self._run.group, lambda early: self._journal.put(key, early.model_dump(mode="json"))
            )
        self._run.meter.pace(report.answer.ending)
        try:
            agents.require_usable(report.answer)
        except PadError as error:
            self._halt = error
        return lambda ledger: ledger.attempted(job, report)

    def _judge(self, work: Work) -> Event:
        assert self._thinkers
        try:
            verdict = self._thinkers.review(work.job.task, work.job.base, work.commit, work.flags)
        except Invalid as error:
            self._run.say(f"{work.job.task} has no verdict. {error.cause}")
            verdict = None
        return lambda ledger: ledger.judged(work.job, verdict)

    def _set_aside(self, work: Work) -> Event:
        side = Branch(self._run.worktrees, f"{self._run.branch.name}-{work.job.task}")
        side.move(work.commit)
        return lambda ledger: ledger.set_aside(work.job, side.name)

    def _plan(self, work: Work) -> Event:
        assert self._thinkers
        task_id = work.job.task

        def hand_back(plan: Plan, applied: Applied) -> None:
            task = rules.in_state(plan, task_id, State.DOING)
            if not rules.waiting_for(plan, task):
                raise Invalid(f"{task_id} has no open task under it.", "add the tasks that it takes.")
            plan.note(task_id, "handoff", f"Split into {', '.join(child.id for child in rules.children(plan, task))}.")
            rules.release(plan, task_id)

        try:
            self._thinkers.plan(task_id, f"Split {task_id} into tasks now.", hand_back)
        except Invalid as error:
            return partial(Ledger.planned, job=work.job, error=f"gave no plan: {error.cause}")
        return partial(Ledger.give_back, job=work.job)

    def _unblock(self, owner: str) -> Event:
        assert self._thinkers
        try:
            self._thinkers.plan(
                owner, "Other tasks are under way. Deal with the blocked tasks now, and only with them."
            )
        except Invalid as error:
            self._run.say(error.cause)
        return lambda ledger: None

    def _landing(self, plan: Plan, waiting: list[Work]) -> Callable[[], Event]:
        jobs: dict[str, Job] = {work.job.task: work.job for work in waiting}
        batch = [Candidate(plan.tasks[work.job.task], work.commit, work.job.message) for work in waiting]
        guards = self._run.guards(plan)
        return lambda: partial(Ledger.landed, jobs=jobs, landing=self._lander.land(batch, guards))


def _needs_planning(plan: Plan, task: Task) -> bool:
    """A sub-planner is called first, and again after anything goes wrong with its task."""
    said = plan.feedback(task.id, "handoff", "failed", "rejected", "answer")
    return not rules.children(plan, task) or (bool(said) and said[-1].kind != "handoff")
