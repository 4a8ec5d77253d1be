"""`pad init` and `pad init --remove`."""

import re
import shutil
from collections.abc import Callable, Iterator, Mapping

from padwork.checkout.manifests import suggest_checks
from padwork.editors.changes import Action, Changes
from padwork.editors.pieces import File, digest
from padwork.editors.record import Record, load_record
from padwork.editors.render import Choices, everything, launcher, model_of, render
from padwork.editors.table import EDITORS, NO_MCP
from padwork.importer.places import find_unconverted
from padwork.scratchpad.outline import TEMPLATE
from padwork.scratchpad.store import Store, is_converted
from padwork.scratchpad.versions import Versions
from padwork.workspace.errors import PadError
from padwork.workspace.files import read_text
from padwork.workspace.git import git
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply
from padwork.workspace.settings import SETTINGS_FILE
from padwork.workspace.text import non_empty

_MODEL_ID = re.compile(r"(?:\w(?:(?!---|: )[\w .,:/@=+()\[\]-])*(?<!:))?")
_SAID = {
    Action.YOURS: "Left alone, because you have your own",
    Action.EDITED: "Left alone, because you changed it",
    Action.LINKED: "Left alone, because it links outside the project",
}


def unconverted(project: Project) -> str:
    """The file that holds the project's scratchpad, if that is still kept by prompt alone."""
    if project.scratchpad.is_file():
        return "" if is_converted(read_text(project.scratchpad)) else project.scratchpad_name
    return next((path.relative_to(project.root).as_posix() for path in find_unconverted(project)), "")


def reconcile(
    project: Project, record: Record, choices: Choices, models: Mapping[tuple[str, str], str] = {}
) -> Changes:
    """What it takes to have just these choices installed. Nothing is written."""
    changes, old = Changes(project.root, record), unconverted(project)
    wanted = {piece.name: piece for piece in render(project.root, choices, models)}
    usual = {piece.name for piece in render(project.root, record.choices)}
    for piece in everything(project.root):
        if piece.name not in wanted and (piece.name in record.digests or piece.name in usual):
            changes.take(piece)
    for piece in wanted.values():
        if piece.path != old:
            changes.put(piece)
    scratchpad = File(project.scratchpad_name, TEMPLATE)
    if not choices.editors:
        changes.take(scratchpad)
    elif not old and not project.scratchpad.is_file():
        changes.put(scratchpad)
    return changes


def init(project: Project, asked: Choices, models: Mapping[str, str], ask: Callable[[str], str] | None = None) -> Reply:
    """Install what is asked on top of what is there. `ask`, on a terminal, gets the models of a new editor."""
    git(project.root, "rev-parse", "--git-dir")
    record = load_record(project.root)
    had = record.choices
    names = {*had.editors, *asked.editors} or {"cursor"}
    choices = Choices(tuple(name for name in EDITORS if name in names), had.hooks or asked.hooks, had.mcp or asked.mcp)
    chosen = dict(_choose_models(project, asked.editors or choices.editors, models, ask))
    changes = reconcile(project, record, choices, chosen)
    changes.write(choices)
    notes, old = list(_notes(project, choices)), unconverted(project)
    checks = [] if _has_guards(project) else suggest_checks(project.root)
    if checks:
        notes.append(
            "Standing Checks to consider, if they pass today: " + "; ".join(f"pad guard '{c}'" for c in checks)
        )
    if old:
        step = f"`pad import` converts the scratchpad in {old}, which was left alone, and keeps a copy."
        if old != project.scratchpad_name:
            step += f" To start afresh instead, make an empty {project.scratchpad_name}."
    else:
        step = f'in {" or ".join(EDITORS[name].title for name in choices.editors)}, say "act as Planner" and your goal.'
    return _report(project, changes, notes, step, choices._asdict() | {"suggested_checks": checks, "unconverted": old})


def _choose_models(
    project: Project, names: tuple[str, ...], given: Mapping[str, str], ask: Callable[[str], str] | None
) -> Iterator[tuple[tuple[str, str], str]]:
    if given and not any(EDITORS[name].model_line for name in names):
        raise PadError("This editor has no subagents, so a role has no model of its own.", "leave out the model.")
    for name in names:
        editor, models = EDITORS[name], dict(given)
        if ask and not given and editor.model_line and not (project.root / editor.role.format("planner")).exists():
            for role, hint in (("planner", "your strongest"), ("executor", "a fast one")):
                models[role] = ask(f"{editor.title} model for the {role.title()} ({hint}; Enter for the chat's own)")
        for role, model in models.items():
            if not _MODEL_ID.fullmatch(model.strip()):
                raise PadError(f"{model!r} is not a model's id.", f"give the id as {editor.title} lists it.")
            for each in ("planner", "judge") if role == "planner" else (role,):
                yield (name, each), model.strip()


