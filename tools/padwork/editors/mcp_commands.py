"""The protocol's commands as MCP offers them, grouped into seven tools.

Each function is a thin door to the function that the command line calls. Its name and its parameters are the names that
the model sees, less a trailing underscore. `**fields` stands for the editable fields of a task.
"""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, Literal, NamedTuple

from pydantic import NonNegativeInt, PositiveInt

from padwork.protocol import merge, planner, queries, requests
from padwork.protocol import retire as retiring
from padwork.protocol import show as showing
from padwork.protocol import start as starting
from padwork.protocol import submit as submitting
from padwork.protocol import summary as summarising
from padwork.protocol import undo as undoing
from padwork.protocol import verify as verifying
from padwork.protocol.acceptance import accept_tasks
from padwork.protocol.add_many import add_many
from padwork.protocol.drop import drop as drop_task
from padwork.protocol.gate import gate
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task, given_fields, read_ids
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.reply import Reply

Texts = tuple[str, ...]
Command = Callable[..., Reply]


def brief(store: Store, role: Literal["planner", "executor", "judge"], id: str = "") -> Reply:
    return queries.brief(store, role, id)


def status(store: Store, all: bool = False) -> Reply:
    return queries.status(store, all)


def show(store: Store, id: str, diff: bool = False) -> Reply:
    return showing.show(store, id, diff)


def log(store: Store, words: str = "", limit: PositiveInt = 20, full: bool = False) -> Reply:
    return queries.log(store, [words], limit, full)


def summary(store: Store) -> Reply:
    return summarising.summary(store)


def add(store: Store, title: str = "", from_: str = "", **fields: Any) -> Reply:
    if not from_:
        return planner.add(store, Task("", title, **_task_fields(fields)))
    if title or fields:
        raise _misuse("With `from`, the title and the fields go in the markdown.", "leave them out of the call.")
    return add_many(store, from_)


def amend(store: Store, id: str, reason: str, title: str | None = None, **fields: Any) -> Reply:
    return planner.amend(store, id, reason, **_task_fields(fields | {"title": title}))


def _task_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields that were given. An empty list clears its field, as an empty option does."""
    return given_fields({name: ("",) if value == () else value for name, value in fields.items()})


def set_(store: Store, section: Literal["goal", "challenges", "criteria"], text: str, checks: Texts = ()) -> Reply:
    return planner.set_text(store, section, text, checks)


def guard(store: Store, check: str) -> Reply:
    return planner.guard(store, check)


def reject(store: Store, id: str, reason: str) -> Reply:
    return planner.reject(store, id, reason)


def answer(store: Store, id: str, text: str) -> Reply:
    return planner.answer(store, id, text)


def drop(store: Store, id: str, reason: str) -> Reply:
    return drop_task(store, id, reason)


def archive(store: Store) -> Reply:
    return planner.archive(store)


def start(store: Store, id: str = "", new: str = "", checks: Texts = ()) -> Reply:
    if (new and id) or (checks and not new):
        raise _misuse("These arguments do not go together.", "give either `id`, or `new` with `checks`.")
    if new:
        return starting.start_new(store, Task("", new, **given_fields({"checks": checks})))
    return starting.start(store, id)


def release(store: Store, id: str = "") -> Reply:
    return starting.release(store, id)


def ask(store: Store, text: str) -> Reply:
    return starting.ask(store, text)


def suggest(store: Store, text: str) -> Reply:
    return starting.suggest(store, text)


def request(store: Store, text: str = "", file: str = "") -> Reply:
    """The server runs outside the editor's sandbox, so it reads no file outside the project."""
    if bool(text) == bool(file):
        raise _misuse("A request needs its words once.", "give either `text` or `file`.")
    if file:
        with store.project.file(file).open("rb") as source:
            text = requests.text_of_request(source.read(requests.MOST_BYTES + 1), file)
    return requests.request(store, _not_stdin(text))


def assume(store: Store, text: str, instead_of: NonNegativeInt = 0) -> Reply:
    return requests.assume(store, text, instead_of)


def audit(store: Store, summary: str, findings: str = "", questions: Texts = (), checks: Texts = ()) -> Reply:
    return requests.audit(store, summary, _not_stdin(findings), questions, checks)


def _not_stdin(text: str) -> str:
    """Refuse the dash that the role files teach for a terminal, which would be kept in place of the text."""
    if text.strip() == "-":
        raise _misuse("There is no stdin over MCP.", "give the text itself in place of `-`.")
    return text


def lesson(store: Store, text: str) -> Reply:
    return queries.lesson(store, text)


def restore(store: Store, version: NonNegativeInt = 0, list: bool = False) -> Reply:
    if list:
        return queries.versions(store)
    return queries.restore(store, version)


def resolve(store: Store) -> Reply:
    return merge.resolve(store.project)


def submit(store: Store, id: str = "", note: str = "", go_on: bool = False) -> Reply:
    return submitting.submit(store, id, note, go_on=go_on)


def accept(store: Store, ids: Texts, note: str = "", commit: bool | None = None) -> Reply:
    if not ids:
        raise _misuse("No task was named.", "give `ids`.")
    return accept_tasks(store, read_ids(" ".join(ids)) or ids, note, commit=commit)


def retire(store: Store, checks: Texts, for_: str = "", reason: str = "") -> Reply:
    if not checks or not (for_ or reason):
        raise _misuse("That is too little to retire a guard.", "give `checks`, and `reason` or `for`.")
    return retiring.retire(store, checks, reason, for_)


def undo(store: Store, id: str) -> Reply:
    return undoing.undo(store, id)


def verify(store: Store) -> Reply:
    return verifying.verify(store)


def check(store: Store, base: str = "", task: str = "") -> Reply:
    if task and not base:
        raise _misuse("`task` goes with `base`.", "give `base` too.")
    if base:
        return gate(store, base, task)
    return verifying.check(store)


def _misuse(cause: str, fix: str) -> PadError:
    return PadError(cause, fix, ErrorKind.BAD_INPUT)


class Effect(Enum):
    READS = auto()
    WRITES_THE_PLAN = auto()
    RUNS_CHECKS = auto()
    """Or changes the project's files in another way."""


class ToolGroup(NamedTuple):
    effect: Effect
    description: str
    commands: tuple[Command, ...]


TOOLS = {
    "read": ToolGroup(Effect.READS, "Anyone.", (brief, status, show, log, summary)),
    "add": ToolGroup(Effect.WRITES_THE_PLAN, "Planner. `from` is tasks in markdown.", (add, amend)),
    "decide": ToolGroup(Effect.WRITES_THE_PLAN, "Planner.", (set_, guard, reject, answer, drop, archive)),
    "work": ToolGroup(
        Effect.WRITES_THE_PLAN,
        "Any role.",
        (start, release, ask, suggest, request, assume, audit, lesson, restore, resolve),
    ),
    "submit": ToolGroup(Effect.RUNS_CHECKS, "Executor.", (submit,)),
    "accept": ToolGroup(Effect.RUNS_CHECKS, "Planner.", (accept, retire, undo)),
    "verify": ToolGroup(Effect.RUNS_CHECKS, "Anyone.", (verify, check)),
}
