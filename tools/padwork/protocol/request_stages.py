"""How a request moves from stage to stage, as functions of the plan alone."""

from collections.abc import Iterable

from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.requests import Request, RequestStage
from padwork.scratchpad.task import Task


def open_requests(plan: Plan) -> list[Request]:
    return [request for request in plan.requests.values() if request.stage is not RequestStage.CLOSED]


def was_audited(plan: Plan) -> bool:
    """Tell whether an open request has had its audit."""
    return any(request.audited for request in open_requests(plan))


def requests_at(plan: Plan, *stages: RequestStage) -> list[Request]:
    return [request for request in plan.requests.values() if request.stage in stages]


def unstarted_requests(plan: Plan) -> list[Request]:
    return requests_at(plan, RequestStage.UNPLANNED, RequestStage.NEW)


def unmet_requests(plan: Plan) -> list[Request]:
    """Return the requests for which no work has been accepted."""
    return requests_at(plan, RequestStage.UNPLANNED, RequestStage.NEW, RequestStage.STARTED)


def add_request(plan: Plan, request: Request) -> None:
    """Add a request's line. If no task is open, the requests that have had their work are closed by it."""
    if request.path and not plan.open_tasks():
        for finished in requests_at(plan, RequestStage.ACCEPTED):
            plan.put_request(finished._replace(stage=RequestStage.CLOSED))
    if request.path and _has_tasks_for_something_else(plan):
        request = request._replace(stage=RequestStage.UNPLANNED)
    plan.put_request(request)
    plan.log("", "request", request.first_words)


def _has_tasks_for_something_else(plan: Plan) -> bool:
    """Tasks that have no request yet, and that nobody has started, are taken to be the plan for the one that comes."""
    open_tasks = plan.open_tasks()
    has_request = any(request.path for request in open_requests(plan))
    has_begun = any(task.state is not State.TODO for task in open_tasks)
    return bool(open_tasks) and (has_request or has_begun)


def start_latest_request(plan: Plan) -> None:
    """Before a small fix is added: if no task is open, the fix is the work that the latest request asked for."""
    waiting = unstarted_requests(plan)
    if waiting and not plan.open_tasks():
        plan.put_request(waiting[-1]._replace(stage=RequestStage.STARTED))


def advance_requests(plan: Plan, stage: RequestStage) -> None:
    """Note that a task was started or accepted, for the requests that were waiting for just that."""
    waiting = RequestStage.NEW if stage is RequestStage.STARTED else RequestStage.STARTED
    _move_all(plan, waiting, stage)


def cover_requests(plan: Plan, tasks: Iterable[Task]) -> None:
    """Note that these tasks take account of the unplanned requests. One that has begun will not be started again."""
    if any(task.state in (State.DOING, State.REVIEW) for task in tasks):
        _move_all(plan, RequestStage.UNPLANNED, RequestStage.STARTED)
    plan.mark_requests_planned()


def unstart_requests(plan: Plan) -> None:
    """After a drop: if no task is left open, nothing is under way for any request."""
    if not plan.open_tasks():
        _move_all(plan, RequestStage.STARTED, RequestStage.NEW)


def _move_all(plan: Plan, source: RequestStage, target: RequestStage) -> None:
    for request in requests_at(plan, source):
        plan.put_request(request._replace(stage=target))
