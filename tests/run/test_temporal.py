"""Runs across machines: Temporal's real server, workers in clones of their own, scripted agents."""

import asyncio
import os
import signal
import socket
import subprocess

import pytest

from tests.rig import PAD, need, wait_until
from tests.run.night import MAKES_ITS_FILE, cases, posix

pytestmark = posix
TASKS = int(os.environ.get("PADWORK_TEST_TEMPORAL_TASKS", 12))


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Cluster:
    def __init__(self, night):
        self.night, self.started = night, []
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        self.address, self.remote = f"127.0.0.1:{port}", night.out / "remote.git"
        server = [
            need("conda/bin/temporal"),
            "server",
            "start-dev",
            "--headless",
            "--ip",
            "127.0.0.1",
            "--port",
            str(port),
        ]
        self.start(server, night.out, "server")
        night.repo.git("clone", "-q", "--bare", ".", self.remote)
        self.flags = [
            "--work-only",
            "--branch",
            "night",
            "--workers",
            "6",
            "--temporal",
            self.address,
            "--remote",
            str(self.remote),
        ]
        wait_until(lambda: answers(port))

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
        executor=f"""touch "$OUT/$MACHINE.busy"; test "$MACHINE" = doomed && sleep 99
        until test -f "$OUT/go"; do sleep 0.05; done; {MAKES_ITS_FILE}; echo "a private reply $OPENAI_API_KEY" """
    )
    before = night.checkout()
    doomed, _ = cluster.worker("doomed"), cluster.worker("sound")
    first = cluster.coordinator()
    wait_until(lambda: len(night.calls()) == 6)
    for victim in (doomed, first):
        victim.kill()
        victim.wait()
    second = cluster.coordinator()
    wait_until(lambda: "Working on" in (night.out / "run.log").read_text())
    (night.out / "go").touch()
    assert second.wait(300) == 0, (night.out / "run.log").read_text()
    assert sorted(night.landed()) == sorted(f"T{number + 1}" for number in range(TASKS))
    assert len(night.calls()) == TASKS + 3  # only the dead worker's attempts ran twice
    assert (night.checkout(), night.strays()) == (before, [])
    assert "padwork" not in repo.git("ls-remote", cluster.remote)
    assert "a private reply [key hidden]" in repo.read()
    histories = cluster.histories()
    assert histories and not any(
        word in history for history in histories for word in (b"private", b"Make file", b"dummy-key")
    )


def test_stopping_a_run_cancels_its_attempts_and_a_worker_stops_cleanly(night, repo, cluster):
    night.tasks(2)
    night.script(executor=cases(rest="sleep 99"))
    worker, coordinator = cluster.worker("one"), cluster.coordinator()
    wait_until(lambda: len(night.calls()) == 2)
    coordinator.send_signal(signal.SIGINT)
    assert coordinator.wait(60) == 1
    wait_until(lambda: not night.strays())
    assert set(repo.states().values()) == {"todo"}
    worker.terminate()
    assert worker.wait(60) == 0 and "Traceback" not in (night.out / "one.log").read_text()


def test_temporals_own_tls_setting_is_obeyed(night, repo, cluster, monkeypatch):
    night.tasks(1)
    monkeypatch.setenv("TEMPORAL_API_KEY", "dummy-temporal-key")  # a key turns TLS on, which this server lacks
    said = repo.pad("run", *cluster.flags, code=1).stderr
    assert "Cannot connect to Temporal" in said and "dummy-temporal-key" not in said
