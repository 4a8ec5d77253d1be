"""`pad run`: plan, work, judge, until the goal is done, the run is stuck or a cap is reached."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import NamedTuple

from padwork import agents
from padwork.agents.ask_for_json import Invalid
from padwork.checkout.merged import TASK_TRAILER
from padwork.checkout.worktrees import Worktrees
from padwork.llm.variables import Variables
from padwork.protocol import rules
from padwork.protocol.guards import in_force, show_failure, unmerged
from padwork.run import preflight, schedule
from padwork.run.attempt import LocalPool, Pool
from padwork.run.branch import Branch
from padwork.run.caps import Capped, Meter
from padwork.run.landing import Lander
from padwork.run.state import Run
from padwork.run.summary import summarise
from padwork.run.thinkers import Thinkers
from padwork.run.view import View
from padwork.run.work import Shift
from padwork.scratchpad.board import State
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store, refuse_faults, refuse_unattended
from padwork.scratchpad.text import escape
from padwork.workspace.errors import PadError
from padwork.workspace.process import Group
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply
from padwork.workspace.text import clip, join_some, non_empty

_OLDER = "Before that:"


class Options(NamedTuple):
    goal: str = ""
    workers: int = 0
    branch: str = ""
    work_only: bool = False
    from_head: bool = False


class Cycles:
    def __init__(self, run: Run, pool: Pool, options: Options, view: View) -> None:
        self._run, self._journal = run, run.project.journal
        self._lander = Lander(run.worktrees, run.branch, run.group)
        self._thinkers = None if options.work_only else Thinkers(run)
        self.shift = Shift(run, pool, self._lander, self._thinkers, view.show)

    def go(self, since: str) -> tuple[bool, str]:
        """Whether all is done, and why the run ended."""
        run = self._run
        self.shift.resume(since)
        self._lander.require_green(in_force(run.guards(run.store().read()), []))
        if not self._thinkers:
            self.shift.work()
            faults = self._faults()
            return not faults, faults or "Every task is closed, and every check passes."
        while (cycle := self._journal.get("run:cycles", 0) + 1) <= run.project.settings.run.max_cycles:
            self._plan(self._thinkers, cycle)
            self.shift.work()
            verdict, reason = self._judge(self._thinkers)
            with self._journal.lock():
                self._journal.record("cycle", text=reason, verdict=verdict, number=cycle)
                self._journal.put("run:cycles", cycle)
                self._journal.put("run:reason", reason)
            run.say(f"Cycle {cycle}: the Judge says {verdict}. {clip(reason, 300)}")
            if verdict != "continue":
                return verdict == "done", f"The Judge: {clip(reason, 600)}"
        raise Capped(f"{cycle - 1} cycles", "max_cycles")

    def _plan(self, thinkers: Thinkers, cycle: int) -> None:
        if self._journal.get("run:planned") == cycle:
            return
        reason = self._journal.get("run:reason")
        occasion = (
            f"The last cycle ended so: {clip(reason, 3000)}\nPlan what is left."
            if reason
            else "Plan the goal now, adding only what the board lacks."
        )
        self._run.say(f"Cycle {cycle}: planning.")
        self.shift.heard(self._run.store().read(), "")
        try:
            thinkers.plan("", occasion, lambda *_: self._journal.put("run:planned", cycle))
        except Invalid as error:
            self._run.say(error.cause)

    def _faults(self) -> str:
        """What keeps the goal from being done."""
        plan = self._run.store().read()
        open_ids = [task.id for task in plan.open_tasks()]
        guards = in_force(self._run.guards(plan), [])
        failure = self._lander.check_tip([*guards, *plan.criteria()[1]])
        faults = non_empty(
            open_ids and f"Still open: {join_some(open_ids)}.", not plan.tasks and "No task was planned."
        )
        if failure:
            what = "guard" if failure.command in guards else "success criterion"
            faults.append(show_failure(failure, f"fails, and is a {what}."))
        return " ".join(faults)

    def _judge(self, thinkers: Thinkers) -> tuple[str, str]:
        faults = self._faults()
        try:
            ruling = thinkers.rule(clip(faults, 2000) or "No task is open, and every check listed above passes.")
        except Invalid as error:
            return "continue", f"{error.cause} {faults}"
        faults = faults or self._faults()  # a person may have added a task or a check meanwhile
        if ruling.verdict == "done" and faults:
            return "continue", f"Its verdict of done is refused. {faults}"
        if ruling.verdict == "stuck" and schedule.ready(self._run.store().read(), self._run.away):
            return "continue", f"Its verdict of stuck is refused, since a task has become ready. {faults}"
        return str(ruling.verdict), f"{ruling.reason} {faults}".strip()


def run_goal(
    project: Project, options: Options, view: View, open_pool: Callable[[Worktrees], Pool] | None = None
) -> Reply:
    refuse_unattended()
    store = Store(project, view.say)
    plan = refuse_faults(store.read(), project)
    if not (plan.tasks if options.work_only else options.goal.strip() or plan.tasks or plan.prose(Part.GOAL)):
        raise PadError(
            "There is nothing to do.", 'add tasks first, or give a goal without --work-only: `pad run "..."`.'
        )
    with preflight.only_one(project, "run"), ExitStack() as cleanup:
        head = preflight.require_fit(project, plan, from_head=options.from_head)
        _require_agents(project, plan, executors=not open_pool, thinkers=not options.work_only)
        Variables(project.root)  # learns the keys in the .env files, so that they are hidden too
        preflight.prepare_process()
        worktrees = Worktrees(project, "run")
        worktrees.clear()
        cleanup.callback(worktrees.clear)
        pool = (open_pool or LocalPool)(worktrees)
        cleanup.callback(pool.close)
        identity = preflight.identify(project, plan, head, options.branch, new_goal=_is_new(options.goal, plan))
        branch = Branch(worktrees, identity.branch)
        branch.start_from(head)
        store.edit(lambda plan: _take_over(plan, options))
        elsewhere = unmerged(project, plan).keys() - branch.landed(TASK_TRAILER, head).keys()
        away = frozenset(task_id for task_id in elsewhere if plan.tasks[task_id].state is State.DONE)
        caps = project.settings.run
        meter = Meter(project, options.workers or caps.workers, caps.max_calls or 100 + 3 * identity.open_tasks)
        run = Run(project, branch, worktrees, meter, Group(), away, view.say)
        return _finish(run, identity, head, *_until_it_ends(run, Cycles(run, pool, options, view), identity.base))


def _require_agents(project: Project, plan: Plan, *, executors: bool, thinkers: bool) -> None:
    """Each role that will be called on this machine has an agent."""
    named = {task.role for task in plan.tasks.values()} - {"", "planner", "judge"}
    for role in ["executor", *sorted(named)] if executors else []:
        agents.choose(project.settings, role)
    for role in ["planner", "judge"] if thinkers else []:
        agents.choose(project.settings, role)


def _is_new(goal: str, plan: Plan) -> bool:
    """Whether the present goal lacks these lines."""
    current = plan.prose(Part.GOAL).partition(f"\n\n{_OLDER}\n")[0]
    return bool(goal.strip()) and f"\n{goal.strip()}\n" not in f"\n{current}\n"


def _take_over(plan: Plan, options: Options) -> None:
    """Put the goal above any older one, and take the task that chat left in progress."""
    if _is_new(options.goal, plan):
        older = ["", _OLDER, "", *plan.document.lines(Part.GOAL)] if plan.prose(Part.GOAL) else []
        plan.document.replace(Part.GOAL, escape(options.goal).split("\n") + older)
    for task in [] if options.from_head else rules.current(plan):
        rules.release(plan, task.id)


def _until_it_ends(run: Run, cycles: Cycles, since: str) -> tuple[bool, str]:
    run.say(f"Working on {run.branch.name}.")
    try:
        with preflight.stopped_by_signals():
            return cycles.go(since)
    except KeyboardInterrupt:
        return False, "Stopped. `pad run` resumes."
    except (PadError, OSError) as error:
        return False, str(error)
    finally:
        run.group.stop()
        with suppress(PadError, OSError):  # on a full disk; the next run sorts it out
            cycles.shift.stop()


def _finish(run: Run, identity: preflight.Identity, head: str, done: bool, why: str) -> Reply:
    run.worktrees.clear()
    journal = run.project.journal
    plan = Store(run.project).peek()
    reply = summarise(run, plan, identity.began, done=done, why=why)
    run.branch.delete_sides(
        {task.id for task in plan.tasks.values() if task.mark.branch == run.branch.name and task.state is State.DONE}
    )
    with suppress(PadError):
        journal.record("run", text=why, branch=run.branch.name, done=done, began=identity.began)
        if done or not journal.get("run:calls"):
            journal.forget("run:")
    if run.branch.tip == head:
        run.branch.delete()
    return reply
