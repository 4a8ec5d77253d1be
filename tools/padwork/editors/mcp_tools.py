"""Describing the MCP tools and calling one. Both are derived from the signatures of their commands."""

import inspect
from functools import cache
from pathlib import Path
from typing import Any

from mcp.types import CallToolResult, TextContent, Tool, ToolAnnotations
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from padwork.editors.mcp_commands import TOOLS, Command, Effect, Texts
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import EDITABLE_FIELDS
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.files import explain_os_error
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply
from padwork.workspace.secrets import redact

_UNSANDBOXED = "Runs shell checks outside the editor's sandbox."
_ANNOTATIONS = {
    Effect.READS: ToolAnnotations(read_only_hint=True, open_world_hint=False),
    Effect.WRITES_THE_PLAN: ToolAnnotations(destructive_hint=False, open_world_hint=False),
    Effect.RUNS_CHECKS: ToolAnnotations(destructive_hint=True),
}


def commands_of(tool: str) -> dict[str, Command]:
    return {command.__name__.rstrip("_"): command for command in TOOLS[tool].commands}


@cache
def arguments_model(command: Command) -> type[BaseModel]:
    """Return the model that validates a command's arguments."""
    fields: dict[str, Any] = {}
    _store, *parameters = inspect.signature(command).parameters.values()
    for parameter in parameters:
        if parameter.kind is parameter.VAR_KEYWORD:
            for name, field in EDITABLE_FIELDS.items():
                fields[name] = (Texts, ()) if field.is_list else (str, "")
        else:
            default: Any = ... if parameter.default is parameter.empty else parameter.default
            fields[parameter.name] = (parameter.annotation, Field(default, alias=parameter.name.rstrip("_")))
    return create_model(command.__name__, __config__=ConfigDict(extra="forbid"), **fields)


def arguments_of(command: Command) -> dict[str, dict[str, Any]]:
    """Return each argument's schema, cut down to its type: every conversation pays for each byte of the list."""
    arguments = {}
    for name, schema in arguments_model(command).model_json_schema()["properties"].items():
        not_null = schema.get("anyOf", [schema])[0]
        arguments[name] = {key: not_null[key] for key in ("type", "items", "enum") if key in not_null}
    return arguments


def describe(tool: str) -> Tool:
    group = TOOLS[tool]
    commands = commands_of(tool)
    properties: dict[str, Any] = {}
    schema = {"type": "object", "properties": properties}
    if len(commands) > 1:
        properties["command"] = {"type": "string", "enum": list(commands)}
    if tool not in commands:
        schema["required"] = ["command"]
    for command in group.commands:
        properties |= arguments_of(command)
    description = group.description
    if group.effect is Effect.RUNS_CHECKS:
        description += f" {_UNSANDBOXED}"
    return Tool(name=tool, description=description, input_schema=schema, annotations=_ANNOTATIONS[group.effect])


def call(root: Path, tool: str, arguments: dict[str, Any]) -> CallToolResult:
    """Run one command. Each call reads the settings and the scratchpad afresh, as `pad` does."""
    store = Store(Project.find(root))
    try:
        reply = _run(store, tool, arguments)
    except PadError as error:
        reply = Reply(str(error), None, ok=False)
    except OSError as error:
        reply = Reply(str(explain_os_error(error)), None, ok=False)
    return text_result("\n".join([*store.notices, reply.text]), is_error=not reply.ok)


def text_result(text: str, *, is_error: bool) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=redact(text))], is_error=is_error)


def _run(store: Store, tool: str, arguments: dict[str, Any]) -> Reply:
    if tool not in TOOLS:
        raise PadError(f"There is no tool {tool!r}.", f"use one of {', '.join(TOOLS)}.", ErrorKind.NOT_FOUND)
    commands = commands_of(tool)
    given = {name: value for name, value in arguments.items() if value is not None}
    name = str(given.pop("command", tool))
    if name not in commands:
        fix = f"give as `command` one of {', '.join(commands)}."
        raise PadError(f"The tool `{tool}` has no command {name!r}.", fix, ErrorKind.BAD_INPUT)
    command = commands[name]
    known = arguments_of(command)
    # Some models fill in every argument of the tool, with empty values for those of its other commands.
    given = {argument: value for argument, value in given.items() if value or argument in known}
    try:
        valid = arguments_model(command).model_validate(given)
    except ValidationError as error:
        faults = "; ".join(f"`{fault['loc'][0]}`: {fault['msg']}" for fault in error.errors())
        fix = f"`{name}` takes {', '.join(known) or 'no arguments'}."
        raise PadError(f"{faults}.", fix, ErrorKind.BAD_INPUT) from None
    return command(store, **valid.model_dump(exclude_unset=True))
