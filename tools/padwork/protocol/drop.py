"""`pad drop`: giving up a task, or a request that was kept by mistake."""

from padwork.checkout.diff import changed_files
from padwork.checkout.trees import Work
from padwork.checkout.working_files import WorkingFiles
from padwork.protocol import attempts, request_stages, rules
from padwork.protocol.planner import task_reply, where_it_goes
from padwork.protocol.start import edit_ending_work
from padwork.protocol.turns import planner_step
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.requests import RequestStage
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.reply import Reply
from padwork.workspace.text import join_some


def drop(store: Store, name: str, reason: str) -> Reply:
    if name.strip().lower() == "request":
        return _drop_request(store, reason)
    plan, task = edit_ending_work(store, lambda plan: (plan, rules.drop(plan, name, reason)))
    lines = [f"{task.id} is dropped."]
    if task.ticket:
        lines.append(where_it_goes(task, "That"))
    if stranded := [other.id for other in plan.open_tasks() if task.id in other.needs]:
        lines.append(f"Still needed by {join_some(stranded)}.")
    if left := _left_behind(store, task):
        lines.append(f"Its changes stay in {join_some(left, 30)}. `pad undo {task.id}` takes them out.")
    reply = task_reply(store, plan, task, *lines)
    return reply._replace(data=reply.data | {"left_behind": left})


def _left_behind(store: Store, task: Task) -> list[str]:
    """Return the files that the task changed and that are not back as they were."""
    own_attempts = attempts.attempts_of(store.project.journal, task.id)
    if not own_attempts:
        return []
    files = WorkingFiles(store.project)
    now = files.snapshot().tree
    work = attempts.sum_of(files.trees, own_attempts, now)
    if not (work and now):
        return []
    still_different = files.trees.differences(Work(work.before, now))
    paths = (change.path for change in changed_files(files.trees, work))
    return [path for path in paths if files.trees.in_repository(path) in still_different]


def _drop_request(store: Store, reason: str) -> Reply:
    """Close the latest request for which no work has been accepted. Its file stays."""

    def change(plan: Plan) -> tuple[Plan, str]:
        unmet = request_stages.unmet_requests(plan)
        if not unmet:
            raise PadError("No request is waiting for work.", "`pad show requests` lists them.", ErrorKind.NOT_FOUND)
        plan.put_request(unmet[-1]._replace(stage=RequestStage.CLOSED))
        plan.note("", "dropped", f'the request "{unmet[-1].first_words}": {rules.require_text(reason, "reason")}')
        return plan, unmet[-1].first_words

    plan, first_words = store.edit(change)
    return Reply(f'The request "{first_words}" is closed.\n{planner_step(store, plan)}', {"request": first_words})
