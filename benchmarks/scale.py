"""Time each command, through each door, as the plan, the lessons, the journal and the repository grow.

python benchmarks/scale.py
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from projects import repository, scratchpad
from timing import PAD, Call, Timing, clean_env, once, table

from padwork.workspace.project import Project

# Tasks, lessons, journal events, files.
SIZES = {
    "10 tasks": (10, 5, 0, 20),
    "1,000 tasks": (1000, 100, 0, 20),
    "10,000 tasks": (10_000, 1000, 0, 20),
    "5,000 lessons": (10, 5000, 0, 20),
    "100,000 events": (10, 5, 100_000, 20),
    "50,000 files": (10, 5, 0, 50_000),
}
# One task's life, in order. Every check is `true`, so that the time is Padwork's own.
STEPS = (
    "status",
    "add Next --check true",
    "show {id}",
    "start {id}",
    "hook",
    "brief executor",
    "lesson {round}",
    "submit",
    "brief planner",
    "accept {id}",
    "verify",
    "log",
    "log absent",
    "doctor",
    "cost",
    "report",
)
HOOK_EVENT = json.dumps({"hook_event_name": "preCompact", "conversation_id": "c"})
ROUNDS = 3


def make(folder: Path, env: dict[str, str], tasks: int, lessons: int, events: int, files: int) -> Path:
    root = repository(folder / "project", env, files)
    once(Call([PAD, "init", "--hooks"], root), env)
    (root / "scratchpad.md").write_text(scratchpad(tasks, lessons, check="true"))
    journal = Project(root).journal
    with journal.lock():
        for number in range(events):
            kind = ("started", "submitted", "accepted", "lesson")[number % 4]
            journal.record(kind, f"T{number // 4 % 5000 + 1}", "words " * 30, checks=[], changes=[], flaky=[])
        journal.put("hook:c", {"role": "planner"})
    return root


def life(root: Path, env: dict[str, str], task: str) -> dict[str, Timing]:
    took = {}
    for step in STEPS:
        (root / f"{task}.txt").write_text(step if STEPS.index(step) <= STEPS.index("submit") else "submit")
        if step == "hook":  # the dearest event: the brief goes back in, through the command that `init` installs
            command = json.loads((root / ".cursor/hooks.json").read_text())["hooks"]["stop"][0]["command"]
            once(Call(["sh", "-c", command], root, HOOK_EVENT), env)
            event = json.dumps({"hook_event_name": "postToolUse", "conversation_id": "c", "tool_input": {}})
            took["hook, with a brief"] = once(Call(["sh", "-c", command], root, event), env)
            took["hook, silent"] = once(Call(["sh", "-c", command], root, event), env)
        else:
            took[step.split(" {")[0].split(" Next")[0]] = once(
                Call([PAD, *step.replace("{id}", task).split()], root), env
            )
    took["tools/token_tracker.py"] = once(Call([sys.executable, "tools/token_tracker.py"], root), env)
    return took


def mcp_status(root: Path, env: dict[str, str]) -> float:
    """Milliseconds for one call to a server that is already up."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
    with subprocess.Popen(
        [PAD, "mcp"], cwd=root, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:

        def ask(method: str, params: dict[str, object]) -> float:
            began = time.perf_counter()
            print(
                json.dumps({"jsonrpc": "2.0", "id": time.time_ns(), "method": method, "params": params}),
                file=server.stdin,
                flush=True,
            )
            reply = json.loads(server.stdout.readline())
            if "error" in reply or reply["result"].get("isError"):
                sys.exit(str(reply))
            return (time.perf_counter() - began) * 1000

        ask("initialize", hello)
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=server.stdin, flush=True)
        return statistics.median(
            ask("tools/call", {"name": "read", "arguments": {"command": "status"}}) for _ in range(5)
        )


def measure(size: tuple[int, int, int, int]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        env = clean_env(Path(scratch, "home"))
        root = make(Path(scratch), env, *size)
        lives = [life(root, env, f"T{size[0] + 1 + number}") for number in range(ROUNDS)]
        column = {step: f"{statistics.median(took[step].ms for took in lives):.0f}" for step in lives[0]}
        column["MCP status"] = f"{mcp_status(root, env):.0f}"
        return column | {
            "most MB, `report` aside": f"{max(took.mb for step, took in lives[-1].items() if step != 'report'):.0f}"
        }


if __name__ == "__main__":
    columns = [measure(size) for size in SIZES.values()]
    table("Milliseconds", ("", *SIZES), [(step, *(column[step] for column in columns)) for step in columns[0]])
