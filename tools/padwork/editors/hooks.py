"""`pad hook`: one entry for every event of Cursor and Claude Code. It runs no check, and never fails.

A conversation takes a role by starting a task, or by running `pad brief` for Planner or Judge. Every other one gets
`{}`, unless the user asks the Planner for work in it.
"""

import json
import os
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from padwork.editors.hook_event import HookEvent
from padwork.scratchpad.clone import Clone
from padwork.workspace.journal import Fact
from padwork.workspace.project import Project

if TYPE_CHECKING:
    from padwork.scratchpad.store import Store

MAX_REMINDERS = 2
MAX_CONTEXT = 10_000  # characters; Cursor drops a longer text whole

_TASK_ID = re.compile(r"\bT\d+(?:\.\d+)*\b")
_REMINDER = (
    "Padwork: {task} is still in progress{where}. As its Executor, finish it and run `pad submit --note '...'`."
    " If you are stuck, `pad ask '...'`; to give it back, `pad release`. `pad start` prints the brief again."
)


class Conversation(NamedTuple):
    role: str
    task: str = ""
    reminders: int = 0
    compacted: bool = False
    """Its brief is to be put back after the next tool call."""


def _load_conversation(stored: Any) -> Conversation:
    if isinstance(stored, dict):  # as release 0.1 kept it
        return Conversation(**stored)
    return Conversation(*stored)


# These are kept in the journal of the checkout that the conversation works in.
_CONVERSATIONS: Fact[Conversation | None] = Fact("hook:", None, _load_conversation)
_HOLDER = Fact("hook:holder", "", lambda stored: stored.removeprefix("hook:"))
"""The conversation that last started a task."""
_START_SEEN = Fact("hook_start_seen", 0.0)
"""When that start was. Each start is credited to one conversation."""


class _Start(NamedTuple):
    project: Project
    task: str
    at: float


class _Seat(NamedTuple):
    """A conversation that has a role in a checkout."""

    project: Project
    id: str
    conversation: Conversation

    def save(self, conversation: Conversation | None) -> None:
        self.project.journal.write(_CONVERSATIONS.of(self.id), conversation)

    def holds_its_task(self) -> bool:
        is_holder = self.project.journal.read(_HOLDER) == self.id
        return is_holder and _task_in_progress(self.project) == self.conversation.task


def main() -> None:
    try:
        text = sys.stdin.buffer.read().decode(errors="replace")
        reply = respond(json.loads(text.lstrip("\ufeff")))
    except Exception as error:  # an editor may block the user on any other output or exit code
        print(f"pad hook: {error}", file=sys.stderr)
        reply = {}
    print(json.dumps(reply))


def respond(fields: dict[str, Any]) -> dict[str, Any]:
    event = HookEvent(fields)
    handler = _HANDLERS.get(event.name.lower())
    if not handler or os.getenv("PADWORK_ROLE"):
        return {}
    return event.reply(handler(event))


def _checkouts(event: HookEvent) -> Iterator[Project]:
    """Yield each checkout with a journal that the conversation may be working in, the likeliest first.

    An editor may run the hook in the main checkout while its agent works in a worktree.
    """
    near = [Project.find(folder).root for folder in event.folders]
    worktrees = [other for root in dict.fromkeys(near) for other in Clone(root).other_roots()]
    for root in dict.fromkeys([*near, *worktrees]):
        if (root / ".padwork/state/journal.db").is_file():
            yield Project(root)


def _find_seat(event: HookEvent) -> _Seat | None:
    for project in _checkouts(event):
        conversation_id = event.conversation
        if not conversation_id and event.fields.get("subagent_type") == "executor":
            conversation_id = project.journal.read(_HOLDER)
        conversation = project.journal.read(_CONVERSATIONS.of(conversation_id))
        if conversation:
            return _Seat(project, conversation_id, conversation)
    return None


def _take_seat(event: HookEvent, project: Project, conversation: Conversation) -> None:
    """Give the conversation its role in this checkout, and none in any other."""
    earlier = _find_seat(event)
    if earlier:
        earlier.save(None)
    _Seat(project, event.conversation, conversation).save(conversation)


