"""One event that Cursor or Claude Code sends to a hook, read in the same way for both."""

import json
import os
import re
from pathlib import Path
from typing import Any

_PAD_COMMAND = re.compile(
    r"""(?:^|[;&|(\n]) [ \t]*                                                     # where a command begins
    (?:\w+=\S{0,200}[ ])* (?:\w+[ ]run[ ] | timeout[ ]\w+[ ] | \S{0,200}py[\w.]*[ ](?:-m[ ])?)?   # what launches it
    (?:["'][^"'\n]{0,200}[/\\] | \S{0,200}[/\\])? pad(?:work|\.exe)?["']?         # the program, by any path
    [ ]+ (?: (?P<work>start|submit) | brief[ ]+(?P<role>planner|judge) ) \b""",
    re.IGNORECASE | re.VERBOSE,
)
_MENTION = re.compile(
    r"""<<-?[ ]?["']?(\w+)\b .*? (?:^\s*\1$|\Z)                  # a here-document
    | (["']) (?:(?!\2).)*+ \2 (?P<program>[ ]+brief)?            # quoted text, or the program's path""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_MCP_TOOL = re.compile(r"(?:MCP:|mcp__padwork__)(?:.*[-_:])?(?P<tool>work|read|submit)")


class HookEvent:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.fields = fields
        self.name: str = fields["hook_event_name"]

    @property
    def conversation(self) -> str:
        """The id of the chat or subagent that the event is about. It is empty where Cursor does not name a child."""
        if self.name == "subagentStop":
            return str(self.fields.get("child_conversation_id") or "")
        return str(self.fields.get("agent_id") or self.fields.get("conversation_id") or self.fields["session_id"])

    @property
    def folders(self) -> list[Path]:
        """Where the conversation may be working, the likeliest first."""
        # Git runs the hook's command at the top of the repository, and names the folder that it was called in.
        called_in = os.getenv("GIT_PREFIX") or "."
        roots = self.fields.get("workspace_roots") or []
        names = [self.fields.get("cwd"), *roots, os.getenv("CLAUDE_PROJECT_DIR"), called_in]
        return [Path(name) for name in names if name and Path(name).is_dir()]

    @property
    def tool_output(self) -> str:
        """What the tool printed. Editors wrap it in JSON, some twice, so escaped line ends are taken out."""
        wrapped = json.dumps(self.fields.get("tool_response") or self.fields.get("tool_output"))
        return re.sub(r"\\+[nrt]", " ", wrapped)

    def role_taken(self) -> str:
        """Return the role whose command the tool ran last, or "" if it ran none."""
        command = self._command()
        really_run = _MENTION.sub(_keep_only_a_program, command)
        found = list(_PAD_COMMAND.finditer(really_run))
        if not found:
            # The program's path may be in quotes. That is safe to allow here, since the journal must confirm a start.
            found = [match for match in _PAD_COMMAND.finditer(command) if match["work"]]
        if not found:
            return ""
        return (found[-1]["role"] or "executor").lower()

    def _command(self) -> str:
        """Return the tool call as a command line."""
        arguments = self.fields["tool_input"]
        if isinstance(arguments, str):
            arguments = json.loads(arguments)
        over_mcp = _MCP_TOOL.fullmatch(self.fields.get("tool_name", ""))
        if over_mcp:
            return f"pad {arguments.get('command', over_mcp['tool'])} {arguments.get('role', '')}"
        return str(arguments.get("command", ""))

    def reply(self, text: str) -> dict[str, Any]:
        """Return the answer that gives `text` to the model."""
        if not text:
            return {}
        if self.name in ("stop", "subagentStop"):
            return {"followup_message": text}
        if self.name in ("Stop", "SubagentStop"):
            return {"decision": "block", "reason": text}
        if self.name == "beforeSubmitPrompt":
            return {"continue": True, "additional_context": text}
        if self.name[0].islower():  # Cursor's events begin so, and Claude Code's do not
            return {"additional_context": text}
        return {"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": text}}


def _keep_only_a_program(mention: re.Match[str]) -> str:
    return mention[0] if mention["program"] else ""
