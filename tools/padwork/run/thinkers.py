"""A run's Planners and Judges. Each call is a fresh context, in a worktree whose changes are thrown away."""

import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from padwork import agents
from padwork.agents.answer import Answer, Ending, failure
from padwork.agents.ask_for_json import Invalid, Shape, consult
from padwork.agents.decision import Applied, Decision, apply, describe
from padwork.agents.look_up import repository_map
from padwork.checkout.batch import run_checks
from padwork.checkout.diff import changed_files
from padwork.checkout.trees import Trees, Work
from padwork.checkout.worktrees import Worktree
from padwork.llm import PROVIDERS, Message, RateLimited, ask_model
from padwork.protocol import rules
from padwork.protocol.briefs import planner_brief
from padwork.protocol.guards import show_failure
from padwork.protocol.judge_briefs import verdict_brief
from padwork.roles import main_role, shared_text
from padwork.run.state import Run
from padwork.run.verdict import Ruling, Verdict
from padwork.scratchpad.board import CLOSED, State
from padwork.scratchpad.plan import Plan
from padwork.workspace.errors import PadError
from padwork.workspace.process import Stopped
from padwork.workspace.text import clip, join_some

MOST_DEPTH = 5

S = TypeVar("S", bound=Shape)
T = TypeVar("T")


