"""The pool across machines. Temporal's history holds an attempt's id, and what any spare call cost."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from datetime import timedelta
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

from pydantic import TypeAdapter

from padwork.agents.answer import Answer, Ending
from padwork.checkout.worktrees import Worktrees
from padwork.run.pool import Keep
from padwork.run.records import Job, Report, active_work
from padwork.run.remote import Remote
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.git import GitError
from padwork.workspace.journal import Fact
from padwork.workspace.process import Group, Stopped

try:
    from temporalio import workflow
    from temporalio.client import Client, WorkflowFailureError
    from temporalio.common import RetryPolicy, WorkflowIDConflictPolicy
    from temporalio.envconfig import ClientConfig
    from temporalio.exceptions import ActivityError, ApplicationError
    from temporalio.runtime import Runtime, TelemetryConfig
    from temporalio.service import RPCError, RPCStatusCode
except ModuleNotFoundError:
    _FIX = 'in your clone of Padwork: `pip install ".[temporal]"`.'
    raise PadError("Temporal's SDK is not installed.", _FIX, ErrorKind.MISSING_PROGRAM) from None

T = TypeVar("T")

ATTEMPT = "padwork-attempt"
_DEAD_AFTER = timedelta(seconds=15)
_ANSWERS = TypeAdapter(list[Answer])
_WORKERS_TRIED = 5
_OUTAGE_PAUSE_SECONDS = 2
_REFUSALS = (
    RPCStatusCode.INVALID_ARGUMENT,
    RPCStatusCode.NOT_FOUND,
    RPCStatusCode.PERMISSION_DENIED,
    RPCStatusCode.UNAUTHENTICATED,
)


class Sent(StrEnum):
    UNDER_WAY = "under way"
    """The remote may hold its report, or may yet get it."""
    ENDED = "ended"
    GIVEN_UP = "given up"


class _Ended(NamedTuple):
    if_lost: Answer
    """What to say if the attempt has left no report."""
    other_calls: list[Answer] = []


_SENT: Fact[Sent | None] = Fact("remote:", None, Sent)


@workflow.defn(name=ATTEMPT)
class AttemptWorkflow:
    @workflow.run
    async def run(self, attempt: str) -> Any:
        """Return the calls that were made for the attempt and are not in its report, each as a list."""
        return await workflow.execute_activity(
            ATTEMPT,
            attempt,
            start_to_close_timeout=timedelta(days=1),  # the worker enforces the real limits
            heartbeat_timeout=_DEAD_AFTER,
            retry_policy=RetryPolicy(maximum_attempts=_WORKERS_TRIED),
            # Only so can a worker tell a run that was stopped from a server that has lost sight of it.
            cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
        )


async def connect(address: str) -> Client:
    """Namespace, TLS and API key come from Temporal's own variables and profiles."""
    quiet = Runtime(telemetry=TelemetryConfig(logging=None))  # the SDK would write its warnings to stdout
    try:
        config = ClientConfig.load_client_connect_config()
        config["target_host"] = address
        return await Client.connect(**config, runtime=quiet)
    except (RuntimeError, ValueError) as error:
        fix = "check the address, and TEMPORAL_NAMESPACE, TEMPORAL_TLS and TEMPORAL_API_KEY."
        raise PadError(f"Cannot connect to Temporal at {address}: {str(error)[:300]}", fix, ErrorKind.SERVICE) from None


