"""`pad summary`: the goal as a pull request's description."""

import re

from padwork.protocol import request_stages
from padwork.protocol.evidence import evidence
from padwork.protocol.requests import audit_summary, questions_for_the_user, words_of
from padwork.protocol.standing import standing
from padwork.protocol.turns import describe_audit
from padwork.scratchpad.board import State
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span, fits_code_span
from padwork.workspace.reply import Reply
from padwork.workspace.secrets import redact
from padwork.workspace.text import clip, join_some, non_empty, one_line

_MOST_BYTES = 60_000  # GitHub takes 65,536 characters
_MARKUP = re.compile(r"(?P<code>(?<!`)`[^`]+`(?!`))|(?P<mention>[@#](?=\w))|[\\`*_\[\]<>~|&#]|^[-+=]|(?<=^\d)[.)]")


def summary(store: Store) -> Reply:
    plan = store.read()
    tasks = [task for task in plan.tasks.values() if task.state is not State.DROPPED]
    suggestions = [entry.text for entry in plan.entries.values() if entry.kind == "suggestion"]
    outcome = [str(standing(store, plan)), describe_audit(store, plan), *audit_summary(plan)]
    sections = {
        "Goal": _as_text(plan.prose(Part.GOAL)),
        "Request": _requests(store, plan),
        "Outcome": _as_text(" ".join(outcome)),
        "Assumptions": _list(list(plan.assumptions.values())),
        "Questions": _list(questions_for_the_user(plan)),
        "Noticed and left alone": _list(suggestions),
        "Tasks": _task_list(store, plan, tasks),
    }
    parts = [f"## {title}\n\n{body}" for title, body in sections.items() if body]
    text = redact("\n\n".join(parts))
    if clip(text, _MOST_BYTES) != text:
        text = clip(text, _MOST_BYTES).rpartition("\n")[0] + "\n\nThe list is cut here. The scratchpad has the rest."
    return Reply(text, {"markdown": text})


def _requests(store: Store, plan: Plan) -> str:
    parts = []
    for request in request_stages.open_requests(plan):
        if request.path:
            parts.append(f"> {_as_text(clip(words_of(store.project, request), 1500))}")
            parts.append(code_span(request.path))
    return "\n\n".join(parts)


def _task_list(store: Store, plan: Plan, tasks: list[Task]) -> str:
    """List the tasks, and stop where the rest would be cut anyway."""
    items = []
    length = 0
    for task in tasks:
        items.append(_task_item(store, plan, task))
        length += len(items[-1])
        if length > 2 * _MOST_BYTES:  # hiding secrets can shorten the text
            break
    return "\n".join(items)


def _task_item(store: Store, plan: Plan, task: Task) -> str:
    is_done = task.state is State.DONE
    found = evidence(store, plan, task) if task.mark.proof else None
    flags = [flag.text for flag in found.flags] if found and found.submission else []
    details = non_empty(
        task.own_checks and f"Checks: {', '.join(map(code_span, task.own_checks))}",
        task.mark.proof and f"Proof: {task.mark.proof}",
        found and found.changes and f"Changed: {join_some((_file_name(change.path) for change in found.changes), 15)}",
        *(f"Flag: {_as_text(text)}" for text in flags),
        *(
            f"The Executor's words and doubts: {_as_text(entry.text)}"
            for entry in plan.feedback(task.id, "handoff")[-1:]
        ),
        *(f"The reviewer's note: {_as_text(entry.text)}" for entry in plan.feedback(task.id, "accepted")[-1:]),
    )
    head = (
        f"- [x] {task.id} {_as_text(task.title)}"
        if is_done
        else f"- [ ] {task.id} {_as_text(task.title)} ({task.state})"
    )
    return "\n  - ".join([head, *details])


def _file_name(path: str) -> str:
    """A name that is not one line of text is written with escapes."""
    if fits_code_span(path.strip()):
        return code_span(path)
    return _as_text(repr(path))


def _list(texts: list[str]) -> str:
    return "\n".join(f"- {_as_text(text)}" for text in texts)


def _as_text(text: str) -> str:
    """Return one line that GitHub shows as this text. It makes no link to an issue, and mentions nobody."""

    def defuse(found: re.Match[str]) -> str:
        if found["mention"]:
            return f"{found[0]}&#8203;"
        return found["code"] or f"\\{found[0]}"

    return _MARKUP.sub(defuse, one_line(text))
