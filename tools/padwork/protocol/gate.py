"""`pad check --base REF`: the gate for a pull request. It needs only the repository, so it works in a fresh clone."""

from padwork.checkout.batch import Outcome, run_each_alone
from padwork.checkout.snapshot import Snapshot
from padwork.checkout.trees import Trees
from padwork.checkout.working_files import Checked, WorkingFiles
from padwork.protocol.attempts import Attempt
from padwork.protocol.evidence import Evidence, describe_proof, evidence_from
from padwork.protocol.examining import examine_task
from padwork.protocol.guards import guards_for
from padwork.protocol.verify import guards_reply
from padwork.scratchpad.board import State
from padwork.scratchpad.losses import find_losses, unexplained
from padwork.scratchpad.plan import Plan, normal_id
from padwork.scratchpad.reading import Guard
from padwork.scratchpad.renumber import aligned
from padwork.scratchpad.store import Store, refuse_faults, refuse_unattended
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.git import GitError
from padwork.workspace.project import SCRATCHPADS
from padwork.workspace.reply import Reply
from padwork.workspace.settings import SETTINGS_FILE, Settings, parse_settings


def gate(store: Store, ref: str, task_id: str = "") -> Reply:
    """Hold the work since `ref` to the plan. With a task, also give that task's checks, proof and flags."""
    refuse_unattended()
    project = store.project
    plan = refuse_faults(store.read(), project)
    files = WorkingFiles(project)
    tip, fork = _commits(files.trees, ref)
    project.settings = project.settings._replace(shell=_settings_at(files.trees, fork).shell)
    earlier = aligned(_plan_at(files.trees, fork), plan)
    tasks = [_task(plan, _plan_at(files.trees, tip), task_id)] if task_id else []
    losses = find_losses(earlier, plan)
    gone = unexplained(losses, earlier, plan).guards
    ended = [guard for guard in losses.guards if guard not in gone]
    tampering = [_describe_gone(guard, ref) for guard in gone]
    tampering += _ticks_without_stamp(earlier, plan)

    now = files.snapshot()
    guards = guards_for(store, plan, tasks)
    checked = files.check(now, [check for task in tasks for check in task.own_checks], guards)
    reply = guards_reply(plan, guards, _confirmed(checked.outcome, files))
    lines = [f"Ended on purpose: {code_span(guard.command)}" for guard in ended] + tampering + [reply.text]
    passed = reply.ok and not tampering
    data = reply.data | {"passed": passed, "tampering": tampering, "proof": None, "flags": []}
    if tasks and reply.ok:
        found = _examine(store, plan, tasks[0], files, now, checked, fork)
        lines += _evidence_lines(tasks[0], found)
        data |= {"proof": found.proof.kind, "flags": [flag._asdict() for flag in found.flags]}
    return Reply("\n".join([*lines, "The gate is passed." if passed else "The gate is not passed."]), data, ok=passed)


def _confirmed(outcome: Outcome, files: WorkingFiles) -> Outcome:
    """Run alone each guard that has passed only in a shared run, since `pad verify` will after the merge."""
    shared = [result.command for result in outcome.passed if result.shared]
    if outcome.failure or not shared:
        return outcome
    alone = run_each_alone(shared, files.runner())
    return outcome._replace(flaky=outcome.flaky + alone.flaky, failure=alone.failure)


def _commits(trees: Trees, ref: str) -> tuple[str, str]:
    """Return the commit that `ref` names, and the one at which this branch left it."""
    try:
        tip = trees.git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        return tip, trees.git("merge-base", tip, "HEAD")
    except GitError:
        fix = "fetch it with its history; in GitHub Actions, give the checkout `fetch-depth: 0`."
        raise PadError(f"{ref} is not a commit that shares history with HEAD.", fix, ErrorKind.NOT_FOUND) from None


def _text_at(trees: Trees, commit: str, name: str) -> str:
    """Return a file as that commit has it, through any link, or "" if it has none."""
    asked = f"{commit}:{trees.in_repository(name)}\n"
    header, _, text = trees.git("cat-file", "--batch", "--follow-symlinks", stdin=asked).partition("\n")
    return text if " blob " in header else ""


def _settings_at(trees: Trees, commit: str) -> Settings:
    return parse_settings(_text_at(trees, commit, SETTINGS_FILE))


def _plan_at(trees: Trees, commit: str) -> Plan:
    chosen = _settings_at(trees, commit).file
    texts = (_text_at(trees, commit, name) for name in ([chosen] if chosen else SCRATCHPADS))
    return Plan(next(filter(None, texts), ""))


def _task(plan: Plan, base_plan: Plan, task_id: str) -> Task:
    """Take the task as the base has it, if it does, so that a pull request cannot choose its own check."""
    return base_plan.tasks.get(normal_id(task_id)) or plan.task(task_id)


def _describe_gone(guard: Guard, ref: str) -> str:
    owner = f" of {guard.task}" if guard.task else ""
    return f"The guard {code_span(guard.command)}{owner} is in {ref}, and is gone here with no `pad retire`."


def _ticks_without_stamp(earlier: Plan, plan: Plan) -> list[str]:
    ticked = [
        task for task in plan.tasks.values() if task.state is State.REVIEW and task.mark.state is not State.REVIEW
    ]
    new = [task for task in ticked if earlier.tasks.get(task.id) != task]
    return [f"{task.id} is ticked without its stamp, which only `pad accept` gives." for task in new]


def _examine(
    store: Store, plan: Plan, task: Task, files: WorkingFiles, now: Snapshot, checked: Checked, fork: str
) -> Evidence:
    attempt = Attempt(task.id, "gate", files.like_a_snapshot(fork, now), now.tree, task.pin)
    submission = examine_task(files, task, now, checked, [attempt], in_a_fresh_clone=True)
    return evidence_from(store, plan, task, submission)


def _evidence_lines(task: Task, found: Evidence) -> list[str]:
    flags = [f"Flag, for the reviewer: {flag.text}." for flag in found.flags]
    return [f"{task.id}'s checks passed.", describe_proof(found.proof), *flags]