def _keep_request(event: HookEvent) -> str:
    from padwork.protocol.addressing import asks_the_planner

    message = event.fields.get("prompt", "")
    if event.fields.get("agent_id") or not asks_the_planner(message):
        return ""
    if len(event.fields.get("workspace_roots") or []) > 1:  # only the chat can tell which project is meant
        return ""
    projects = (Project.find(folder) for folder in event.folders)
    project = next((project for project in projects if project.scratchpad.is_file()), None)
    if not project:
        return ""
    from padwork.protocol.requests import keep_request

    store = _store(project)
    request, _is_new = keep_request(store, message)
    return "\n".join([*store.notices, f"Padwork has kept these words in {request.path}, so skip `pad request`."])


def _after_tool(event: HookEvent) -> str:
    role = event.role_taken()
    if role == "executor":
        _notice_start(event)
        return ""
    if role:
        project = next(_checkouts(event), None)
        if project:
            _take_seat(event, project, Conversation(role))
        return ""
    seat = _find_seat(event)
    if seat and seat.conversation.compacted:
        seat.save(seat.conversation._replace(compacted=False))
        return _brief_again(event)
    return ""


def _notice_start(event: HookEvent) -> None:
    """Credit the conversation with a start that no other has been credited with, if the tool's output names its task.

    The journal says whether a task was started, so it is the same for `start`, `start --new` and `submit --go-on`.
    Agents in several worktrees may start at once; a brief names its own task before any other.
    """
    named = _TASK_ID.findall(event.tool_output)
    starts = [start for start in map(_unseen_start, _checkouts(event)) if start and start.task in named]
    if not starts:
        return
    project, task, at = min(starts, key=lambda start: named.index(start.task))
    conversation = project.journal.read(_CONVERSATIONS.of(event.conversation))
    if not conversation or conversation.task != task:
        conversation = Conversation("executor", task)
    _take_seat(event, project, conversation._replace(compacted=False))
    project.journal.write(_HOLDER, event.conversation)
    project.journal.write(_START_SEEN, at)


def _unseen_start(project: Project) -> _Start | None:
    from padwork.protocol.start import BRIEFED_AT

    starts = [_Start(project, task, at) for task, at in project.journal.read_all(BRIEFED_AT).items()]
    latest = max(starts, key=lambda start: start.at, default=None)
    if latest and latest.at != project.journal.read(_START_SEEN):
        return latest
    return None


def _before_compaction(event: HookEvent) -> str:
    """Note that the brief must go back in. Cursor takes no text at this event."""
    seat = _find_seat(event)
    if seat:
        seat.save(seat.conversation._replace(compacted=True))
    return ""


def _brief_again(event: HookEvent) -> str:
    seat = _find_seat(event)
    if not seat:
        return ""
    role = seat.conversation.role
    if role == "executor" and not seat.holds_its_task():
        return ""
    from padwork.protocol.queries import brief

    store = _store(seat.project)
    text = brief(store, role).text
    heading = f"Padwork: in this conversation you are the {role.title()}. Your brief:"
    return _fit("\n\n".join([heading, *store.notices, text]), f"…\nNext: `pad brief {role}` prints it whole.")


def _fit(text: str, ending_if_cut: str) -> str:
    """Cut the text to what an editor takes. Editors count in UTF-16, as JavaScript does."""
    units = text.encode("utf-16-le")
    if len(units) <= 2 * MAX_CONTEXT:
        return text
    room = MAX_CONTEXT - len(ending_if_cut)
    return units[: 2 * room].decode("utf-16-le", "ignore") + ending_if_cut


def _remind(event: HookEvent) -> str:
    if event.fields.get("status", "completed") != "completed":
        return ""
    seat = _find_seat(event)
    if not seat or not seat.conversation.task:
        return ""
    conversation = seat.conversation
    if not seat.holds_its_task():
        seat.save(None)
        return ""
    if conversation.reminders >= MAX_REMINDERS:
        return ""
    seat.save(conversation._replace(reminders=conversation.reminders + 1))
    is_here = seat.project.root == Project.find(event.folders[0]).root
    return _REMINDER.format(task=conversation.task, where="" if is_here else f" in {seat.project.root}")


def _store(project: Project) -> "Store":
    from padwork.scratchpad.store import Store

    return Store(project)


def _task_in_progress(project: Project) -> str:
    from padwork.protocol.rules import current

    return next((task.id for task in current(_store(project).peek())), "")


_HANDLERS = {
    "sessionstart": _brief_again,
    "beforesubmitprompt": _keep_request,
    "userpromptsubmit": _keep_request,
    "posttooluse": _after_tool,
    "precompact": _before_compaction,
    "stop": _remind,
    "subagentstop": _remind,
}
