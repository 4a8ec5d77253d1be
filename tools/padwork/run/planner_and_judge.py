"""A run's Planners and Judges. Each call is a fresh context, in a worktree whose changes are thrown away."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from padwork import agents
from padwork.agents.answer import Answer, Ending
from padwork.agents.ask_for_json import Invalid, ModelReply, consult
from padwork.agents.decision import Applied, Decision, apply, describe
from padwork.agents.look_up import repository_map
from padwork.checkout.batch import run_checks
from padwork.checkout.diff import changed_files
from padwork.checkout.trees import Work
from padwork.checkout.worktrees import Worktree
from padwork.llm import PROVIDERS, Message, ask_model
from padwork.protocol import rules
from padwork.protocol.guards import show_failure
from padwork.run import prompts
from padwork.run.caps import NoMoreCalls
from padwork.run.records import ActiveWork
from padwork.run.state import Run
from padwork.run.verdict import Audit, GoalVerdict, TaskVerdict
from padwork.scratchpad.board import CLOSED, State
from padwork.scratchpad.plan import Plan
from padwork.workspace.errors import PadError
from padwork.workspace.process import Stopped
from padwork.workspace.text import join_some

MOST_DEPTH = 5
_LABELS = {"user": "\n\n## The tool answers\n", "assistant": "\n\n## You replied\n"}

R = TypeVar("R", bound=ModelReply)
T = TypeVar("T")


class _Call(NamedTuple):
    role: str
    task: str
    commit: str
    """What its worktree holds."""
    prompt: str
    may_run_programs: bool = False


class PlannerAndJudge:
    """Every method raises `Invalid` when its agent crashes, or gives nothing usable in two tries."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._project = run.project

    def plan(self, under: str, occasion: str, then: Callable[[Plan], None] = lambda plan: None) -> None:
        """Call the Planner, or the sub-planner of the task `under`, and apply its reply. `then` joins that edit."""
        store = self._run.store()
        seen = store.read()
        speaker = f"Planner of {under}" if under else "Planner"

        def use(decision: Decision, worktree: Worktree) -> None:
            def change(plan: Plan) -> Applied:
                _require_allowed(plan, decision, under)
                applied = apply(store, plan, decision.model_copy(update={"goal": ""}), seen, under)
                if decision.message.strip():
                    plan.note(under, "message", decision.message)
                then(plan)
                return applied

            if decision.guards:
                store.rehearse(change)
                self._require_passing(decision.guards, worktree)
            for line in describe(store.edit(change)._replace(checks=[])):
                self._run.say(f"{speaker}: {line}")

        prompt = prompts.planner_prompt(store, seen, under, occasion)
        self._consult(_Call("planner", under, self._run.branch.tip, prompt), Decision, use)

    def _require_passing(self, guards: Sequence[str], worktree: Worktree) -> None:
        worktree.reset(self._run.branch.tip)
        failure = worktree.crowd.run(lambda: run_checks([], guards, worktree.runner()).failure, bool)
        if failure:
            raise Invalid(f"A guard must pass today: {show_failure(failure, 'fails.')}", "make it a task's check.")

    def judge_task(self, work: ActiveWork) -> TaskVerdict:
        store = self._run.store()
        plan = store.read()
        task = plan.task(work.job.task)
        call = _Call("judge", task.id, work.commit, prompts.task_verdict_prompt(store, plan, task, work.flags))
        return self._consult(call, TaskVerdict, lambda reply, _: reply.require_whole())

    def judge_goal(self, evidence: str) -> GoalVerdict:
        store = self._run.store()
        tip = self._run.branch.tip
        changed = join_some(map(str, changed_files(self._run.worktrees.trees, Work("HEAD", tip))), 40)
        evidence += f"\nFiles that differ from the user's HEAD: {changed or 'none'}"
        call = _Call("judge", "", tip, prompts.goal_verdict_prompt(store, store.read(), evidence))
        return self._consult(call, GoalVerdict, lambda reply, _: reply.require_whole())

    def audit(self) -> Audit:
        """Have the program tried against the request. The assumptions are shown only once there are findings."""
        store = self._run.store()
        plan = store.read()
        call = _Call("judge", "", self._run.branch.tip, prompts.audit_prompt(store, plan), may_run_programs=True)
        audit = self._consult(call, Audit, lambda reply, _: reply.require_whole())
        if not (audit.findings and plan.assumptions):
            return audit
        prompt = prompts.assumptions_prompt(plan, call.prompt, audit.model_dump_json(exclude={"read"}))
        try:
            return self._consult(call._replace(prompt=prompt), Audit, lambda reply, _: reply.require_whole())
        except Invalid:
            return audit  # the request outranks the assumptions

    def _consult(self, call: _Call, form: type[R], use: Callable[[R, Worktree], T]) -> T:
        with self._run.worktrees.lease(self._run.group) as worktree:
            worktree.reset(call.commit)
            prompt = f"{call.prompt}\n\n{repository_map(worktree.root)}"

            def ask(messages: Sequence[Message], schema: dict[str, Any]) -> str:
                return self._ask_until_answered(call, worktree, messages, schema)

            return consult(ask, prompt, form, lambda reply: use(reply, worktree), worktree.root, self._run.store())

    def _ask_until_answered(
        self, call: _Call, worktree: Worktree, messages: Sequence[Message], schema: dict[str, Any]
    ) -> str:
        """Return the agent's reply, after waiting out any rate limit."""
        run = self._run
        prompt = messages[0].text + "".join(_LABELS[message.role] + message.text for message in messages[1:])
        while True:
            if run.group.stopped.wait(run.meter.pause_left):
                raise Stopped
            run.meter.take_call()
            run.journal.record("prompt", call.task, prompt, role=call.role)
            began = time.time()
            if agents.choose(self._project.settings, call.role).agent in PROVIDERS:
                answer = self._ask_provider(call, messages, schema)
            else:
                answer = self._ask_agent(call, worktree, prompt)
            run.meter.pace(answer.ending)
            details = {"role": call.role, "worker": call.role, "began": began, "ended": time.time()}
            said = f"{answer.text}\n{answer.error}".strip()
            run.journal.record("attempt", call.task, said, outcome=answer.ending, **details)
            if answer.ending is Ending.UNUSABLE:
                why = agents.unusable(answer)
                raise NoMoreCalls(why.cause, why.fix, why.kind)
            if answer.ending is Ending.FAILED:
                raise Invalid(f"The {call.role.title()} {answer.error}")
            if answer.ending is Ending.REPLIED:
                return answer.text

    def _ask_agent(self, call: _Call, worktree: Worktree, prompt: str) -> Answer:
        settings = self._project.settings
        agent = agents.choose(settings, call.role)
        env = worktree.agent_env(call.role, call.task)
        timeout = settings.run.attempt_timeout
        writes = call.may_run_programs
        answer = Answer(agent=agent.agent)  # a call that a stop cuts short is counted as unpriced
        try:
            answer = agents.call(agent, prompt, worktree.root, env, timeout, worktree.group, writes=writes)
        finally:
            self._run.meter.record_and_charge(call.role, call.task, answer)
        return answer

    def _ask_provider(self, call: _Call, messages: Sequence[Message], schema: dict[str, Any]) -> Answer:
        agent = agents.choose(self._project.settings, call.role)
        chosen: dict[str, Any] = {"provider": agent.agent, "model": agent.model, "effort": agent.effort}
        try:
            said = ask_model(self._project, messages, schema=schema, role=call.role, task=call.task, **chosen)
        except PadError as error:
            return agents.failed_call(error, agent.agent)
        self._run.meter.charge(said.usd)  # `ask_model` has recorded the call
        return Answer(said.text, agent=said.provider, model=said.model, usd=said.usd)


