"""`pad show`: a task or a section, whole."""

from typing import Any

from padwork.protocol.guards import guard_lines, guards_for
from padwork.protocol.requests import assumption_lines, requests_text
from padwork.scratchpad.board import CLOSED, write_line
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan, normal_id
from padwork.scratchpad.reading import Reading
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.reply import Reply


def show(store: Store, name: str, with_diff: bool = False) -> Reply:
    plan = store.read()
    if section := _show_section(store, plan, name.lower()):
        return section
    task_id = normal_id(name)
    source = plan.archived if task_id not in plan.tasks and plan.find(task_id) else plan
    task = source.tasks.get(task_id) or plan.task(name)
    return _show_diff(store, plan, source, task) if with_diff else _show_task(store, plan, source, task)


def _show_section(store: Store, plan: Plan, name: str) -> Reply | None:
    if name == "guards":
        guards = guards_for(store, plan)
        return Reply("\n".join(guard_lines(guards)) or "No guards.", guards)
    part = Part.REQUESTS if name == "request" else Part.__members__.get(name.upper())
    if not part:
        return None
    if part is Part.REQUESTS:
        text = requests_text(store.project, plan, limit=float("inf"))
    elif part is Part.ASSUMPTIONS:
        text = "\n".join(assumption_lines(plan))
    else:
        text = plan.prose(part)
    return Reply(text or "Empty.", {"section": part, "text": text})


def _show_task(store: Store, plan: Plan, source: Reading, task: Task) -> Reply:
    state = write_line(task.id, "", task.mark._replace(state=task.state)).partition(" · ")[2]
    lines = [source.source(task.id), "", f"State: {state}" if source is plan else f"State: {state} · archived"]
    data: dict[str, Any] = task._asdict() | {"state": task.state, "mark": task.mark._asdict()}
    if task.mark.proof:
        from padwork.protocol.evidence import describe_proof, evidence

        found = evidence(store, plan, task)
        if found.submission:
            lines += [describe_proof(found.proof), *(f"Flag: {flag.text}." for flag in found.flags)]
            data["flags"] = [flag._asdict() for flag in found.flags]
            data["results"] = [result._asdict() for result in found.submission.results]
    entries = source.feedback(task.id)
    data["feedback"] = [{"kind": entry.kind, "text": entry.text} for entry in entries]
    return Reply("\n".join(lines + [f"- {entry.kind}: {entry.text}" for entry in entries]), data)


def _show_diff(store: Store, plan: Plan, source: Reading, task: Task) -> Reply:
    from padwork.checkout.diff import diff_text
    from padwork.checkout.working_files import WorkingFiles
    from padwork.protocol import attempts

    files = WorkingFiles(store.project)
    snapshot = files.snapshot()
    now = snapshot.tree
    its_attempts = attempts.known_attempts(store.project, files.trees, plan, task)
    work = attempts.sum_of(files.trees, its_attempts, now)
    if its_attempts and not now and not work:
        cause = "The working files cannot be read as a tree here, since nothing can be written."
        raise PadError(cause, "`git diff` shows the uncommitted work.", ErrorKind.READ_ONLY)
    if not work:
        cause = f"No change of {task.id}'s is known: it has not started, it was undone, or its record is lost."
        raise PadError(cause, "`git diff` shows the uncommitted work.", ErrorKind.NOT_FOUND)
    diff = diff_text(files.trees, work, snapshot.ignores)
    parts = [source.source(task.id), diff or "It has changed no file."]
    if its_attempts[0].owner == attempts.HISTORY:
        parts.insert(1, "It was done in another checkout, so this is inferred from the commits that hold it.")
    if task.state not in CLOSED:
        for gap in attempts.gaps_since(store.project.journal, task.id, now):
            parts += ["Changed since it started, outside any task:", diff_text(files.trees, gap, snapshot.ignores)]
    return Reply("\n\n".join(parts), {"id": task.id, "diff": diff})
