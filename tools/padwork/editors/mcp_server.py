"""`pad mcp`: the server, which answers every call before an editor would cut it."""

import asyncio
from pathlib import Path
from typing import Any, NamedTuple

from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.types import CallToolRequestParams, CallToolResult, ListToolsResult, TextContent

from padwork import __version__
from padwork.editors.mcp_commands import TOOLS, Effect
from padwork.editors.mcp_tools import call, describe, text_result

ANSWER_WITHIN = 45.0
"""Seconds. Cursor cuts a call at 60."""

_INSTRUCTIONS = (
    "Where a reply or your role says `pad X`, call the tool X, or the tool whose `command` can be X."
    " Arguments are named after its options. In place of `-` or a file, give the text itself."
)


class _ToolCall(NamedTuple):
    tool: str
    arguments: dict[str, Any]
    result: asyncio.Task[CallToolResult]

    @property
    def command(self) -> str:
        return str(self.arguments.get("command") or self.tool)


class _CheckRuns:
    """The calls that run checks, one at a time. One that is slow or cancelled goes on, and keeps its result."""

    def __init__(self, root: Path, answer_within: float) -> None:
        self._root = root
        self._answer_within = answer_within
        self._unanswered: _ToolCall | None = None

    async def answer(self, tool: str, arguments: dict[str, Any]) -> CallToolResult:
        """Start the call, unless an earlier one's result is still owed. In that case wait for that one instead."""
        if not self._unanswered:
            result = asyncio.create_task(asyncio.to_thread(call, self._root, tool, arguments))
            self._unanswered = _ToolCall(tool, arguments, result)
        running = self._unanswered
        await asyncio.wait([running.result], timeout=self._answer_within)
        if not running.result.done():
            step = f"change no file, and make the same call of `{running.command}` again to wait for its result."
            return text_result(f"The checks of `{running.command}` are still running.\nNext: {step}", is_error=True)
        if self._unanswered is running:
            self._unanswered = None
        earlier = running.result.result()
        if (tool, arguments) == (running.tool, running.arguments):
            return earlier
        notice = f"This call was not made; make it again if it is still needed. The earlier `{running.command}` said:"
        return CallToolResult(content=[TextContent(text=notice), *earlier.content], is_error=True)


def make_server(root: Path, answer_within: float = ANSWER_WITHIN) -> Server[Any]:
    check_runs = _CheckRuns(root, answer_within)

    async def list_tools(context: ServerRequestContext[Any], params: object) -> ListToolsResult:
        return ListToolsResult(tools=[describe(tool) for tool in TOOLS])

    async def call_tool(context: ServerRequestContext[Any], params: CallToolRequestParams) -> CallToolResult:
        arguments = params.arguments or {}
        if params.name in TOOLS and TOOLS[params.name].effect is Effect.RUNS_CHECKS:
            return await check_runs.answer(params.name, arguments)
        return await asyncio.to_thread(call, root, params.name, arguments)

    return Server(
        "padwork", version=__version__, instructions=_INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )


async def serve(root: Path) -> None:
    server = make_server(root)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())
