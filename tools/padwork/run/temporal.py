"""The pool across machines, and `pad worker`. Temporal's history holds an attempt's id and nothing else of it."""

import asyncio
import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypeVar

from padwork import agents
from padwork.agents.answer import Answer, Ending
from padwork.checkout.worktrees import Worktrees
from padwork.llm.variables import Variables
from padwork.run import preflight
from padwork.run.attempt import Job, LocalPool, Report
from padwork.run.remote import Remote
from padwork.workspace.errors import PadError
from padwork.workspace.process import Group, Stopped
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply

try:
    from temporalio import activity, workflow
    from temporalio.client import Client, WorkflowFailureError
    from temporalio.common import RetryPolicy, WorkflowIDConflictPolicy
    from temporalio.envconfig import ClientConfig
    from temporalio.exceptions import ActivityError, ApplicationError
    from temporalio.service import RPCError
    from temporalio.worker import UnsandboxedWorkflowRunner, Worker
except ModuleNotFoundError:
    raise PadError(
        "Temporal's SDK is not installed.", 'in your clone of Padwork: `pip install ".[temporal]"`.'
    ) from None

T = TypeVar("T")

_DEAD_AFTER = timedelta(seconds=15)
_HEARTBEAT_SECONDS = 1
_WORKERS_TRIED = 5


@workflow.defn(name="padwork-attempt")
class AttemptWorkflow:
    @workflow.run
    async def run(self, attempt: str) -> None:
        await workflow.execute_activity(
            "padwork-attempt",
            attempt,
            start_to_close_timeout=timedelta(days=1),  # the worker enforces the real limits
            heartbeat_timeout=_DEAD_AFTER,
            retry_policy=RetryPolicy(maximum_attempts=_WORKERS_TRIED),
        )


async def _connect(address: str) -> Client:
    """Namespace, TLS and API key come from Temporal's own variables and profiles."""
    try:
        config = ClientConfig.load_client_connect_config()
        config["target_host"] = address
        return await Client.connect(**config)
    except (RuntimeError, ValueError) as error:
        fix = "check the address, and TEMPORAL_NAMESPACE, TEMPORAL_TLS and TEMPORAL_API_KEY."
        raise PadError(f"Cannot connect to Temporal at {address}: {str(error)[:300]}", fix) from None


class TemporalPool:
    def __init__(self, worktrees: Worktrees, *, address: str, task_queue: str, remote: str) -> None:
        self._journal, self._task_queue = worktrees.project.journal, task_queue
        self._remote = Remote(worktrees.project.root, remote)
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._client = self._wait(_connect(address), Group())

    def _wait(self, call: Coroutine[Any, Any, T], group: Group) -> T:
        future = asyncio.run_coroutine_threadsafe(call, self._loop)
        while not group.stopped.is_set():
            with suppress(TimeoutError):
                return future.result(0.5)
        future.cancel()
        raise Stopped

    def run(self, job: Job, group: Group, keep: Callable[[Report], None]) -> Report:
        began = time.time()
        self._journal.put(f"remote:{job.id}", "under way")
        self._remote.send_job(job)
        lost = self._wait(self._execute(job.id), group)
        self._journal.put(f"remote:{job.id}", "ended")
        report = self._remote.fetch(job.id)
        if isinstance(report, Job):
            return Report(job=job.id, answer=lost, began=began, ended=time.time())
        keep(report)
        return report

    async def _execute(self, attempt: str) -> Answer:
        """Starts the attempt, or joins it if it is under way. Returns what to say if it leaves no report."""
        try:
            await self._client.execute_workflow(
                AttemptWorkflow.run,
                attempt,
                id=f"padwork-{attempt}",
                task_queue=self._task_queue,
                id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
            )
        except RPCError as error:
            raise PadError(f"Temporal failed: {error}", "`pad run` resumes when it is back.") from None
        except WorkflowFailureError as error:
            if isinstance(error.cause, ActivityError) and isinstance(error.cause.cause, ApplicationError):
                return Answer(
                    error="could not be started; its output says why", ending=Ending.UNUSABLE, agent="A worker"
                )
        return Answer(error=f"was cancelled, or lost {_WORKERS_TRIED} workers in turn", ending=Ending.FAILED)

    def is_under_way(self, job: Job) -> bool:
        return bool(self._journal.get(f"remote:{job.id}"))

    def close(self) -> None:
        """Cancel what is under way, also for a coordinator that died, and take the refs off the remote."""
        attempts = self._journal.under("remote:")

        async def cancel() -> None:
            under_way = (f"padwork-{name}" for name, state in attempts.items() if state == "under way")
            calls = (
                self._client.get_workflow_handle(name).cancel(rpc_timeout=timedelta(seconds=10)) for name in under_way
            )
            await asyncio.gather(*calls, return_exceptions=True)

        self._wait(cancel(), Group())
        with suppress(PadError):  # the next run tries again
            self._remote.clear(list(attempts))
            self._journal.forget("remote:")
        self._loop.call_soon_threadsafe(self._loop.stop)


class _Slots:
    def __init__(self, worktrees: Worktrees, remote: Remote, slots: int, say: Callable[[str], None]) -> None:
        self._pool, self._remote, self._say = LocalPool(worktrees), remote, say
        self._threads = ThreadPoolExecutor(slots)
        self.attempts = 0

    @activity.defn(name="padwork-attempt")
    async def attempt(self, attempt: str) -> None:
        group = Group()
        running = asyncio.get_running_loop().run_in_executor(self._threads, self._run, attempt, group)
        try:
            while not (await asyncio.wait([running], timeout=_HEARTBEAT_SECONDS))[0]:
                activity.heartbeat()
        except asyncio.CancelledError:
            group.stop()
            await asyncio.gather(running, return_exceptions=True)
            raise
        if error := running.exception():
            self._say(f"Attempt {attempt} could not be run: {error}")
            raise ApplicationError("The worker could not run it; its own output says why.") from None

    def _run(self, attempt: str, group: Group) -> None:
        job = self._remote.fetch(attempt)
        if isinstance(job, Job):  # else it was finished before, by a worker that then died
            self._say(f"{job.task} started.")
            report = self._pool.run(job, group, lambda early: None)
            self._remote.send_report(
                job, report.model_copy(update={"worker": f"{socket.gethostname()}:{os.getpid()}/{report.worker}"})
            )
            self.attempts += 1
            self._say(f"{job.task} ended: the agent {report.answer.error or report.answer.ending}.")


def serve(
    project: Project, address: str, task_queue: str, remote_url: str, slots: int, say: Callable[[str], None]
) -> Reply:
    """Until Ctrl-C. Attempts that are under way then go to other workers."""
    agents.choose(project.settings, "executor")
    Variables(project.root)  # learns the keys in the .env files, so that they are hidden too
    preflight.prepare_process()
    logging.getLogger("temporalio.activity").setLevel(logging.ERROR)  # it warns, with a traceback, of each cancellation
    with preflight.only_one(project, "worker"):
        worktrees, remote = Worktrees(project, "worker"), Remote(project.root, remote_url)
        worktrees.clear()
        runner = _Slots(worktrees, remote, slots, say)

        async def work() -> None:
            worker = Worker(
                await _connect(address),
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
            worktrees.clear()
            remote.clear([])
    return Reply(f"Stopped, after {runner.attempts} attempts.", {"attempts": runner.attempts})
