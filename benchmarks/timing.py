"""What the benchmarks share: a clean environment, timing whole commands side by side, and printing a table."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parent.parent
RIGS = CHECKOUT / ".rigs"
PAD = str(Path(sys.executable).parent / "pad")


class Call(NamedTuple):
    argv: Sequence[str | Path]
    cwd: Path
    stdin: str = ""
    may_refuse: bool = False
    """Whether exit code 1 is as good as 0."""


class Timing(NamedTuple):
    ms: float
    mb: float


def clean_env(home: Path, **extra: str) -> dict[str, str]:
    """A scratch HOME and a short PATH: no key and no agent CLI of the machine's."""
    home.mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text("[user]\nname = bench\nemail = bench@example.com\n[init]\ndefaultBranch = main\n")
    return {"HOME": str(home), "PATH": f"{Path(PAD).parent}:/usr/bin:/bin", "LANG": "C.UTF-8", **extra}


def once(call: Call, env: Mapping[str, str]) -> Timing:
    """Wall time and peak memory of one whole process, which must succeed."""
    began = time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    argv = [str(word).replace("{round}", str(time.time_ns())) for word in call.argv]  # so that no write is a repeat
    with subprocess.Popen(argv, cwd=call.cwd, env=env, text=True, **pipes) as process:
        process.stdin.write(call.stdin)
        process.stdin.close()
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, int(call.may_refuse)):
        sys.exit(f"{call.argv} failed: {errors}")
    return Timing((time.perf_counter() - began) * 1000, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 1024))


def side_by_side(calls: Mapping[str, Call], env: Mapping[str, str], rounds: int = 9) -> dict[str, Timing]:
    """Median time and highest memory of each call. The calls take turns, after one round to warm up."""
    runs = [{name: once(call, env) for name, call in calls.items()} for _ in range(rounds + 1)][1:]
    return {
        name: Timing(statistics.median(run[name].ms for run in runs), max(run[name].mb for run in runs))
        for name in calls
    }


def table(title: str, heads: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in (heads, ["---"] * len(heads), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