def _has_guards(project: Project) -> bool:
    try:
        return bool(Store(project).peek().guards())
    except PadError:
        return False


def shared_models(project: Project, choices: Choices) -> Iterator[tuple[str, str]]:
    """A remark and its fix for each editor whose Planner and Executor run on one model."""
    for name in choices.editors:
        editor = EDITORS[name]
        model, other = (model_of(project.root, editor, role) for role in ("planner", "executor"))
        if editor.model_line and model == other:
            said = f"In {editor.title} the Planner and the Executor share a model ({model or 'that of the chat'})."
            yield said, f"`pad init --editor {name} --planner-model ID --executor-model ID` gives each its own."


def missing_programs(project: Project, choices: Choices) -> Iterator[tuple[str, str]]:
    """What the installed files call and this machine lacks, each with its fix."""
    from importlib.util import find_spec

    if not shutil.which(program := launcher(project.root)[0]):
        yield f"`{program}` is not on PATH, so the editor cannot call Padwork.", "Add its folder to PATH."
    if choices.mcp and not find_spec("mcp"):
        yield NO_MCP


def _notes(project: Project, choices: Choices) -> Iterator[str]:
    for editor in map(EDITORS.__getitem__, choices.editors):
        if choices.hooks and not editor.hooks:
            yield f"Padwork has no hooks for {editor.title}."
        if choices.mcp and not editor.mcp:
            yield f"{editor.title} has no project file for MCP; add `pad mcp --root FOLDER` in its settings."
    yield from map(" ".join, [*missing_programs(project, choices), *shared_models(project, choices)])


def remove(project: Project, asked: Choices) -> Reply:
    """Take out the editors, hooks or MCP that are named; with none named, everything that holds nobody's work."""
    record, choices = load_record(project.root), Choices()
    if any(asked):
        had = record.choices
        left = tuple(name for name in had.editors if name not in asked.editors)
        choices = Choices(left, had.hooks and not asked.hooks, had.mcp and not asked.mcp)
    changes = reconcile(project, record, choices)
    changes.write(choices)
    if choices.editors:
        return _report(project, changes, [], "`pad doctor` checks what is left.", choices._asdict())
    state = project.root / ".padwork" / "state"
    if state.is_dir() and not project.scratchpad.exists() and not _has_history(Project(project.root)):
        shutil.rmtree(state)
        changes.prune(state.resolve())
    kept = [path for path in (project.scratchpad, *sorted(state.parent.glob("*"))) if path.exists()]
    names = [project.scratchpad_name if path == project.scratchpad else f".padwork/{path.name}" for path in kept]
    notes = non_empty(names and f"Kept, because they hold your work: {', '.join(names)}")
    return _report(project, changes, notes, "`pad init` puts Padwork back.", choices._asdict() | {"kept": names})


def _has_history(project: Project) -> bool:
    versions = Versions(project)
    plans = {digest(versions.text(number)) for number, _ in versions.times()} - {digest(TEMPLATE)}
    return bool(plans or project.journal.events(limit=1) or project.journal.sql("SELECT 1 FROM spend LIMIT 1"))


def _report(project: Project, changes: Changes, notes: list[str], step: str, data: dict[str, object]) -> Reply:
    """The settings and the scratchpad are there to be changed, so that is no news."""
    done = changes.done()
    lines = []
    for action, paths in done.items():
        is_changed = action in (Action.YOURS, Action.EDITED)
        shown = [path for path in paths if not (is_changed and path in (SETTINGS_FILE, project.scratchpad_name))]
        if shown and action is not Action.CURRENT:
            lines.append(f"{_SAID.get(action, action.capitalize())}: {', '.join(shown)}")
    files = {action.name.lower(): done.get(action, []) for action in Action}
    text = "\n".join([*(lines or ["Nothing to change."]), *notes, f"Next: {step}"])
    return Reply(text, data | {"files": files, "notes": notes})
