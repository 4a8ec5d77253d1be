"""Killing, stopping and starving the coordinator."""

import os
import random
import signal
import subprocess
import sys
import time

import pytest

from padwork.protocol.standing import Outcome, standing
from padwork.protocol.turns import Step
from padwork.scratchpad.store import Store
from padwork.workspace.project import Project
from tests.rig import need, wait_until
from tests.run.night import new_task, posix, says

pytestmark = posix
KILLS = int(os.environ.get("PADWORK_TEST_KILLS", 4))
RUN = ("run", "--branch", "night", "--workers", "3")


def standing_of(repo):
    store = Store(Project(repo.root))
    return standing(store, store.read())


@pytest.mark.parametrize("seed", range(KILLS))
def test_after_a_kill_at_any_moment_each_task_lands_exactly_once(night, repo, seed):
    night.tasks(8)
    repo.pad("amend", "T6", "--needs", "T1", "--reason", "order")
    repo.pad("add", "For the Judge")
    repo.pad("add", "To split", "--role", "planner")
    night.script("executor", 'setsid sleep 99 > /dev/null 2>&1 & echo once >> "$PADWORK_TASK.txt"')
    night.script("planner", says({"add": [new_task("T10.1")]}), "T10")
    before = night.checkout()
    chance = random.Random(seed)
    coordinator = repo.spawn(*RUN)
    for _ in range(chance.randrange(1, 26)):  # it prints 27 lines before its report
        coordinator.stdout.readline()
    time.sleep(chance.random() * 0.06)
    coordinator.kill()
    coordinator.communicate()
    finished = [
        event["task"] for event in repo.json("log", "submitted", "--limit", "99") if event["kind"] == "submitted"
    ]
    result = repo.pad(*RUN)
    ids = [f"T{number}" for number in range(1, 11)] + ["T10.1"]
    assert sorted(night.landed()) == sorted(ids) and repo.states() == dict.fromkeys(ids, "done")
    assert repo.git("grep", "-h", "once", "night").split() == ["once"] * 10
    assert all(night.calls().count(f"executor-{task}") == 1 for task in finished)
    assert (night.strays(), night.checkout()) == ([], before)
    assert "failed" not in repo.read() and "lost" not in result.stderr


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_second_run_is_refused_and_stopping_the_first_ends_its_agents(night, repo, name):
    night.tasks(2)
    night.script("executor", "sleep 99", "T1", call=1)
    first = repo.spawn(*RUN, "--work-only")
    wait_until(lambda: repo.states()["T2"] == "done" and "executor-T1" in night.calls())
    assert night.refusal() == "busy"
    assert standing_of(repo).outcome is Outcome.WORKING
    first.send_signal(getattr(signal, name))
    first.communicate()
    assert standing_of(repo).turn.step is Step.RESUME_RUN
    assert repo.states()["T1"] == ("doing" if name == "SIGKILL" else "todo")
    wait_until(lambda: not night.strays())
    night.work()
    assert night.landed() == ["T2", "T1"] and "failed" not in repo.read()


def test_work_whose_checks_were_interrupted_is_examined_and_not_redone(night, repo):
    slow_at_first = f"test -f '{night.out}/seen' || {{ touch '{night.out}/seen'; sleep 99; }}"
    repo.pad("add", "Slow to check", "--check", f"test -f T1.txt && ({slow_at_first})")
    first = repo.spawn(*RUN, "--work-only")
    wait_until((night.out / "seen").exists)
    first.kill()
    first.communicate()
    night.work()
    assert (night.landed(), len(night.calls())) == (["T1"], 1)
    assert repo.json("show", "T1")["mark"]["proof"] == "proved"


FULL_DISK = """
mount -t tmpfs -o size=16m small "$1" && cp -a "$2" "$1/repo" && cd "$1/repo" || exit 9
export XDG_CACHE_HOME="$1/cache"
pad run --work-only --branch night --workers 1; echo "exit $?"
rm "$1/filler"
pad run --work-only --branch night; echo "exit $?"; cat scratchpad.md
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a mount namespace")
def test_a_full_disk_stops_the_run_cleanly(night, repo):
    unshare = [need("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("this kernel lets no user make a mount namespace")
    disk = night.out / "disk"
    disk.mkdir()
    night.tasks(3)
    night.script("executor", f"cat /dev/zero > '{disk}/filler'", "T2", call=1)
    done = subprocess.run([*unshare, "sh", "-c", FULL_DISK, "sh", disk, repo.root], capture_output=True, text=True)
    stopped, resumed, scratchpad = done.stdout.split("exit ")
    assert "full" in stopped and "Traceback" not in done.stderr
    assert (resumed[0], scratchpad[0]) == ("1", "0")
    assert scratchpad.count("· done · on night · proof") == 3


def test_an_attempt_started_again_after_a_kill_counts_as_a_call(night, repo):
    night.tasks(1)
    night.settings(max_calls=1)
    night.script("executor", "sleep 99", "T1", call=1)
    first = repo.spawn(*RUN, "--work-only")
    wait_until(night.calls)
    first.kill()
    first.communicate()
    assert night.work(code=1)["kind"] == "limit"
    assert len(night.calls()) == 1
