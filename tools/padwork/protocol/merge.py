"""`pad merge-driver` and `pad resolve`: merging the plan for git, and after git has failed to."""

from pathlib import Path

from padwork.scratchpad.merging import commits
from padwork.scratchpad.merging.commits import Commits
from padwork.scratchpad.merging.plans import Merge, merge_plans
from padwork.scratchpad.merging.sides import PlanFiles
from padwork.scratchpad.names import identities, pair_tasks
from padwork.scratchpad.other_worktrees import ids_elsewhere
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import refuse_unattended
from padwork.scratchpad.versions import HIGHEST_IDS
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.files import read_if_there, read_text, write_text
from padwork.workspace.git import git, git_paths
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply
from padwork.workspace.text import clip, join_some

_ARCHIVE = ".padwork/archive.md"
_RENUMBERINGS_SHOWN = 20


def merge_for_git(base: Path, ours: Path, theirs: Path, path: str) -> Reply:
    """Merge one of the plan's two files into `ours`. `path` is its name from the repository's top, where git calls."""
    try:
        return _merge_one_file((base, ours, theirs), Path.cwd() / path)
    except PadError as error:
        labels = ("-L", "ours", "-L", "base", "-L", "theirs")
        git(Path.cwd(), "merge-file", *labels, str(ours), str(base), str(theirs), ok=tuple(range(128)))
        is_clean = b"<<<<<<< ours" not in ours.read_bytes()
        return Reply(f"{error.cause} So {path} is merged as text.", {"conflicts": [] if is_clean else [path]}, is_clean)


def _merge_one_file(versions: tuple[Path, Path, Path], path: Path) -> Reply:
    project = Project.find(path.parent)
    name = path.relative_to(project.root).as_posix()
    if name not in _names(project):
        raise PadError(f"{name} is not the project's scratchpad.", kind=ErrorKind.NOT_FOUND)
    field = PlanFiles._fields[_names(project).index(name)]
    texts = [read_text(version) for version in versions]
    blobs = git(project.root, "hash-object", "--no-filters", *(str(version.absolute()) for version in versions)).split()
    found = commits.find_by_blobs(project.root, name, blobs[0] if texts[0] else "", blobs[2])
    plans = _plans_of(project, found) if found else [_working_files(project)] * 3
    merge = _merge(project, [plan._replace(**{field: text}) for plan, text in zip(plans, texts, strict=True)], found)
    versions[1].write_bytes(getattr(merge.files, field).encode())
    if merge.is_unsettled(field):
        return _report(merge, [name])
    return _report(merge if field == "scratchpad" else merge._replace(renumbered=[]), [])


def resolve(project: Project) -> Reply:
    """Merge the plan by meaning, where git has merged it as text, and mark it as resolved if no person is needed."""
    refuse_unattended()
    project.require_writable()
    names = _names(project)
    unmerged = git_paths(project.root, "diff", "--name-only", "--relative", "--diff-filter=U", "--", *names)
    working = _working_files(project)
    is_broken = _is_broken(working)
    found = _commits_to_merge(project, unmerged, is_broken)
    if not found and is_broken:
        fix = "correct it by hand: `pad status` names the line. `pad restore` then adds back anything that was lost."
        raise PadError("The plan has a fault, but git shows no merge that made it.", fix, ErrorKind.FAULTY_PLAN)
    if not found:
        return Reply("The plan has no conflict.", {"renumbered": [], "conflicts": []})
    plans = _plans_of(project, found)
    merge = _merge(project, plans, found)
    if not is_broken and _was_settled(project, working, plans, merge, unmerged):
        merge = Merge(working, [], [], [])
    _write(project, working, merge.files)
    if merge.conflicts:
        return _report(
            merge, [name for name, field in zip(names, PlanFiles._fields, strict=True) if merge.is_unsettled(field)]
        )
    git(project.root, "add", "--", *(name for name in names if (project.root / name).is_file()))
    reply = _report(merge, [])
    lines = [reply.text, "The plan is merged and staged.", "Next: finish with git, then `pad check`."]
    return reply._replace(text="\n".join(lines).strip())


def _commits_to_merge(project: Project, unmerged: list[str], is_broken: bool) -> Commits | None:
    if found := commits.stopped_operation(project.root):
        return found
    for name in unmerged:
        stages = commits.blob_ids(project.root, [":1", ":3"], name)
        return commits.find_by_blobs(project.root, name, stages[":1"], stages[":3"])
    return commits.last_merge(project.root) if is_broken else None


