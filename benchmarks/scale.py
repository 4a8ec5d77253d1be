"""Time each command, through each door, as the plan, the lessons, the journal and the repository grow.

python benchmarks/scale.py
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from projects import repository, scratchpad
from timing import PAD, Call, clean_env, once, table

from padwork.workspace.project import Project

ROUNDS = 3


class Size(NamedTuple):
    tasks: int = 10
    lessons: int = 5
    events: int = 0
    files: int = 20


SIZES = {
    "10 tasks": Size(),
    "1,000 tasks": Size(tasks=1000, lessons=100),
    "10,000 tasks": Size(tasks=10_000, lessons=1000),
    "5,000 lessons": Size(lessons=5000),
    "100,000 events": Size(events=100_000),
    "50,000 files": Size(files=50_000),
}


class Step(NamedTuple):
    name: str
    words: tuple[str, ...]
    tool: str = ""
    """The MCP tool that does the same, if there is one."""
    arguments: dict[str, Any] = {}
    stdin: str = ""
    then_write: str = ""
    """A file that the scripted Executor makes next."""


def steps(number: int) -> list[Step]:
    """Return the life of one request, and then of a small fix. The checks take no time, so the time is Padwork's."""
    task = f"T{number}"
    fix = f"T{number + 1}"
    check = f"test -f {task}"
    moved = f"test -e {task}"
    plan = f"### Make {task}\n- Check: `{check}`\n"
    words = f"Make {task}. " * 400
    small_fix = {"new": f"Fix {fix}", "checks": [f"test -f {fix}"]}
    return [
        Step("request", ("request", words), "work", {"text": words}),
        Step("brief planner", ("brief", "planner"), "read", {"role": "planner"}),
        Step("add --from", ("add", "--from", "-"), "add", {"from": plan}, stdin=plan),
        Step("status", ("status",), "read"),
        Step("start", ("start", task), "work", {"id": task}, then_write=task),
        Step("assume", ("assume", task), "work", {"text": task}),
        Step("submit", ("submit",), "submit"),
        Step("brief judge", ("brief", "judge"), "read", {"role": "judge"}),
        Step("audit", ("audit", "Fine."), "work", {"summary": "Fine."}),
        Step("brief planner, with a review", ("brief", "planner"), "read", {"role": "planner"}),
        Step("show --diff", ("show", task, "--diff"), "read", {"id": task, "diff": True}),
        Step("accept --commit", ("accept", task, "--commit"), "accept", {"ids": [task], "commit": True}),
        Step("verify", ("verify",), "verify"),
        Step("check", ("check",), "verify"),
        Step("check --base", ("check", "--base", "HEAD^"), "verify", {"base": "HEAD^"}),
        Step("summary", ("summary",), "read"),
        Step("retire --for", ("retire", check, "--for", moved), "accept", {"checks": [check], "for": moved}),
        Step("start --new", ("start", "--new", f"Fix {fix}", "--check", f"test -f {fix}"), "work", small_fix, "", fix),
        Step("submit, of the fix", ("submit",), "submit"),
        Step("accept", ("accept", fix), "accept", {"ids": [fix]}),
        Step("undo", ("undo", fix), "accept", {"id": fix}),
        Step("drop", ("drop", fix, "--reason", "No."), "decide", {"id": fix, "reason": "No."}),
        Step("log, finding nothing", ("log", "absent"), "read", {"words": "absent"}),
        Step("doctor", ("doctor",)),
        Step("report", ("report",)),
    ]


def make(folder: Path, env: dict[str, str], size: Size) -> Path:
    root = repository(folder / "project", env, size.files)
    once(Call([PAD, "init", "--hooks"], root), env)
    (root / "scratchpad.md").write_text(scratchpad(size.tasks, size.lessons, done=1, check="true"))
    subprocess.run("git add -A && git -c gc.auto=0 commit -qm plan", shell=True, cwd=root, env=env, check=True)
    journal = Project(root).journal
    with journal.lock():
        for number in range(size.events):
            kind = ("started", "submitted", "accepted", "lesson")[number % 4]
            journal.record(kind, f"T{number // 4 % 5000 + 100}", "words " * 30)
    return root


def live(root: Path, number: int, timed: Callable[[Step], float | None]) -> dict[str, float]:
    took = {}
    for step in steps(number):
        if milliseconds := timed(step):
            took[step.name] = milliseconds
        if step.then_write:
            (root / step.then_write).write_text("made\n")
    return took


def time_hooks(root: Path, env: dict[str, str]) -> dict[str, float]:
    """Time the dearest event, in which a brief goes back in after a compaction, and one that says nothing."""
    command = json.loads((root / ".cursor/hooks.json").read_text())["hooks"]["stop"][0]["command"]

    def send(name: str, typed: str = "") -> float:
        event = {"hook_event_name": name, "conversation_id": "c", "tool_input": {"command": typed}}
        return once(Call(["sh", "-c", command], root, json.dumps(event)), env).ms

    send("postToolUse", "pad brief planner")
    send("preCompact")
    return {"hook, with a brief": send("postToolUse"), "hook, silent": send("postToolUse")}


class McpServer:
    def __init__(self, server: subprocess.Popen[str]) -> None:
        self._server = server
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        self._ask("initialize", hello)
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=server.stdin, flush=True)

    def time(self, step: Step) -> float | None:
        if not step.tool:
            return None
        return self._ask("tools/call", {"name": step.tool, "arguments": {"command": step.words[0], **step.arguments}})

    def _ask(self, method: str, params: dict[str, Any]) -> float:
        began = time.perf_counter()
        request = {"jsonrpc": "2.0", "id": time.time_ns(), "method": method, "params": params}
        print(json.dumps(request), file=self._server.stdin, flush=True)
        reply = json.loads(self._server.stdout.readline())
        if "error" in reply or reply["result"].get("isError"):
            sys.exit(f"{params}: {reply}")
        return (time.perf_counter() - began) * 1000


def medians(lives: list[dict[str, float]]) -> dict[str, str]:
    return {name: f"{statistics.median(took[name] for took in lives):.0f}" for name in lives[0]}


def measure(size: Size) -> dict[str, str]:
    """Return, for each step, its milliseconds as a command and, in brackets, on an MCP server that is already up."""
    with tempfile.TemporaryDirectory() as scratch:
        env = clean_env(Path(scratch, "home"))
        root = make(Path(scratch), env, size)
        numbers = iter(range(size.tasks + 1, size.tasks + 100, 2))

        def as_a_command(step: Step) -> float:
            return once(Call([PAD, *step.words], root, step.stdin), env).ms

        typed = medians([live(root, next(numbers), as_a_command) | time_hooks(root, env) for _ in range(ROUNDS)])
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([PAD, "mcp"], cwd=root, env=env, **pipes) as process:
            server = McpServer(process)
            called = medians([live(root, next(numbers), server.time) for _ in range(ROUNDS)])
    return {name: f"{ms} ({called[name]})" if name in called else ms for name, ms in typed.items()}


if __name__ == "__main__":
    sizes = {name: size for name, size in SIZES.items() if name in sys.argv[1:] or not sys.argv[1:]}
    columns = [measure(size) for size in sizes.values()]
    rows = [(step, *(column[step] for column in columns)) for step in columns[0]]
    table("Milliseconds: as a command (over MCP)", ("", *sizes), rows)
