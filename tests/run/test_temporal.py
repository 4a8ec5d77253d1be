"""Runs across machines: Temporal's real server, workers in clones of their own, scripted agents."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import time

import pytest

from tests.rig import PAD, need, wait_until
from tests.run.night import MAKES_ITS_FILE, posix, says

pytestmark = posix
TASKS = int(os.environ.get("PADWORK_TEST_TEMPORAL_TASKS", 12))


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Cluster:
    def __init__(self, night):
        self.night = night
        self.started = []
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self.remote = night.out / "remote.git"
        night.repo.git("clone", "-q", "--bare", ".", self.remote)
        self.flags = ["--work-only", "--branch", "night", "--workers", "6"]
        self.flags += ["--temporal", self.address, "--remote", str(self.remote)]
        self.start_server()

    def start_server(self):
        where = ["--ip", "127.0.0.1", "--port", str(self.port), "--db-filename", "temporal.db"]
        argv = [need("conda/bin/temporal"), "server", "start-dev", "--headless", *where]
        self.server = self.start(argv, self.night.out, "server")
        wait_until(lambda: answers(self.port))

    def log(self, name):
        return (self.night.out / f"{name}.log").read_text()

    def start(self, argv, folder, name):
        with (self.night.out / f"{name}.log").open("w") as log:
            self.started.append(
                subprocess.Popen(argv, cwd=folder, stdout=log, stderr=log, env=os.environ | {"MACHINE": name})
            )
        return self.started[-1]

    def worker(self, name):
        self.night.repo.git("clone", "-q", self.remote, clone := self.night.out / name)
        (clone / ".padwork").mkdir()
        (clone / ".padwork/config.toml").write_text(self.night.repo.read(".padwork/config.toml"))
        return self.start([*PAD, "worker", "--temporal", self.address, "--slots", "3"], clone, name)

    def coordinator(self):
        return self.start([*PAD, "run", *self.flags], self.night.repo.root, "run")

    def histories(self):
        from temporalio.client import Client

        async def fetch():
            client = await Client.connect(self.address)
            return [history async for history in client.list_workflows().map_histories()]

        return [b"".join(event.SerializeToString() for event in history.events) for history in asyncio.run(fetch())]


@pytest.fixture
def cluster(night, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-123456")
    made = Cluster(night)
    yield made
    for process in made.started:
        process.kill()
        process.wait()


def test_a_run_completes_although_a_worker_and_the_coordinator_are_killed(night, repo, cluster):
    night.tasks(TASKS)
    night.script(
        "executor",
        f"""touch "$OUT/$MACHINE.busy"; test "$MACHINE" = doomed && sleep 99
        until test -f "$OUT/go"; do sleep 0.05; done; {MAKES_ITS_FILE} echo "a private reply $OPENAI_API_KEY" """,
    )
    before = night.checkout()
    doomed = cluster.worker("doomed")
    cluster.worker("sound")
    first = cluster.coordinator()
    wait_until(lambda: len(night.calls()) == 6)
    for victim in (doomed, first):
        victim.kill()
        victim.wait()
    second = cluster.coordinator()
    wait_until(lambda: "Working on" in cluster.log("run"))
    (night.out / "go").touch()
    assert second.wait(300) == 0, cluster.log("run")
    assert sorted(night.landed()) == sorted(f"T{number + 1}" for number in range(TASKS))
    assert len(night.calls()) == TASKS + 3  # only the dead worker's attempts ran twice
    assert repo.json("cost")["total"]["calls"] == TASKS + 3
    assert (night.checkout(), night.strays()) == (before, [])
    assert "padwork" not in repo.git("ls-remote", cluster.remote)
    assert "a private reply [key hidden]" in repo.read()
    histories = cluster.histories()
    assert histories and not any(
        word in history for history in histories for word in (b"private", b"Make file", b"dummy-key")
    )


def test_stopping_a_run_cancels_its_attempts_and_a_worker_stops_cleanly(night, repo, cluster):
    night.tasks(2)
    night.script("executor", "sleep 99")
    worker = cluster.worker("one")
    coordinator = cluster.coordinator()
    wait_until(lambda: len(night.calls()) == 2)
    coordinator.send_signal(signal.SIGINT)
    assert coordinator.wait(60) == 1
    wait_until(lambda: not night.strays())
    assert set(repo.states().values()) == {"todo"}
    assert repo.json("cost")["total"]["unpriced"] == 2
    worker.terminate()
    assert worker.wait(60) == 0 and "Traceback" not in cluster.log("one")


def test_temporals_own_tls_setting_is_obeyed(night, repo, cluster, monkeypatch):
    night.tasks(1)
    monkeypatch.setenv("TEMPORAL_API_KEY", "dummy-temporal-key")  # a key turns TLS on, which this server lacks
    said = repo.pad("run", *cluster.flags, code=1).stderr
    assert "Cannot connect to Temporal" in said and "dummy-temporal-key" not in said


WAITS_FOR_GO = 'until test -f "$OUT/go"; do sleep 0.05; done\n'


def test_an_outage_of_the_remote_is_waited_out(night, repo, cluster):
    night.tasks(1)
    night.script("executor", WAITS_FOR_GO + MAKES_ITS_FILE)
    cluster.worker("one")
    coordinator = cluster.coordinator()
    wait_until(night.calls)
    away = cluster.remote.rename(night.out / "away.git")
    (night.out / "go").touch()
    wait_until(lambda: "remote cannot be reached" in cluster.log("one"))
    away.rename(cluster.remote)
    assert coordinator.wait(120) == 0
    assert len(night.calls()) == 1


def test_a_run_stopped_while_temporal_is_down_keeps_what_was_finished(night, repo, cluster):
    night.tasks(1)
    night.script("executor", WAITS_FOR_GO + MAKES_ITS_FILE)
    cluster.worker("one")
    coordinator = repo.spawn("run", *cluster.flags, "--json", stderr=subprocess.DEVNULL)
    cluster.started.append(coordinator)
    wait_until(night.calls)
    cluster.server.kill()
    (night.out / "go").touch()
    wait_until(lambda: "T1 ended" in cluster.log("one"))
    coordinator.terminate()
    assert not json.loads(coordinator.communicate()[0])["done"]
    assert night.work()["spend"]["calls"] == 1
    assert len(night.calls()) == 1


@pytest.mark.skipif(not os.environ.get("PADWORK_TEST_OUTAGE"), reason="takes two minutes; set PADWORK_TEST_OUTAGE")
def test_a_long_outage_of_temporal_is_waited_out_and_no_attempt_is_redone(night, repo, cluster):
    night.tasks(2)
    night.script("executor", WAITS_FOR_GO + MAKES_ITS_FILE, "T1")
    night.script("executor", "sleep 100\n" + MAKES_ITS_FILE, "T2")
    cluster.worker("one")
    coordinator = cluster.coordinator()
    wait_until(lambda: len(night.calls()) == 2)
    cluster.server.kill()
    (night.out / "go").touch()
    wait_until(lambda: "Temporal cannot be reached" in cluster.log("run"), 90)
    time.sleep(20)  # longer than a worker may go without a heartbeat
    cluster.start_server()
    assert coordinator.wait(300) == 0
    assert len(night.calls()) == repo.json("cost")["total"]["calls"] == 2


@pytest.mark.skipif(not os.environ.get("PADWORK_TEST_OUTAGE"), reason="takes half a minute; set PADWORK_TEST_OUTAGE")
def test_an_attempt_that_ran_twice_is_paid_for_twice(night, repo, cluster, monkeypatch):
    night.tasks(1)
    scripted = repo.write("../bin/claude", f"#!/bin/sh\nexec sh '{night.out}/agent.sh'\n")
    scripted.chmod(0o755)
    monkeypatch.setenv("PATH", f"{scripted.parent}{os.pathsep}{os.environ['PATH']}")
    repo.write(".padwork/config.toml", '[executor]\nagent = "claude"\n')
    costs = says({"type": "result", "result": "Made.", "total_cost_usd": 1.5})
    night.script("executor", f'until test -f "$OUT/go-$MACHINE"; do sleep 0.05; done\n{MAKES_ITS_FILE}{costs}')
    unheard = cluster.worker("one")
    coordinator = cluster.coordinator()
    wait_until(night.calls)
    unheard.send_signal(signal.SIGSTOP)  # Temporal hears no heartbeat, as in an outage
    cluster.worker("two")
    wait_until(lambda: len(night.calls()) == 2)
    unheard.send_signal(signal.SIGCONT)
    (night.out / "go-one").touch()
    wait_until(lambda: "T1 ended" in cluster.log("one"))
    (night.out / "go-two").touch()
    assert coordinator.wait(120) == 0
    assert repo.json("cost")["total"]["usd"] == 3
