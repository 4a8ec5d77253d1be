"""Plan, work, judge: until the goal is done, the run is stuck or a cap is reached."""

from typing import NamedTuple

from padwork.agents.ask_for_json import Invalid
from padwork.checkout.results import remember
from padwork.protocol import request_stages
from padwork.protocol.guards import in_force, show_failure
from padwork.protocol.requests import record_audit
from padwork.protocol.submissions import note_test_counts
from padwork.protocol.turns import is_audit_due
from padwork.run import order
from padwork.run.caps import cap_reached
from padwork.run.landing import Lander
from padwork.run.planner_and_judge import PlannerAndJudge
from padwork.run.pool import Pool
from padwork.run.records import CYCLES, LAST_REASON, PLANNED_CYCLE
from padwork.run.scheduler import Scheduler
from padwork.run.state import Run
from padwork.run.verdict import GoalVerdict
from padwork.run.view import View
from padwork.workspace.errors import ErrorKind
from padwork.workspace.text import clip, counted, join_some, non_empty


class RunEnding(NamedTuple):
    why: str
    kind: ErrorKind | None = None
    """What kept the run from finishing. It is None when all is done."""
    fix: str = ""

    @property
    def done(self) -> bool:
        return self.kind is None


class Cycles:
    def __init__(self, run: Run, pool: Pool, view: View) -> None:
        self._run = run
        self._journal = run.journal
        self._store = run.store()
        self._lander = Lander(run)
        self._planner_and_judge = PlannerAndJudge(run)
        self.scheduler = Scheduler(run, pool, self._lander, view.show)

    def run(self, since: str) -> RunEnding:
        """`since` is the commit that the run first started from."""
        self.scheduler.resume(since)
        self._lander.require_green(in_force(self._run.guards(self._store.read())))
        if not self._run.has_judge:
            return self._work_only()
        most_cycles = self._run.project.settings.run.max_cycles
        for number in range(self._journal.read(CYCLES) + 1, most_cycles + 1):
            if ending := self._cycle(number, is_last=number == most_cycles):
                return ending
        raise cap_reached(counted(most_cycles, "cycle"), "max_cycles")

    def _work_only(self) -> RunEnding:
        self.scheduler.work()
        if faults := self._faults():
            return RunEnding(faults, ErrorKind.NOT_READY)
        return RunEnding("Every task is closed, and every check passes.")

    def _cycle(self, number: int, *, is_last: bool) -> RunEnding | None:
        """Return how the run ends, or None if another cycle may help."""
        before = self._progress()
        was_told_why = bool(self._journal.read(LAST_REASON))
        planners_failure = self._plan(number)
        self.scheduler.work()
        if self._audit():
            self.scheduler.work()
        judged = self._judge()
        self._record(number, judged)
        if judged.verdict == "done":
            return RunEnding(f"The Judge: {judged.reason}")
        is_idle = was_told_why and self._progress() == before
        if planners_failure and (is_idle or is_last or judged.verdict == "stuck"):
            fix = "`pad log attempt --full` shows its replies; `pad run` tries again."
            return RunEnding(planners_failure, ErrorKind.BAD_REPLY, fix)
        if judged.verdict == "stuck":
            return RunEnding(f"The Judge: {judged.reason}", ErrorKind.NOT_READY)
        if is_idle:
            return RunEnding(f"Cycle {number} changed nothing. The Judge: {judged.reason}", ErrorKind.NOT_READY)
        return None

    def _progress(self) -> object:
        """Return a value that differs once a cycle has changed the code, a task or a check."""
        plan = self._store.read()
        return self._run.branch.tip, list(plan.tasks.values()), plan.criteria()[1], plan.guards()

    def _plan(self, cycle: int) -> str:
        """Call the Planner, once in each cycle. Return why it failed, if it did."""
        if self._journal.read(PLANNED_CYCLE) == cycle:
            return ""
        occasion = "Plan the goal now, adding only what the board lacks."
        if reason := self._journal.read(LAST_REASON):
            occasion = f"The last cycle ended so: {reason}\nPlan what is left."
        self._run.say(f"Cycle {cycle}: planning.")
        self.scheduler.mark_shown(self._store.read(), "")
        try:
            self._planner_and_judge.plan("", occasion, lambda plan: self._journal.write(PLANNED_CYCLE, cycle))
        except Invalid as error:
            self._run.say(error.cause)
            return error.cause
        return ""

    def _audit(self) -> bool:
        """Have the request audited, if that is due and the work seems finished. Return whether that made a task."""
        if not is_audit_due(self._store, self._store.read()) or self._faults():
            return False
        self._run.say("The Judge audits the work against the request.")
        try:
            audit = self._planner_and_judge.audit()
        except Invalid as error:
            self._run.say(f"There was no audit. {error.cause}")
            return False
        points = non_empty(*map(str.strip, audit.findings))
        findings = "\n".join(f"{number}. {text}" for number, text in enumerate(points, 1))
        questions = non_empty(*map(str.strip, audit.questions))
        task = self._store.edit(lambda plan: record_audit(plan, audit.tried, findings, questions))
        self._run.say(f"The audit has {counted(len(points), 'finding')}.")
        return task is not None

    def _judge(self) -> GoalVerdict:
        """Return the Judge's verdict on the goal, corrected by what the tool knows."""
        faults = self._faults()
        try:
            judged = self._planner_and_judge.judge_goal(faults or "No task is open, and every check above passes.")
        except Invalid as error:
            return GoalVerdict(verdict="continue", reason=f"{error.cause} {faults}".strip())
        faults = faults or self._faults()  # a person may have added a task or a check meanwhile
        if judged.verdict == "done" and faults:
            return GoalVerdict(verdict="continue", reason=f"Its verdict of done is refused. {faults}")
        plan = self._store.read()
        if judged.verdict == "stuck" and order.ready(plan, self._run.absent(plan)):
            reason = f"Its verdict of stuck is refused, since a task has become ready. {faults}"
            return GoalVerdict(verdict="continue", reason=reason)
        return GoalVerdict(verdict=judged.verdict, reason=f"{judged.reason} {faults}".strip())

    def _record(self, number: int, judged: GoalVerdict) -> None:
        with self._journal.lock():
            self._journal.record("cycle", text=judged.reason, verdict=judged.verdict, number=number)
            self._journal.write(CYCLES, number)
            self._journal.write(LAST_REASON, judged.reason or "The Judge gave no reason.")
        self._run.say(f"Cycle {number}: the Judge says {judged.verdict}. {clip(judged.reason, 300)}")

    def _faults(self) -> str:
        """Say what keeps the goal from being done, or return "" if nothing does."""
        plan = self._store.read()
        open_ids = [task.id for task in plan.open_tasks()]
        unmet = request_stages.unmet_requests(plan)
        faults = []
        if open_ids:
            faults.append(f"Still open: {join_some(open_ids)}.")
        elif not plan.tasks:
            faults.append("No task was planned.")
        elif unmet:
            faults.append(f'No work has been accepted for "{unmet[-1].first_words}".')
        guards = in_force(self._run.guards(plan))
        commands = list(dict.fromkeys([*guards, *plan.criteria()[1]]))
        check = self._lander.check_tip if faults else self._lander.verify_tip
        outcome = check(commands)
        remember(self._journal, self._run.branch.tip, outcome.passed)
        note_test_counts(self._journal, outcome.passed, accepted=False)
        if failure := outcome.failure:
            remember(self._journal, self._run.branch.tip, [failure])
            what = "guard" if failure.command in guards else "success criterion"
            faults.append(show_failure(failure, f"fails, and is a {what}."))
        return " ".join(faults)
