"""The user's own words, what the roles assumed where those leave room, and the audit against them."""

import hashlib
import time
from collections.abc import Sequence
from pathlib import Path

from padwork.protocol import request_stages, rules
from padwork.protocol.turns import hand_over
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.requests import REQUESTS_FOLDER, Request, RequestStage
from padwork.scratchpad.store import Store, refuse_unattended
from padwork.scratchpad.task import Task
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.files import read_if_there, write_text
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply
from padwork.workspace.secrets import redact
from padwork.workspace.text import clip, counted, one_line, size

MOST_BYTES = 1_000_000
WHOLE_IN_A_BRIEF = 12_000
AUDIT_TASK_TITLE = "Fix what the audit found"


def text_of_request(data: bytes, source: str) -> str:
    """Return the bytes as text, or refuse them. Read one byte more than `MOST_BYTES` to have a long one refused."""
    if len(data) > MOST_BYTES:
        fix = "say what you want in fewer words, and name the files that hold the rest."
        raise PadError(f"{source} is over the limit of 1 MB for a request.", fix, ErrorKind.TOO_LARGE)
    try:
        if b"\0" not in data:
            return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass
    raise PadError(f"{source} is not UTF-8 text.", "save or export it as plain text in UTF-8.", ErrorKind.BAD_INPUT)


def checked_words(text: str) -> str:
    """Return the text as it would be kept, with secrets hidden, or refuse it."""
    text = text_of_request(text.encode(errors="surrogateescape"), "The text")
    return redact(rules.require_text(text, "request"))


def keep_request(store: Store, text: str) -> tuple[Request, bool]:
    """Keep the user's words in a file, with a line in the scratchpad. Say too whether they are new.

    The latest request is not kept twice, since a hook and the chat may both bring it.
    """
    refuse_unattended()
    text = checked_words(text)
    plan = store.read_to_edit()
    earlier = [request for request in request_stages.open_requests(plan) if request.path]
    if earlier and _is_repeat(store.project, text, earlier[-1]):
        return earlier[-1], False
    request = Request(_unused_path(plan, text), clip(one_line(text), 80))
    write_text(store.project.file(request.path), text)
    store.edit(lambda plan: request_stages.add_request(plan, request))
    return request, True


def _is_repeat(project: Project, text: str, latest: Request) -> bool:
    from padwork.protocol.addressing import say_the_same

    return latest.stage is not RequestStage.ACCEPTED and say_the_same(text, words_of(project, latest))


def _unused_path(plan: Plan, text: str) -> str:
    """Words that are said again get a file and a line of their own, so that they come last and win."""
    stem = f"{REQUESTS_FOLDER}/{time.strftime('%Y-%m-%d')}-{hashlib.sha256(text.encode()).hexdigest()[:6]}"
    taken = {request.path for request in plan.requests.values()}
    path = f"{stem}.md"
    number = 1
    while path in taken:
        number += 1
        path = f"{stem}-{number}.md"
    return path


def request(store: Store, text: str) -> Reply:
    """`pad request`."""
    kept, is_new = keep_request(store, text)
    said = f"{'Kept' if is_new else 'Already kept'} in {kept.path}, which every role is given."
    return Reply(f"{said}\nNext: the Planner's turn.", {"path": kept.path, "new": is_new})


def words_of(project: Project, request: Request) -> str:
    return redact(read_if_there(project.file(request.path))).removeprefix("\ufeff")


def requests_text(project: Project, plan: Plan, *, limit: float = WHOLE_IN_A_BRIEF) -> str:
    """Return the open requests for a brief or a ticket: whole up to `limit` bytes, and past that as files to read."""
    requests = [request for request in plan.requests.values() if request.path]
    closed = [request.path for request in requests if request.stage is RequestStage.CLOSED]
    texts = {request.path: words_of(project, request) for request in requests if request.path not in closed}
    if not requests:
        return ""
    lines = ["## The request, in the user's words"]
    if len(texts) > 1:
        lines.append("A later one adds to the earlier ones, and wins where they differ.")
    if sum(map(size, texts.values())) > limit:
        lines.append(f"Read first, whole: {', '.join(f'`{path}`' for path in list(texts)[-50:])}")
    else:
        lines += [_quoted(path, text) for path, text in texts.items()]
    if closed:
        names = ", ".join(Path(path).name for path in closed[-5:])
        lines.append(f"Earlier requests, now closed, are in {REQUESTS_FOLDER}/: {names}")
    return "\n".join(lines)


