"""`pad mcp`: the protocol as seven tools. Each is a model of its arguments, whose docstring is its description."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Literal

from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.types import CallToolRequestParams, CallToolResult, ListToolsResult, TextContent, Tool, ToolAnnotations
from pydantic import BaseModel, ValidationError

from padwork import __version__
from padwork.protocol import planner, queries, start
from padwork.protocol.acceptance import accept_tasks
from padwork.protocol.drop import drop
from padwork.protocol.retire import retire
from padwork.protocol.show import show
from padwork.protocol.submit import submit
from padwork.protocol.verify import verify
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task, given_fields, read_ids
from padwork.workspace.errors import PadError
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply
from padwork.workspace.secrets import redact

_INSTRUCTIONS = "Where a reply or your role says `pad X`, call the tool X, or the tool whose `command` can be X."
_UNSANDBOXED = " Runs the project's shell checks, outside the editor's sandbox."
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_WRITES = ToolAnnotations(destructive_hint=False, open_world_hint=False)
_RUNS = ToolAnnotations(destructive_hint=True, open_world_hint=True)


class Call(BaseModel, extra="forbid"):
    effect: ClassVar[ToolAnnotations] = _WRITES

    def run(self, store: Store) -> Reply:
        raise NotImplementedError


class Read(Call):
    """Anyone. A brief is for a `role`. `id` is a task's; for show also goal, criteria, guards or lessons;
    for status, all; for log, words."""

    effect = _READS
    command: Literal["brief", "status", "show", "diff", "log"]
    role: Literal["planner", "executor", "judge"] = "planner"
    id: str = ""

    def run(self, store: Store) -> Reply:
        match self.command:
            case "brief" if "role" not in self.model_fields_set:
                raise PadError("A brief is for one role.", "give `role`.")
            case "brief":
                return queries.brief(store, self.role, self.id)
            case "status":
                return queries.status(store, self.id == "all")
            case "log":
                return queries.log(store, [self.id], 20)
        return show(store, self.id, self.command == "diff")


class Add(Call):
    """Planner. Add a task; or, with `id` and `reason`, amend one. A check is a shell command that exits 0 when done."""

    title: str = ""
    why: str = ""
    done_when: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    once: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()
    notes: str = ""
    role: str = ""
    id: str = ""
    reason: str = ""

    def run(self, store: Store) -> Reply:
        given = self.model_dump(exclude_unset=True, exclude={"id", "reason"})
        fields = given_fields({name: ("",) if value == () else value for name, value in given.items()})
        if self.id:
            return planner.amend(store, self.id, self.reason, **fields)
        return planner.add(store, Task("", "")._replace(**fields))


class Decide(Call):
    """Planner. `target` is a task's id; for set, goal, challenges or criteria; for guard and retire, a check.
    `text` is the reason, answer or section."""

    command: Literal["set", "guard", "reject", "answer", "drop", "retire", "archive"]
    target: str = ""
    text: str = ""
    checks: tuple[str, ...] = ()

    def run(self, store: Store) -> Reply:
        match self.command:
            case "set" if self.target not in planner.SECTIONS:
                raise PadError(f"{self.target!r} is not a section.", f"give one of {', '.join(planner.SECTIONS)}.")
            case "set":
                return planner.set_text(store, self.target, self.text, self.checks)
            case "guard":
                return planner.guard(store, self.target)
            case "retire":
                return retire(store, [self.target], self.text)
            case "archive":
                return planner.archive(store)
        act = {"reject": planner.reject, "answer": planner.answer, "drop": drop}
        return act[self.command](store, self.target, self.text)


class Work(Call):
    """Executor; lesson and restore are anyone's. `text` is the question, suggestion or lesson, or a task's id."""

    command: Literal["start", "ask", "suggest", "release", "lesson", "restore"]
    text: str = ""

    def run(self, store: Store) -> Reply:
        if self.command == "restore":
            return queries.restore(store)
        act: dict[str, Callable[[Store, str], Reply]] = {
            "start": start.start,
            "ask": start.ask,
            "suggest": start.suggest,
            "release": start.release,
        }
        return act.get(self.command, queries.lesson)(store, self.text)


class Submit(Call):
    """Executor. Hand in the task, with a handoff note."""

    effect = _RUNS
    note: str = ""

    def run(self, store: Store) -> Reply:
        return submit(store, note=self.note)


class Accept(Call):
    """Planner. Mark submitted tasks done."""

    effect = _RUNS
    ids: tuple[str, ...]
    note: str = ""

    def run(self, store: Store) -> Reply:
        if not self.ids:
            raise PadError("No task was named.", "give `ids`.")
        return accept_tasks(store, read_ids(" ".join(self.ids)) or self.ids, self.note)


class Verify(Call):
    """Anyone. Is the goal complete?"""

    effect = _RUNS

    def run(self, store: Store) -> Reply:
        return verify(store)


TOOLS = {tool.__name__.lower(): tool for tool in Call.__subclasses__()}


def _describe(name: str, tool: type[Call]) -> Tool:
    """Without titles and defaults: every conversation pays for each byte of the list."""
    schema = tool.model_json_schema()
    about = " ".join(schema["description"].split()) + _UNSANDBOXED * (tool.effect is _RUNS)
    fields = {
        field: {key: value for key, value in spec.items() if key not in ("title", "default")}
        for field, spec in schema["properties"].items()
    }
    short = {key: schema[key] for key in ("type", "required") if key in schema} | {"properties": fields}
    return Tool(name=name, description=about, input_schema=short, annotations=tool.effect)


def call(root: Path, name: str, arguments: dict[str, Any]) -> CallToolResult:
    """Each call reads the settings and the scratchpad afresh, as a command does."""
    store = Store(Project.find(root))
    try:
        if name not in TOOLS:
            raise PadError(f"There is no tool {name!r}.", f"use one of {', '.join(TOOLS)}.")
        text, _, ok = TOOLS[name].model_validate(arguments).run(store)
    except ValidationError as error:
        faults = "; ".join(f"`{fault['loc'][0]}`: {fault['msg']}" for fault in error.errors())
        text, ok = f"{faults}.\nNext: `{name}` takes {', '.join(TOOLS[name].model_fields) or 'no arguments'}.", False
    except (PadError, OSError) as error:
        text, ok = str(error), False
    return CallToolResult(content=[TextContent(text=redact("\n".join([*store.notices, text])))], is_error=not ok)


async def serve(root: Path) -> None:
    async def list_tools(context: ServerRequestContext[Any], params: object) -> ListToolsResult:
        return ListToolsResult(tools=[_describe(name, tool) for name, tool in TOOLS.items()])

    async def call_tool(context: ServerRequestContext[Any], params: CallToolRequestParams) -> CallToolResult:
        return await asyncio.to_thread(call, root, params.name, params.arguments or {})

    server = Server(
        "padwork", version=__version__, instructions=_INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())
