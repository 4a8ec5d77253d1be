"""Killing, stopping and starving the coordinator."""

import os
import random
import signal
import subprocess
import sys
import time

import pytest

from padwork.run.caps import Meter
from tests.rig import need, wait_until
from tests.run.night import MAKES_ITS_FILE, cases, posix, says

pytestmark = posix
KILLS = int(os.environ.get("PADWORK_TEST_KILLS", 4))
RUN = ("run", "--branch", "night", "--workers", "3")


@pytest.mark.parametrize("seed", range(KILLS))
def test_after_a_kill_at_any_moment_each_task_lands_exactly_once(night, repo, seed):
    night.tasks(8)
    repo.pad("amend", "T6", "--needs", "T1", "--reason", "order")
    repo.pad("add", "For the Judge")
    repo.pad("add", "To split", "--role", "planner")
    night.script(
        executor='setsid sleep 99 > /dev/null 2>&1 & echo once >> "$PADWORK_TASK.txt"',
        planner=cases(T10=says({"add": [{"title": "Part", "checks": ["test -f T10.1.txt"]}]}), rest=says({})),
    )
    before, chance = night.checkout(), random.Random(seed)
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
    night.script(executor=cases(T1_1="sleep 99", rest=MAKES_ITS_FILE))
    first = repo.spawn(*RUN, "--work-only")
    wait_until(lambda: repo.states()["T2"] == "done" and "executor-T1" in night.calls())
    assert "Another `pad run` is going" in night.work(code=1).stderr
    first.send_signal(getattr(signal, name))
    said = first.communicate()[0]
    assert name == "SIGKILL" or ("Stopped. `pad run` resumes." in said and repo.states()["T1"] == "todo")
    wait_until(lambda: not night.strays())
    night.work()
    assert night.landed() == ["T2", "T1"] and "failed" not in repo.read()


def test_work_whose_checks_were_interrupted_is_not_redone(night, repo):
    repo.pad(
        "add", "Slow to check", "--check", f"test -f '{night.out}/seen' || {{ touch '{night.out}/seen'; sleep 99; }}"
    )
    first = repo.spawn(*RUN, "--work-only")
    wait_until((night.out / "seen").exists)
    first.kill()
    first.communicate()
    night.work()
    assert (night.landed(), len(night.calls())) == (["T1"], 1)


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
    (disk := night.out / "disk").mkdir()
    night.tasks(3)
    night.script(executor=cases(T2_1=f"cat /dev/zero > '{disk}/filler'", rest=MAKES_ITS_FILE))
    done = subprocess.run([*unshare, "sh", "-c", FULL_DISK, "sh", disk, repo.root], capture_output=True, text=True)
    stopped, resumed, scratchpad = done.stdout.split("exit ")
    assert "full" in stopped and "Traceback" not in done.stderr
    assert (resumed[0], scratchpad[0]) == ("1", "0")
    assert scratchpad.count("· done · on night · checked") == 3


def test_an_attempt_started_again_after_a_kill_counts_as_a_call(night, repo):
    night.tasks(1)
    night.settings(max_calls=1)
    night.script(executor=cases(T1_1="sleep 99", rest=MAKES_ITS_FILE))
    first = repo.spawn(*RUN, "--work-only")
    wait_until(night.calls)
    first.kill()
    first.communicate()
    assert "cap of 1 agent calls" in night.work(code=1).stdout and len(night.calls()) == 1


def test_a_pause_that_ends_in_the_middle_of_a_step_does_not_end_the_run(night, repo, monkeypatch):
    night.tasks(1)
    pauses = iter([0.1])
    monkeypatch.setattr(Meter, "pause_left", property(lambda meter: next(pauses, 0)))
    night.work()