def _require_allowed(plan: Plan, decision: Decision, under: str) -> None:
    """Refuse what a Planner may not do with nobody watching."""
    if decision.accept or decision.reject:
        raise Invalid("In a run the tool lands work.", "leave `accept` and `reject` empty.")
    if under and (decision.challenges or decision.criteria or decision.criteria_checks):
        raise Invalid("Those sections are the first Planner's.", "leave challenges and criteria empty.")
    splits_further = any(new.model_dump()["role"].strip().lower() == "planner" for new in decision.add)
    if splits_further and under.count(".") + 2 >= MOST_DEPTH:
        raise Invalid(f"Plans go {MOST_DEPTH} levels deep at most.", "split it into tasks for Executors.")
    for about in (*decision.amend, *decision.answer, *decision.drop):
        task = plan.task(about.id)
        if under and not task.id.startswith(f"{under}."):
            raise Invalid(f"{task.id} is not yours.", f"touch only the tasks under {under}.")
        if task.state in CLOSED:
            raise Invalid(f"{task.id} is {task.state}.", "add a task instead; it may `replace` this one.")
        if task.state is State.BLOCKED and task.mark.reopened >= rules.REOPENINGS:
            raise Invalid(f"{task.id} has been reopened twice, and now waits for a person.", "leave it.")
