"""What an editor skips or misreads without a word. Each function reads one file's text and yields (fault, fix)."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from padwork.editors.pieces import read_json
from padwork.workspace.errors import nearest

Faults = Iterator[tuple[str, str]]
FileCheck = Callable[[str, str], Faults]
"""It is given a file's path and its text."""

CURSOR_EVENTS = """sessionStart sessionEnd beforeSubmitPrompt preToolUse postToolUse postToolUseFailure
beforeShellExecution afterShellExecution beforeMCPExecution afterMCPExecution beforeReadFile afterFileEdit subagentStart
subagentStop preCompact stop afterAgentResponse afterAgentThought beforeTabFileRead afterTabFileEdit workspaceOpen"""
_VOID = "Cursor then ignores the whole file"
_FRONT_MATTER = re.compile(r"\ufeff?---[ \t]*\r?\n(.*?)^---[ \t]*\r?$(.*)", re.DOTALL | re.MULTILINE)
# A key, a value that Cursor's line parser misreads, why, and the fix.
_VALUES = (
    (r"\w+", r".*\s#.*", "older builds take the comment as part of the value", "Remove the comment."),
    (r"\w+", r"[>|][+-]?", "a value cannot span lines", "Put it on one line."),
    (r"\w+", r".*---.*", "the front matter ends at `---`", "Remove the dashes."),
    ("alwaysApply", r"""(?!true$)(?i:["']?true["']?|yes|on)""", "that counts as false", "Write `alwaysApply: true`."),
    ("globs", r"""(?!\[\]$)[\["'].*""", "brackets and quotes stay in the patterns", "Write them bare, with commas."),
    ("name|model", r"""["'].*""", "the quotes stay in the value", "Remove the quotes."),
)


def cursor_markdown(path: str, text: str) -> Faults:
    """Check a rule or a subagent."""
    parts = _FRONT_MATTER.match(text)
    if not parts:
        if re.search(r"^(?:alwaysApply|description|globs|name):", text, re.MULTILINE):
            yield "Cursor does not see its front matter.", "Put `---` on the very first line, and again after it."
        return
    for key, value in re.findall(r"^(\w+):[ \t]*(.*?)[ \t\r]*$", parts[1], re.MULTILINE):
        for keys, values, why, fix in _VALUES:
            if re.fullmatch(keys, key) and re.fullmatch(values, value):
                yield f"Cursor misreads `{key}: {value[:60]}`: {why}.", fix
    if not parts[2].strip():
        yield "It has no body, so Cursor drops it.", "Write its text below the front matter."


def skipped_rule(path: str, text: str) -> Faults:
    if not path.lower().endswith("readme.md"):
        yield "Cursor loads only `.mdc` files from this folder.", "Rename it to end in `.mdc`."


def shared_rules(limit: int, path: str, text: str) -> Faults:
    if text.encode().find(b"<!-- padwork end") > limit:
        yield f"The editor reads only the first {limit:,} bytes, short of Padwork's block.", "Move the block up."


def cursor_hooks(path: str, text: str) -> Faults:
    top = read_json(path, text).value
    if not isinstance(top, dict) or not isinstance(top.get("hooks", {}), dict):
        yield f"It must be an object whose `hooks` is an object; {_VOID}.", "Correct it."
        return
    if not _is_count(top.get("version")):
        yield f"It has no version; {_VOID}.", 'Add `"version": 1` at the top.'
    if any("//" in string for string in re.findall(r'//[^\n]*|("(?:[^"\\\n]|\\.)*")', text)):
        yield f"A string holds `//`, which is cut as a comment; {_VOID}.", r"Write `\/\/`, or move it to a script."
    for event, entries in top.get("hooks", {}).items():
        if event not in CURSOR_EVENTS.split():
            yield f"`{event}` is no event; {_VOID}.", f"The nearest is `{nearest(event, CURSOR_EVENTS.split())}`."
        for need in _entries_lack(entries):
            yield f"A `{event}` hook is invalid; {_VOID}.", f"Give it {need}."


def _is_count(value: object) -> bool:
    return type(value) is int and value > 0


def _entries_lack(entries: Any) -> list[str]:
    if not isinstance(entries, list):
        return ["a list around it"]
    return [need for need in map(_entry_lacks, entries) if need]


def _entry_lacks(entry: Any) -> str:
    """Return the first thing that Cursor needs of a hook and this one lacks, or ""."""
    if not isinstance(entry, dict):
        return 'the form `{"command": "..."}`'
    kind = entry.get("type", "command")
    timeout = entry.get("timeout", 1)
    limit = entry.get("loop_limit")
    needs = {
        "a `type` of command or prompt": kind in ("command", "prompt"),
        f"a `{kind}`": isinstance(entry.get(str(kind)), str),
        "a `timeout` above 0": type(timeout) in (int, float) and timeout > 0,
        "a `loop_limit` above 0, or null": limit is None or _is_count(limit),
        "a `matcher` in quotes": isinstance(entry.get("matcher", ""), str),
        "a `failClosed` of true or false": isinstance(entry.get("failClosed", False), bool),
    }
    return next((need for need, is_met in needs.items() if not is_met), "")


def strict_json(path: str, text: str) -> Faults:
    try:
        json.loads(text.lstrip("\ufeff").strip() or "{}")
    except json.JSONDecodeError as error:
        fix = "Correct that line; this file takes no comments or trailing commas."
        yield f"Claude Code cannot read it (line {error.lineno}: {error.msg}).", fix


def yaml_agent(path: str, text: str) -> Faults:
    parts = _FRONT_MATTER.match(text)
    head = parts[1] if parts else ""
    if not all(re.search(rf"^{key}:", head, re.MULTILINE) for key in ("name", "description")):
        yield "It is not loaded as a subagent.", "Begin it with front matter that has a `name` and a `description`."


def toml(path: str, text: str) -> Faults:
    try:
        tomllib.loads(text.lstrip("\ufeff"))
    except tomllib.TOMLDecodeError as error:
        yield f"It is not valid TOML: {error}.", "Correct that line."


# The editor that reads these files, a pattern for them, and their check.
CHECKS: tuple[tuple[str, str, FileCheck], ...] = (
    ("cursor", ".cursor/rules/**/*.mdc", cursor_markdown),
    ("cursor", ".cursor/rules/**/*.md", skipped_rule),
    ("cursor", ".cursor/agents/*.md", cursor_markdown),
    ("cursor", ".cursor/hooks.json", cursor_hooks),
    ("cursor", "AGENTS.md", partial(shared_rules, 100_000)),
    ("codex", "AGENTS.md", partial(shared_rules, 32_768)),
    ("claude", ".claude/settings.json", strict_json),
    ("claude", ".mcp.json", strict_json),
    ("claude", ".claude/agents/*.md", yaml_agent),
    ("codex", ".codex/**/*.toml", toml),
)
