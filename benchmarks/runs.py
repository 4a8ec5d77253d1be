"""Time `pad run` with scripted agents, which sleep and then create a file, beside `xargs -P` doing the same sleeps.

    python benchmarks/runs.py [5s] [60s] [instant] [git] [temporal]

This measures the harness, not a model. Making and removing worktrees counts in the time, as does each task's proof.
"""

import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from projects import repository, scratchpad
from timing import PAD, RIGS, Call, Timing, clean_env, once, table


class Case(NamedTuple):
    workers: int
    tasks: int
    seconds: int
    """How long each agent sleeps."""


CASES = {"5s": Case(20, 200, 5), "60s": Case(500, 1000, 60), "instant": Case(20, 1000, 0)}
CHECKS = {"test -f": "test -f T{}.txt", "20 ms": "sleep 0.02; test -f T{}.txt"}
TEMPORAL = RIGS / "conda/bin/temporal"


def timed_run(case: Case, check: str, *, on_temporal: bool = False, trace: Path | None = None) -> Timing:
    """With `trace`, git logs each of its calls to that file."""
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        env = clean_env(Path(scratch, "home"))
        root = Path(scratch, "project")
        agent = ["sh", "-c", f"sleep {case.seconds}; echo made > $PADWORK_TASK.txt"]
        (root / ".padwork").mkdir(parents=True)
        (root / ".padwork/config.toml").write_text(f"[executor]\ncommand = {json.dumps(agent)}\n")
        repository(root, env, files=200)
        (root / "scratchpad.md").write_text(scratchpad(case.tasks, 0, done=0, check=check))
        argv = [PAD, "run", "--work-only", "--branch", "b", "--workers", str(case.workers)]
        if on_temporal:
            argv += stack.enter_context(cluster(root, env, case.workers))
        if trace:
            env["GIT_TRACE"] = str(trace)
        took = once(Call(argv, root), env)
        proved = (root / "scratchpad.md").read_text().count("· done · on b · proof proved")
        landed = int(subprocess.check_output(["git", "rev-list", "--count", "main..b"], cwd=root, env=env))
        if not landed == proved == case.tasks:
            sys.exit(f"Of {case.tasks} tasks, {landed} landed and {proved} were proved.")
        return took


@contextmanager
def cluster(root: Path, env: dict[str, str], slots: int) -> Iterator[list[str]]:
    """Temporal's dev server and two workers, all on this machine."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    address = f"127.0.0.1:{port}"
    remote = root.with_name("remote.git")
    subprocess.run(["git", "clone", "-q", "--bare", root, remote], env=env, check=True)
    with ExitStack() as stack:

        def start(argv: list[str | Path], folder: Path, ready: str) -> None:
            log = Path(tempfile.mkstemp(dir=root.parent)[1])
            out = stack.enter_context(log.open("w"))
            process = stack.enter_context(subprocess.Popen(argv, cwd=folder, env=env, stdout=out, stderr=out))
            stack.callback(process.terminate)
            while ready not in log.read_text():
                if process.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.1)

        start(
            [TEMPORAL, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", str(port)],
            root.parent,
            "Server:",
        )
        for name in ("one", "two"):
            subprocess.run(["git", "clone", "-q", remote, root.with_name(name)], env=env, check=True)
            start([PAD, "worker", "--temporal", address, "--slots", str(slots // 2)], root.with_name(name), "Waiting")
        yield ["--temporal", address, "--remote", str(remote)]


def timed_xargs(case: Case) -> Timing:
    with tempfile.TemporaryDirectory() as scratch:
        argv = ["xargs", "-P", str(case.workers), "-I", "%", "sh", "-c", f"sleep {case.seconds}; echo made > %.txt"]
        numbers = "\n".join(map(str, range(case.tasks)))
        return once(Call(argv, Path(scratch), numbers), clean_env(Path(scratch, "home")))


def against_xargs(case: Case) -> None:
    bare = timed_xargs(case).ms
    rows = []
    for name, check in CHECKS.items():
        took = timed_run(case, check)
        hourly = case.tasks * 3_600_000 / took.ms
        rows.append((name, f"{took.ms / 1000:.1f}", f"{bare / took.ms:.1%}", f"{hourly:,.0f}", f"{took.mb:.0f}"))
    title = f"{case.workers} workers, {case.tasks:,} tasks of {case.seconds} s; xargs took {bare / 1000:.1f} s"
    table(title, ("Checks", "Seconds", "Of xargs", "Landings an hour", "Coordinator MB"), rows)


def against_local() -> None:
    local = timed_run(CASES["5s"], CHECKS["test -f"]).ms
    remote = timed_run(CASES["5s"], CHECKS["test -f"], on_temporal=True).ms
    row = (f"{local / 1000:.1f}", f"{remote / 1000:.1f}", f"{local / remote:.1%}")
    table("20 slots, 200 tasks of 5 s", ("Local, seconds", "Temporal, seconds", "Of the local pool"), [row])


def count_git_calls() -> None:
    case = Case(20, 100, 0)
    with tempfile.TemporaryDirectory() as scratch:
        trace = Path(scratch, "trace")
        timed_run(case, CHECKS["test -f"], trace=trace)
        calls = trace.read_text().count("built-in: git ")
    table(f"{case.tasks} tasks, proof included", ("Calls of git for each task",), [(f"{calls / case.tasks:.1f}",)])


if __name__ == "__main__":
    for wanted in sys.argv[1:] or (*CASES, "git", "temporal"):
        if wanted in CASES:
            against_xargs(CASES[wanted])
        elif wanted == "git":
            count_git_calls()
        elif wanted != "temporal":
            sys.exit(f"There is no case {wanted}.")
        elif TEMPORAL.exists():
            against_local()
        else:
            print("Temporal's server is not installed, so it is left out; `bash .ci/rigs` installs it.")