def _quoted(path: str, text: str) -> str:
    if not text:
        return f"`{path}` is missing. Ask the user for it."
    return f"<request>\n{text.strip()}\n</request>"


def assumption_lines(plan: Plan) -> list[str]:
    return [f"{number}. {text}" for number, text in enumerate(plan.assumptions.values(), 1)]


def assume(store: Store, text: str, instead_of: int = 0) -> Reply:
    """`pad assume`. `instead_of` is the number, as the briefs show it, of an assumption that was wrong."""

    def change(plan: Plan) -> None:
        known = list(plan.assumptions.values())
        if instead_of > len(known):
            fix = "`pad show assumptions` gives their numbers."
            raise PadError(f"There is no assumption {instead_of}.", fix, ErrorKind.NOT_FOUND)
        plan.assume(rules.require_text(text, "assumption"), known[instead_of - 1] if instead_of else "")

    store.edit(change)
    return Reply("Kept; the user will be shown it.\nNext: go on.", {"assumption": text.strip()})


def record_audit(
    plan: Plan, summary: str, findings: str = "", questions: Sequence[str] = (), checks: Sequence[str] = ()
) -> Task | None:
    """Within an edit: mark the open requests as audited, and return the task that holds the findings, if any.

    That task's check defaults to the Standing Checks, which the tests that come with the fixes will then fail without.
    """
    requests = [request for request in request_stages.open_requests(plan) if request.path]
    if not requests:
        raise PadError("There is no open request to audit.", "`pad request` keeps one.", ErrorKind.NOT_FOUND)
    for audited in requests:
        plan.put_request(audited._replace(audited=True))
    plan.note("", "audit", rules.require_text(summary, "summary"))
    for question in questions:
        plan.note("", "question", rules.require_text(question, "question"))
    if not findings.strip():
        return None
    standing = tuple(guard.command for guard in plan.guards() if not guard.task)
    draft = Task(
        "",
        AUDIT_TASK_TITLE,
        done_when=("Each point below holds and has a test. The request outranks earlier tests and assumptions.",),
        checks=tuple(checks),
        once=() if checks else standing,
        notes=findings,
    )
    return rules.add(plan, draft)


def audit(store: Store, summary: str, findings: str, questions: Sequence[str], checks: Sequence[str]) -> Reply:
    """`pad audit`."""
    plan, task = store.edit(lambda plan: (plan, record_audit(plan, summary, findings, questions, checks)))
    lines = [f"The audit is recorded, and its findings are {task.id}." if task else "The audit is recorded."]
    if questions:
        lines.append(f"The user will be asked {counted(len(questions), 'question')} at the end.")
    return Reply("\n".join([*lines, f"Next: {hand_over(store, plan)}"]), {"id": task.id if task else None})


def questions_for_the_user(plan: Plan) -> list[str]:
    """Return what the latest audit asked. A later request is taken as the answer."""
    requests = [request for request in plan.requests.values() if request.path]
    if not requests or not requests[-1].audited:
        return []
    questions: list[str] = []
    for entry in plan.feedback("", "audit", "question"):
        questions = [] if entry.kind == "audit" else [*questions, entry.text]
    return questions


def audit_summary(plan: Plan) -> list[str]:
    """Return what the Judge said that it tried, if an open request has had its audit."""
    return [entry.text for entry in plan.feedback("", "audit")[-1:]] if request_stages.was_audited(plan) else []


def for_the_user(plan: Plan) -> list[str]:
    """Return what is put to the user at the go-ahead and at the end."""
    lines = []
    if plan.assumptions:
        lines += [
            "Assumed, where the request leaves room:",
            *(clip(line, 500) for line in assumption_lines(plan)[-30:]),
        ]
    lines += [f"The Judge asks: {clip(question, 1000)}" for question in questions_for_the_user(plan)]
    return lines
