"""`pad hook`: one entry for every event of Cursor and Claude Code. It runs no check, and never fails.

A conversation takes a role by running `pad start`, or `pad brief` for Planner or Judge. Every other one gets `{}`.
"""

import json
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from padwork.workspace.project import Project

if TYPE_CHECKING:
    from padwork.scratchpad.store import Store

MAX_REMINDERS = 2
MAX_CONTEXT = 10_000  # characters; Cursor drops a longer text whole

_HOLDER = "hook:holder"
_TAKES_ROLE = re.compile(
    r"""(?:^|[;&|(\n]) [ \t]*                                                     # where a command begins
    (?:\w+=\S{0,200}[ ])* (?:\w+[ ]run[ ] | timeout[ ]\w+[ ] | \S{0,200}py[\w.]*[ ](?:-m[ ])?)?   # what launches it
    (?:["'][^"'\n]{0,200}[/\\] | \S{0,200}[/\\])? pad(?:work|\.exe)?["']?         # the program, by any path
    [ ]+ (start | brief[ ]+(?:planner|judge)) \b""",
    re.IGNORECASE | re.VERBOSE,
)
_MENTION = re.compile(
    r"""<<-?[ ]?["']?(\w+)\b .*? (?:^\s*\1$|\Z)                  # a here-document
    | (["']) (?:(?!\2).)*+ \2 (?P<program>[ ]+brief)?            # quoted text, or the program's path""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_REMINDER = (
    "Padwork: {task} is still in progress. As its Executor, finish it and run `pad submit --note '...'`."
    " If you are stuck, `pad ask '...'`; to give it back, `pad release`. `pad start` prints the brief again."
)


def main() -> None:
    try:
        reply = respond(json.loads(sys.stdin.buffer.read().decode(errors="replace").lstrip("\ufeff")))
    except Exception as error:  # an editor may block the user on any other output or exit code
        print(f"pad hook: {error}", file=sys.stderr)
        reply = {}
    print(json.dumps(reply))


def respond(event: dict[str, Any]) -> dict[str, Any]:
    name = event["hook_event_name"]
    places = (Project.find(Path(place)) for place in (event.get("cwd"), os.getenv("CLAUDE_PROJECT_DIR"), ".") if place)
    project = next((place for place in places if (place.root / ".padwork/state/journal.db").is_file()), None)
    if not project or os.getenv("PADWORK_ROLE") or name.lower() not in _HANDLERS:
        return {}
    text = _HANDLERS[name.lower()](project, _conversation(project, event), event)
    if not text:
        return {}
    from_cursor = name[0].islower()
    if name.lower().endswith("stop"):
        return {"followup_message": text} if from_cursor else {"decision": "block", "reason": text}
    if from_cursor:
        return {"additional_context": text}
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}


def _conversation(project: Project, event: dict[str, Any]) -> str:
    """The journal's key for the chat, or the subagent, that the event is about."""
    if event["hook_event_name"] != "subagentStop":
        return f"hook:{event.get('agent_id') or event.get('conversation_id') or event['session_id']}"
    # Cursor tells the parent, and not every version names the child. An Executor is then the last to have started.
    if child := event.get("child_conversation_id"):
        return f"hook:{child}"
    return str(project.journal.get(_HOLDER, "")) if event.get("subagent_type") == "executor" else ""


def _after_tool(project: Project, key: str, event: dict[str, Any]) -> str:
    journal, role = project.journal, _role_taken(event)
    known = journal.get(key, {})
    if role == "executor":
        # Only a start that worked prints the task's heading, or its id in JSON.
        output = json.dumps(event.get("tool_response") or event.get("tool_output"))
        if (task := _doing(project)) and re.search(rf'(?:# |id\\*": \\*"){re.escape(task)}\b', output, re.I):
            reminders = known.get("reminders", 0) if known.get("task") == task else 0
            journal.put(key, {"role": role, "task": task, "reminders": reminders})
            journal.put(_HOLDER, key)
    elif role:
        journal.put(key, {"role": role})
    elif known.pop("compacted", False):
        journal.put(key, known)
        return _brief_again(project, key, event)
    return ""


def _role_taken(event: dict[str, Any]) -> str:
    given = event["tool_input"]
    given = json.loads(given) if isinstance(given, str) else given
    command = str(given.get("command", ""))
    if re.fullmatch(r"(?:MCP:|mcp__padwork__)(?:.*[-_:])?(?:work|read)", event.get("tool_name", "")):
        command = f"pad {command} {given.get('role', 'planner')}"
    # A start is proved by its output. A brief is not, so text that only mentions one must not count.
    run = _TAKES_ROLE.findall(_MENTION.sub(lambda found: found[0] if found["program"] else "", command))
    last = run or [found for found in _TAKES_ROLE.findall(command) if found.lower() == "start"]
    return last[-1].split()[-1].lower().replace("start", "executor") if last else ""


def _before_compaction(project: Project, key: str, event: dict[str, Any]) -> str:
    """Cursor takes no text here, so the brief goes back in after the next tool call."""
    if known := project.journal.get(key):
        project.journal.put(key, known | {"compacted": True})
    return ""


def _brief_again(project: Project, key: str, event: dict[str, Any]) -> str:
    known = project.journal.get(key)
    if not known or (known["role"] == "executor" and not _holds(project, key, known)):
        return ""
    from padwork.protocol.queries import brief

    store, role = _store(project), known["role"]
    text = brief(store, role).text
    text = "\n\n".join([f"Padwork: in this conversation you are the {role.title()}. Your brief:", *store.notices, text])
    rest = f"…\nNext: `pad brief {role}` prints it whole."
    if len(units := text.encode("utf-16-le")) > 2 * MAX_CONTEXT:  # the editors count as JavaScript does
        return units[: 2 * (MAX_CONTEXT - len(rest))].decode("utf-16-le", "ignore") + rest
    return text


def _remind(project: Project, key: str, event: dict[str, Any]) -> str:
    known = project.journal.get(key, {})
    if "task" not in known or event.get("status", "completed") != "completed":
        return ""
    if not _holds(project, key, known):
        project.journal.put(key, None)
    elif known["reminders"] < MAX_REMINDERS:
        project.journal.put(key, known | {"reminders": known["reminders"] + 1})
        return _REMINDER.format(task=known["task"])
    return ""


def _holds(project: Project, key: str, known: dict[str, Any]) -> bool:
    return bool(project.journal.get(_HOLDER) == key and _doing(project) == known["task"])


def _store(project: Project) -> "Store":
    from padwork.scratchpad.store import Store

    return Store(project)


def _doing(project: Project) -> str:
    from padwork.protocol.rules import current

    return next((task.id for task in current(_store(project).peek())), "")


_HANDLERS = {
    "sessionstart": _brief_again,
    "posttooluse": _after_tool,
    "precompact": _before_compaction,
    "stop": _remind,
    "subagentstop": _remind,
}
