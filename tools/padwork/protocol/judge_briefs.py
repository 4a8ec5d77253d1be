"""What a reviewer is told: the Judge for an audit or for a verdict on one task, and the Planner for its review."""

from collections.abc import Sequence

from padwork.checkout.diff import diff_text
from padwork.checkout.findings import FlagKind
from padwork.checkout.protected import is_test, may_configure_checks
from padwork.checkout.snapshot import Snapshot
from padwork.checkout.trees import Work
from padwork.checkout.working_files import WorkingFiles
from padwork.protocol import attempts
from padwork.protocol.budget import Topic, fit
from padwork.protocol.evidence import Evidence, describe_proof, evidence
from padwork.protocol.requests import requests_text
from padwork.protocol.topics import FROM_THE_PLANNER, assumptions_topic, entry_lines, paragraphs, prose_topic
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span
from padwork.workspace.text import clip, join_some, non_empty, size

JUDGE_BYTES = 12_000
_FILES_NAMED = 60
_EARLIER_TESTS_BYTES = 8000
_ABOUT_TESTS = (FlagKind.TESTS_CHANGED, FlagKind.FEWER_TESTS, FlagKind.CONFIGURATION_CHANGED)


def audit_brief(store: Store, plan: Plan, ending: str) -> str:
    """Give the requests and how to run the program. The plan, the handoffs and the diff would lead the Judge."""
    standing = [f"- The project's own check: {code_span(guard.command)}" for guard in plan.guards() if not guard.task]
    where = "The project's own programs are in `.venv` or `node_modules/.bin`, if it has one. Its README says the rest."
    topics = [
        Topic("How to run the program", [where, *standing], 900, "pad show guards"),
        prose_topic(plan, Part.TOOLS, "This project's tools", 900),
    ]
    return paragraphs([requests_text(store.project, plan), *fit(topics, JUDGE_BYTES - size(ending) - 10), ending])


def review_text(store: Store, plan: Plan, task: Task, found: Evidence) -> str:
    """Give the task whole, its flags, its proof and its files, and all that was said about it."""
    edited = store.project.journal.events(task=task.id, kind="edited", limit=5)
    taken_out = [code_span(event.text) for event in edited if event.text not in task.own_checks]
    changed = join_some(map(str, found.changes), _FILES_NAMED)
    lines = non_empty(
        plan.source(task.id),
        *(f"Flag, so accepting takes a note: {flag.text}." for flag in found.flags),
        describe_proof(found.proof),
        taken_out and f"Taken out by hand before it started: {join_some(taken_out)}",
        changed and f"Changed: {changed}. `pad show {task.id} --diff`",
        found.outside and f"Changed since, outside any task: {join_some(map(str, found.outside))}",
        *entry_lines(plan.feedback(task.id, *FROM_THE_PLANNER, "question", "retired", "handoff")),
    )
    return "\n".join([*lines, ""])


def changes_to_earlier_tests(
    store: Store, plan: Plan, task: Task, found: Evidence, files: WorkingFiles, now: Snapshot
) -> str:
    """Return the part of the diff that a flag about tests is about, so that the reviewer need not ask for all of it."""
    if not any(flag.kind in _ABOUT_TESTS for flag in found.flags):
        return ""
    work = attempts.work_of(store.project, files.trees, plan, task, now.tree)
    if not work:
        return ""
    paths = []
    for change in found.changes:
        earlier_path = change.old_path or change.path
        if may_configure_checks(earlier_path) or (change.status != "A" and is_test(earlier_path)):
            paths += [files.trees.in_repository(path) for path in (earlier_path, change.path)]
    diff = diff_text(files.trees, Work(work.before, files.trees.overlay(work.before, work.after, paths)), now.ignores)
    if not diff or size(diff) > _EARLIER_TESTS_BYTES:
        return ""
    return f"What it changed in earlier tests and their configuration:\n{diff}\n"


def verdict_brief(store: Store, plan: Plan, task: Task, ending: str, reasons: Sequence[str] = ()) -> str:
    """Give one task with its evidence and its diff. `reasons` are a run's own for wanting a verdict."""
    files = WorkingFiles(store.project)
    now = files.snapshot()
    found = evidence(store, plan, task, files.trees, "" if task.mark.branch else now.tree)
    work = attempts.work_of(store.project, files.trees, plan, task, now.tree)
    diff = work and diff_text(files.trees, work, now.ignores)
    other_reasons = [reason for reason in reasons if all(reason != flag.text for flag in found.flags)]
    printed = [
        f"{clip(code_span(result.command), 200)} passed:\n{clip(result.output, 500, keep_end=True)}".strip()
        for result in (found.submission.results if found.submission else [])
    ]
    topics = [
        Topic("Why it needs a verdict", [f"- {reason}" for reason in other_reasons], 900, f"pad show {task.id}"),
        prose_topic(plan, Part.GOAL, "Goal", 600),
        assumptions_topic(plan),
        Topic("What its checks printed", printed, 1200, f"pad show {task.id} --json", grows=False),
        prose_topic(plan, Part.TOOLS, "This project's tools", 400),
        Topic(
            "The diff",
            non_empty(diff),
            7000,
            f"pad show {task.id} --diff",
        ),
    ]
    whole = [review_text(store, plan, task, found).rstrip(), requests_text(store.project, plan)]
    return paragraphs([*whole, *fit(topics, JUDGE_BYTES - size(ending) - 10), ending])
