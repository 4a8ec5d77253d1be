"""`pad worker`: running attempts for a coordinator on another machine."""

import asyncio
import logging
import os
import socket
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from padwork import agents
from padwork.agents.answer import Answer
from padwork.checkout.worktrees import Worktrees
from padwork.protocol.run_state import run_lock
from padwork.run import preflight
from padwork.run.pool import LocalPool
from padwork.run.records import Job
from padwork.run.remote import Remote
from padwork.run.temporal import ATTEMPT, AttemptWorkflow, connect
from padwork.workspace.process import Group
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply
from padwork.workspace.text import counted

# isort: split
# These come last, since `padwork.run.temporal` says what to do when the SDK is missing.
from temporalio import activity
from temporalio.exceptions import ApplicationError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

_HEARTBEAT_SECONDS = 1


class _Running(NamedTuple):
    group: Group
    called: threading.Event
    """It is set once this worker calls an agent."""
    ending: "asyncio.Future[Answer | None]"
    """The cost of that call, if another worker's report came first."""


class _Slots:
    def __init__(self, worktrees: Worktrees, remote: Remote, slots: int, say: Callable[[str], None]) -> None:
        self.finished = 0
        self._pool = LocalPool(worktrees)
        self._remote = remote
        self._say = say
        self._threads = ThreadPoolExecutor(slots)
        self._running: dict[str, _Running] = {}

    @activity.defn(name=ATTEMPT)
    async def attempt(self, attempt: str) -> list[Answer]:
        """Return the calls for this attempt that its report does not hold. Heartbeats count them for the next try."""
        info = activity.info()
        earlier = 0 if info.attempt == 1 else max([1, *info.heartbeat_details])
        is_new = attempt not in self._running
        running = self._start(attempt) if is_new else self._running[attempt]

        def calls() -> int:
            return earlier + 1 if is_new and running.called.is_set() else earlier

        try:
            while not running.ending.done():
                activity.heartbeat(calls())
                await asyncio.wait([running.ending], timeout=_HEARTBEAT_SECONDS)
        except asyncio.CancelledError:
            why = activity.cancellation_details()
            # A server that was down takes the worker for dead. The attempt is paid for, so it goes on.
            if not why or why.cancel_requested or why.worker_shutdown:
                running.group.stop()
                await asyncio.gather(running.ending, return_exceptions=True)
            raise
        if error := running.ending.exception():
            self._say(f"Attempt {attempt} could not be run: {error}")
            raise ApplicationError("The worker could not run it; its own output says why.") from None
        spare = [Answer() for _ in range(calls() - 1)]
        if own := running.ending.result():
            spare[:1] = [own]
        return spare

    def _start(self, attempt: str) -> _Running:
        group = Group()
        called = threading.Event()
        ending = asyncio.get_running_loop().run_in_executor(self._threads, self._run, attempt, group, called)
        ending.add_done_callback(lambda _: self._running.pop(attempt))
        self._running[attempt] = _Running(group, called, ending)
        return self._running[attempt]

    def _run(self, attempt: str, group: Group, called: threading.Event) -> Answer | None:
        sent_as, job = self._remote.fetch(attempt, group)
        if not isinstance(job, Job):
            return None  # it was finished before, and Temporal did not hear of it
        self._say(f"{job.task} started.")
        called.set()
        report = self._pool.run(job, group, lambda early: None)
        worker = f"{socket.gethostname()}:{os.getpid()}/{report.worker}"
        was_first = self._remote.send_report(job, sent_as, report.but(worker=worker), group)
        self.finished += 1
        self._say(f"{job.task} ended: the agent {report.answer.error or report.answer.ending}.")
        return None if was_first else report.answer._replace(text="", error="")

    def stop(self) -> None:
        for running in list(self._running.values()):
            running.group.stop()
        self._threads.shutdown(cancel_futures=True)


def serve(
    project: Project, address: str, task_queue: str, remote_url: str, slots: int, say: Callable[[str], None]
) -> Reply:
    """Work until Ctrl-C. Attempts that are under way then go to other workers."""
    agents.choose(project.settings, "executor")
    if warning := agents.spend_cap_warning(project, ["executor"]):
        say(warning)
    preflight.require_setup(project)
    preflight.allow_many_files()
    logging.getLogger("temporalio.activity").setLevel(logging.ERROR)  # it warns, with a traceback, of each cancellation
    with run_lock(project, "worker"):
        worktrees = Worktrees(project, "worker")
        worktrees.clear()
        remote = Remote(project.root, remote_url, say)
        runner = _Slots(worktrees, remote, slots, say)

        async def work() -> None:
            worker = Worker(
                await connect(address),
                task_queue=task_queue,
                workflows=[AttemptWorkflow],
                activities=[runner.attempt],
                workflow_runner=UnsandboxedWorkflowRunner(),
                max_cached_workflows=0,  # a cached workflow would wait for its own worker, even a dead one
                max_concurrent_activities=slots,
                max_heartbeat_throttle_interval=timedelta(seconds=2 * _HEARTBEAT_SECONDS),
            )
            say(f"Waiting for attempts on {task_queue}, with {slots} slots.")
            await worker.run()

        try:
            with suppress(KeyboardInterrupt), preflight.stopped_by_signals():
                asyncio.run(work())
        finally:
            runner.stop()
            worktrees.clear()
            remote.clear([])
    return Reply(f"Stopped, after {counted(runner.finished, 'attempt')}.", {"attempts": runner.finished})
