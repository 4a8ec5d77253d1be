"""The prompts of a run: a role's text, the form of its reply, and the brief that chat would give it."""

from collections.abc import Sequence
from pathlib import Path

from padwork.checkout.findings import Flag
from padwork.protocol.briefs import executor_brief, planner_brief
from padwork.protocol.judge_briefs import audit_brief, verdict_brief
from padwork.protocol.requests import assumption_lines, requests_text
from padwork.protocol.topics import entry_lines, paragraphs
from padwork.roles import main_role, shared_text
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task


def instructions(root: Path, role: str, *reply_forms: str) -> str:
    return paragraphs([main_role(root, role, chat=False).prompt, *map(shared_text, reply_forms)])


def executor_prompt(store: Store, plan: Plan, task: Task, its_instructions: str, earlier: str) -> str:
    """`earlier` is the commit of the last attempt, if there was one."""
    ending = f"Do {task.id} now."
    if earlier:
        ending += f" The last attempt did not land. `git show {earlier[:12]}` prints it; reuse what was right."
    brief = _with_whole_requests(executor_brief(store, plan, task, ending), store, plan)
    return paragraphs([its_instructions, "# Your brief", brief])


def planner_prompt(store: Store, plan: Plan, under: str, occasion: str) -> str:
    """`under` is a sub-planner's task, or "" for the first Planner."""
    parts = [instructions(store.project.root, "planner", "decision", "run-planner")]
    if under:
        opening = f"You are the sub-planner of {under}. Plan only this task:"
        parts.append("\n".join([opening, plan.source(under), *entry_lines(plan.feedback(under))]))
    return paragraphs([*parts, _with_whole_requests(planner_brief(store, plan, occasion, under=under), store, plan)])


def task_verdict_prompt(store: Store, plan: Plan, task: Task, flags: Sequence[Flag]) -> str:
    brief = verdict_brief(store, plan, task, f"Judge {task.id} now.", [flag.text for flag in flags])
    return paragraphs([instructions(store.project.root, "judge", "verdict"), _with_whole_requests(brief, store, plan)])


def goal_verdict_prompt(store: Store, plan: Plan, evidence: str) -> str:
    brief = planner_brief(store, plan, f"## What the tool saw\n{evidence}", under="")
    return paragraphs([instructions(store.project.root, "judge", "ruling"), _with_whole_requests(brief, store, plan)])


def audit_prompt(store: Store, plan: Plan) -> str:
    brief = audit_brief(store, plan, "Audit the program now.")
    return paragraphs([instructions(store.project.root, "judge", "audit"), _with_whole_requests(brief, store, plan)])


def assumptions_prompt(plan: Plan, first_prompt: str, first_reply: str) -> str:
    """Return what follows an audit that has found something: only now does the Judge see the assumptions."""
    ending = (
        "Do not repeat your trials. Keep each finding that the request rules out, whatever was assumed. Where an"
        " assumption is as fair a reading as yours, make that finding a question. Send the whole JSON object again."
    )
    assumptions = "\n".join(["## The assumptions", *assumption_lines(plan)])
    return paragraphs([first_prompt, f"## You replied\n{first_reply}", assumptions, ending])


def _with_whole_requests(brief: str, store: Store, plan: Plan) -> str:
    """A brief names a long request as a file to read. A worktree lacks that file until it is committed."""
    named = requests_text(store.project, plan)
    return brief.replace(named, requests_text(store.project, plan, limit=float("inf")), 1)