class Thinkers:
    def __init__(self, run: Run) -> None:
        self._run, self._project = run, run.project
        self._agents = {role: agents.choose(run.project.settings, role) for role in ("planner", "judge")}

    def plan(self, under: str, occasion: str, then: Callable[[Plan, Applied], None] | None = None) -> None:
        """Call the Planner, or the sub-planner of the task `under`, and apply its reply. `then` joins that edit."""
        store = self._run.store()
        seen = store.read()
        prompt = [planner_brief(store, seen, occasion, under=under)]
        if under:
            said = [f"{entry.kind.title()}: {clip(entry.text, 1000)}" for entry in seen.feedback(under)[-5:]]
            prompt.insert(
                0, "\n".join([f"You are the sub-planner of {under}. Plan only this task:", seen.source(under), *said])
            )

        def use(decision: Decision, worktree: Worktree) -> None:
            def change(plan: Plan) -> Applied:
                _require_allowed(plan, decision, under)
                applied = apply(store, plan, decision.model_copy(update={"goal": ""}), seen, under)
                if decision.message.strip():
                    plan.note(under, "message", clip(decision.message, 1000))
                if then:
                    then(plan, applied)
                return applied

            if decision.guards:
                store.rehearse(change)
                self._require_passing(decision.guards, worktree)
            for line in describe(store.edit(change)._replace(checks=[])):
                self._run.say(f"Planner{under and f' of {under}'}: {line}")

        self._consult("planner", under, self._run.branch.tip, ["decision", "run-planner"], prompt, Decision, use)

    def _require_passing(self, guards: Sequence[str], worktree: Worktree) -> None:
        worktree.reset(self._run.branch.tip, self._run.group)
        if failed := run_checks([], guards, worktree.runner(self._run.group)).failure:
            raise Invalid(f"A guard must pass today: {show_failure(failed, 'fails.')}", "make it a task's check.")

    def review(self, task_id: str, commit: str, flags: Sequence[str]) -> Verdict:
        store = self._run.store()
        plan = store.read()
        ending = f"Judge {task_id}. Its work is commit {commit[:12]}."
        brief = verdict_brief(store, plan, plan.task(task_id), ending, flags)
        return self._consult("judge", task_id, commit, ["verdict"], [brief], Verdict, lambda reply, _: reply.whole())

    def rule(self, evidence: str) -> Ruling:
        store = self._run.store()
        changed = join_some(
            [str(change) for change in changed_files(Trees.of(self._project), Work("HEAD", self._run.branch.tip))], 40
        )
        seen = (
            f"## What the tool saw\n{evidence}\nFiles that differ from the user's HEAD: {clip(changed, 2000) or 'none'}"
        )
        prompt = [planner_brief(store, store.read(), seen, under="")]
        return self._consult(
            "judge", "", self._run.branch.tip, ["ruling"], prompt, Ruling, lambda reply, _: reply.whole()
        )

    def _consult(
        self,
        role: str,
        task: str,
        commit: str,
        rules_of_reply: Sequence[str],
        parts: Sequence[str],
        shape: type[S],
        use: Callable[[S, Worktree], T],
    ) -> T:
        """Raises `Invalid` when two tries gave nothing usable."""
        head = [main_role(self._project.root, role, chat=False).prompt, *map(shared_text, rules_of_reply)]
        with self._run.worktrees.lease() as worktree:
            worktree.reset(commit, self._run.group)
            prompt = "\n\n".join([*head, *parts, repository_map(worktree.root)])

            def ask(messages: Sequence[Message], schema: dict[str, Any]) -> str:
                return self._call(role, task, worktree, messages, schema)

            return consult(ask, prompt, shape, lambda reply: use(reply, worktree), worktree.root)

    def _call(
        self, role: str, task: str, worktree: Worktree, messages: Sequence[Message], schema: dict[str, Any]
    ) -> str:
        run, settings = self._run, self._agents[role]
        labels = {"user": "\n\n## The tool answers\n", "assistant": "\n\n## You replied\n"}
        prompt = messages[0].text + "".join(labels[message.role] + message.text for message in messages[1:])
        while True:
            if run.group.stopped.wait(run.meter.pause_left):
                raise Stopped
            run.meter.take_call()
            self._project.journal.record("prompt", task, prompt, role=role)
            began = time.time()
            if settings.agent in PROVIDERS:
                answer = self._ask_provider(role, task, messages, schema)
            else:
                env, timeout = worktree.agent_env(role, task), self._project.settings.run.attempt_timeout
                answer = agents.call(settings, prompt, worktree.root, env, timeout, run.group, writes=False)
            run.meter.charge(role, task, answer, recorded=settings.agent in PROVIDERS)
            run.meter.pace(answer.ending)
            details = {"role": role, "worker": role, "began": began, "ended": time.time(), "outcome": answer.ending}
            self._project.journal.record("attempt", task, f"{answer.text}\n{answer.error}".strip(), **details)
            if answer.ending is Ending.UNUSABLE:
                raise agents.unusable(answer)
            if answer.ending is Ending.FAILED:
                raise Invalid(f"The {role.title()} {answer.error}")
            if answer.ending is Ending.REPLIED:
                return answer.text

    def _ask_provider(self, role: str, task: str, messages: Sequence[Message], schema: dict[str, Any]) -> Answer:
        settings = self._agents[role]
        chosen: dict[str, Any] = {"provider": settings.agent, "model": settings.model, "effort": settings.effort}
        try:
            said = ask_model(self._project, messages, schema=schema, role=role, task=task, **chosen)
        except RateLimited as error:
            return Answer(error=error.cause, ending=Ending.LIMITED, agent=settings.agent)
        except PadError as error:
            return Answer(error=f"failed: {error.cause}", ending=failure(error.cause), agent=settings.agent)
        return Answer(said.text, agent=said.provider, model=said.model, usd=said.usd)


def _require_allowed(plan: Plan, decision: Decision, under: str) -> None:
    """What a Planner may do with nobody watching."""
    if decision.accept or decision.reject:
        raise Invalid("In a run the tool lands work.", "leave `accept` and `reject` empty.")
    if under and (decision.challenges or decision.criteria or decision.criteria_checks):
        raise Invalid("Those sections are the first Planner's.", "leave challenges and criteria empty.")
    if under.count(".") + 2 >= MOST_DEPTH and any(
        new.model_dump()["role"].strip().lower() == "planner" for new in decision.add
    ):
        raise Invalid(f"Plans go {MOST_DEPTH} levels deep at most.", "split it into tasks for Executors.")
    for task in (plan.task(about.id) for about in (*decision.amend, *decision.answer, *decision.drop)):
        if under and not task.id.startswith(f"{under}."):
            raise Invalid(f"{task.id} is not yours.", f"touch only the tasks under {under}.")
        if task.state in CLOSED:
            raise Invalid(f"{task.id} is {task.state}.", "add a task instead; it may `replace` this one.")
        if task.state is State.BLOCKED and task.mark.reopened >= rules.REOPENINGS:
            raise Invalid(f"{task.id} has been reopened twice, and now waits for a person.", "leave it.")