def _is_broken(files: PlanFiles) -> bool:
    """Tell whether there are conflict markers, or two tasks with one id."""
    live = Plan(files.scratchpad)
    archive = Plan(files.archive)
    if any(fault.fatal for fault in live.faults + archive.faults):
        return True
    in_both = live.tasks.keys() & archive.tasks.keys()
    return bool(in_both - pair_tasks(identities(live), identities(archive)).keys())


def _was_settled(
    project: Project, working: PlanFiles, plans: list[PlanFiles], merge: Merge, unmerged: list[str]
) -> bool:
    """Tell whether a person has settled the conflict, or gone on working. Taking one side whole settles nothing."""
    if any(_words(working) == _words(choice) for choice in merge.choices):
        return True
    if any(working.scratchpad.split() == plan.scratchpad.split() for plan in plans[1:]):
        return False
    return bool(unmerged or merge.conflicts or git(project.root, "diff", "--name-only", "--", *_names(project)))


def _words(files: PlanFiles) -> list[list[str]]:
    return [text.split() for text in files]


def _write(project: Project, working: PlanFiles, merged: PlanFiles) -> None:
    with project.journal.lock():
        for name, field in zip(_names(project), PlanFiles._fields, strict=True):
            if getattr(merged, field) != getattr(working, field):
                write_text(project.state / f"{field}-before-resolve.md", getattr(working, field))
                write_text(project.file(name), getattr(merged, field))


def _names(project: Project) -> list[str]:
    return [project.scratchpad_name, _ARCHIVE]


def _working_files(project: Project) -> PlanFiles:
    return PlanFiles(read_if_there(project.scratchpad), read_if_there(project.archive))


def _plan_at(project: Project, commit: str) -> PlanFiles:
    blobs = (commits.blob_ids(project.root, [commit], name)[commit] for name in _names(project))
    return PlanFiles(*(commits.blob_text(project.root, blob) for blob in blobs))


def _plans_of(project: Project, found: Commits) -> list[PlanFiles]:
    return [_base_plan(project, found.bases), _plan_at(project, found.ours), _plan_at(project, found.theirs)]


def _base_plan(project: Project, bases: list[str]) -> PlanFiles:
    """Several bases are merged into one, as git does."""
    if not bases:
        return PlanFiles("")
    plan = _plan_at(project, bases[0])
    for other in bases[1:]:
        earlier = _base_plan(project, commits.merge_of(project.root, bases[0], other).bases)
        plan = _merge(project, [earlier, plan, _plan_at(project, other)], None).files
    return plan


def _merge(project: Project, plans: list[PlanFiles], found: Commits | None) -> Merge:
    """New ids are kept clear of those that this checkout and the other worktrees have used."""
    counter = Plan("")
    counter.count_ids(ids_elsewhere(project))
    counter.count_highest(project.journal.read(HIGHEST_IDS))
    shared_ids = None
    if found:
        ancestors = commits.merge_of(project.root, found.ours, found.theirs).bases
        if ancestors != found.bases:
            shared_ids = set(Plan(_base_plan(project, ancestors).scratchpad).tasks)
    return merge_plans(*plans, shared_ids=shared_ids, highest=counter.highest)


def _report(merge: Merge, conflicted: list[str]) -> Reply:
    lines = [f'{old.id} "{clip(old.title, 80)}" is now {new_id}.' for old, new_id in merge.renumbered]
    if len(lines) > _RENUMBERINGS_SHOWN:
        lines[_RENUMBERINGS_SHOWN:] = [f"{len(lines) - _RENUMBERINGS_SHOWN} more tasks were renumbered."]
    if conflicted:
        lines.append(f"Both sides changed {join_some(merge.conflicts)}. All else in the plan is merged.")
        files = " and ".join(conflicted)
        lines.append(f"Next: in {files}, keep the right text between the conflict markers, then `pad resolve`.")
    renumbered = [{"title": old.title, "from": old.id, "to": new_id} for old, new_id in merge.renumbered]
    data = {"renumbered": renumbered, "conflicts": merge.conflicts if conflicted else []}
    return Reply("\n".join(lines), data, ok=not conflicted)