class TemporalPool:
    def __init__(
        self, worktrees: Worktrees, say: Callable[[str], None], *, address: str, task_queue: str, remote: str
    ) -> None:
        self._journal = worktrees.project.journal
        self._say = say
        self._task_queue = task_queue
        self._remote = Remote(worktrees.project.root, remote, say)
        self._told_of_outage_at = 0.0
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._client = self._wait(connect(address), Group())

    def _wait(self, call: Coroutine[Any, Any, T], group: Group) -> T:
        future = asyncio.run_coroutine_threadsafe(call, self._loop)
        while not group.stopped.is_set():
            with suppress(TimeoutError):
                return future.result(0.5)
        future.cancel()
        raise Stopped

    def run(self, job: Job, group: Group, keep: Keep) -> Report:
        began = time.time()
        self._journal.write(_SENT.of(job.id), Sent.UNDER_WAY)
        self._remote.send_job(job, group)
        try:
            ended = self._wait(self._execute(job.id), group)
        except Stopped:
            self._keep_if_finished(job, keep)
            raise
        _, report = self._remote.fetch(job.id, group)
        if isinstance(report, Job):
            report = Report(job=job.id, answer=ended.if_lost, began=began, ended=time.time())
        report = report.but(other_calls=ended.other_calls)
        keep(report)
        self._journal.write(_SENT.of(job.id), Sent.ENDED)
        return report

    def _keep_if_finished(self, job: Job, keep: Keep) -> None:
        """The run is stopping. If the remote cannot say how the attempt stands, the next run finds out."""
        with suppress(GitError):
            _, found = self._remote.fetch_once(job.id)
            if isinstance(found, Report):
                keep(found)
            self._journal.write(_SENT.of(job.id), Sent.GIVEN_UP)

    async def _execute(self, attempt: str) -> _Ended:
        """Start the attempt or join it, and wait for its end."""
        lost = Answer(error=f"was cancelled, or lost {_WORKERS_TRIED} workers in turn", ending=Ending.FAILED)
        while True:
            try:
                calls = await self._client.execute_workflow(
                    AttemptWorkflow.run,
                    attempt,
                    id=_workflow_id(attempt),
                    task_queue=self._task_queue,
                    id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
                )
                return _Ended(lost, _ANSWERS.validate_python(calls or []))
            except RPCError as error:
                await self._wait_out(error)
            except WorkflowFailureError as error:
                if isinstance(error.cause, ActivityError) and isinstance(error.cause.cause, ApplicationError):
                    said = "could not be started; its output says why"
                    return _Ended(Answer(error=said, ending=Ending.UNUSABLE, agent="A worker"))
                return _Ended(lost)

    async def _wait_out(self, error: RPCError) -> None:
        if error.status in _REFUSALS:
            fix = "check TEMPORAL_NAMESPACE and TEMPORAL_API_KEY; `pad run` then resumes."
            raise PadError(f"Temporal refused: {error}", fix, ErrorKind.SERVICE) from None
        if time.time() > self._told_of_outage_at + 300:
            self._say(f"Waiting: Temporal cannot be reached. {error}")
            self._told_of_outage_at = time.time()
        await asyncio.sleep(_OUTAGE_PAUSE_SECONDS)

    def is_under_way(self, job: Job) -> bool:
        return self._journal.read(_SENT.of(job.id)) is Sent.UNDER_WAY

    def close(self) -> None:
        """Cancel the attempts that the run has given up, and take every ref that it no longer needs off the remote."""
        sent = self._journal.read_all(_SENT)
        needed = {work.job.id for work in active_work(self._journal).values() if self.is_under_way(work.job)}
        finished = [attempt for attempt in sent if attempt not in needed]
        self._wait(self._cancel([attempt for attempt in finished if sent[attempt] is not Sent.ENDED]), Group())
        with suppress(PadError):  # the next run tries again
            self._remote.clear(finished)
            with self._journal.lock():
                for attempt in finished:
                    self._journal.write(_SENT.of(attempt), None)
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _cancel(self, attempts: list[str]) -> None:
        handles = [self._client.get_workflow_handle(_workflow_id(attempt)) for attempt in attempts]
        calls = [handle.cancel(rpc_timeout=timedelta(seconds=10)) for handle in handles]
        await asyncio.gather(*calls, return_exceptions=True)


def _workflow_id(attempt: str) -> str:
    return f"padwork-{attempt}"
