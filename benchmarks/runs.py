"""Time `pad run` with scripted agents, which sleep and then create a file, beside `xargs -P` doing the same sleeps.

    python benchmarks/runs.py [CASE...]

This measures the harness, not a model. Making and removing worktrees counts in the time.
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

from projects import repository, scratchpad
from timing import PAD, RIGS, Call, Timing, clean_env, once, table

# Workers, tasks, and the seconds that each agent sleeps.
CASES = {"5s": (20, 200, 5), "60s": (500, 1000, 60), "instant": (20, 1000, 0)}
CHECKS = {"test -f": "test -f T{}.txt", "20 ms": "sleep 0.02; test -f T{}.txt"}
TEMPORAL = RIGS / "conda/bin/temporal"


def timed_run(case: str, check: str, *, on_temporal: bool = False) -> Timing:
    workers, tasks, seconds = CASES[case]
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        env, root = clean_env(Path(scratch, "home")), Path(scratch, "project")
        agent = ["sh", "-c", f"sleep {seconds}; echo made > $PADWORK_TASK.txt"]
        (root / ".padwork").mkdir(parents=True)
        (root / ".padwork/config.toml").write_text(f"[executor]\ncommand = {json.dumps(agent)}\n")
        (repository(root, env, files=200) / "scratchpad.md").write_text(scratchpad(tasks, 0, done=0, check=check))
        flags = stack.enter_context(cluster(root, env, workers)) if on_temporal else []
        took = once(Call([PAD, "run", "--work-only", "--branch", "b", "--workers", str(workers), *flags], root), env)
        landed = subprocess.check_output(["git", "rev-list", "--count", "main..b"], cwd=root, env=env)
        if int(landed) != tasks:
            sys.exit(f"{int(landed)} of {tasks} tasks landed.")
        return took


@contextmanager
def cluster(root: Path, env: dict[str, str], slots: int) -> Iterator[list[str]]:
    """Temporal's dev server and two workers, all on this machine."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    address, remote = f"127.0.0.1:{port}", root.with_name("remote.git")
    subprocess.run(["git", "clone", "-q", "--bare", root, remote], env=env, check=True)
    with ExitStack() as stack:

        def start(argv: list[str | Path], folder: Path, ready: str) -> None:
            log = Path(tempfile.mkstemp(dir=root.parent)[1])
            process = stack.enter_context(
                subprocess.Popen(
                    argv, cwd=folder, env=env, stdout=(out := stack.enter_context(log.open("w"))), stderr=out
                )
            )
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


def timed_xargs(case: str) -> Timing:
    workers, tasks, seconds = CASES[case]
    with tempfile.TemporaryDirectory() as scratch:
        argv = ["xargs", "-P", str(workers), "-I", "%", "sh", "-c", f"sleep {seconds}; echo made > %.txt"]
        return once(Call(argv, Path(scratch), "\n".join(map(str, range(tasks)))), clean_env(Path(scratch, "home")))


def against_xargs(case: str) -> None:
    (workers, tasks, seconds), bare = CASES[case], timed_xargs(case).ms
    runs = {name: timed_run(case, check) for name, check in CHECKS.items()}
    rows = [
        (
            name,
            f"{took.ms / 1000:.1f}",
            f"{bare / took.ms:.1%}",
            f"{tasks * 3_600_000 / took.ms:,.0f}",
            f"{took.mb:.0f}",
        )
        for name, took in runs.items()
    ]
    title = f"{workers} workers, {tasks:,} tasks of {seconds} s; xargs took {bare / 1000:.1f} s"
    table(title, ("Checks", "Seconds", "Of xargs", "Landings an hour", "Coordinator MB"), rows)


def against_local() -> None:
    local, remote = (timed_run("5s", CHECKS["test -f"], on_temporal=choice).ms for choice in (False, True))
    row = (f"{local / 1000:.1f}", f"{remote / 1000:.1f}", f"{local / remote:.1%}")
    table("20 slots, 200 tasks of 5 s", ("Local, seconds", "Temporal, seconds", "Of the local pool"), [row])


if __name__ == "__main__":
    for wanted in sys.argv[1:] or (*CASES, "temporal"):
        if wanted != "temporal":
            against_xargs(wanted)
        elif TEMPORAL.exists():
            against_local()
        else:
            print("Temporal's server is not installed, so it is left out; `bash .ci/rigs` installs it.")
