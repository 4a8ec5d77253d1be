"""`pad init` and `pad init --remove`."""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from padwork.checkout.manifests import is_package, suggest_checks, suggest_suites
from padwork.editors.changes import Action, FileChanges, reconcile, unconverted
from padwork.editors.machine import obstacles
from padwork.editors.models import Ask, choose_models, shared_models
from padwork.editors.pieces import digest
from padwork.editors.record import InstallRecord, load_record
from padwork.editors.render import Choices
from padwork.editors.table import EDITORS
from padwork.scratchpad.clone import Clone
from padwork.scratchpad.merging import driver
from padwork.scratchpad.outline import TEMPLATE
from padwork.scratchpad.store import Store
from padwork.scratchpad.versions import Versions
from padwork.workspace.errors import PadError
from padwork.workspace.files import repository_top
from padwork.workspace.git import GitError, git
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply
from padwork.workspace.settings import SETTINGS_FILE

_LEFT_ALONE = {
    Action.YOURS: "Left alone, because you have your own",
    Action.EDITED: "Left alone, because you changed it",
    Action.LINKED: "Left alone, because it links outside the project",
}


def project_to_install_in(folder: Path) -> Project:
    """Return the project around `folder` if it has Padwork; else the nearest package; else the repository's top."""
    around = Project.find(folder)
    if (around.root / SETTINGS_FILE).is_file() or around.scratchpad.is_file():
        return around
    candidates = (place for place in (folder, *folder.parents) if place.is_relative_to(around.root))
    return Project(next(filter(is_package, candidates), around.root))


def init(project: Project, asked: Choices, models: Mapping[str, str], ask: Ask | None = None) -> Reply:
    """Install what is asked on top of what is there. `ask`, on a terminal, gets the models of a new editor."""
    git(project.root, "rev-parse", "--git-dir")
    record = load_record(project.root)
    had = record.choices
    names = {*had.editors, *asked.editors} or {"cursor"}
    choices = Choices(tuple(name for name in EDITORS if name in names), had.hooks or asked.hooks, had.mcp or asked.mcp)
    chosen = choose_models(project.root, asked.editors or choices.editors, models, ask)
    changes = reconcile(project, record, choices, chosen)
    changes.write(choices)
    in_git = _register_driver(project)
    checks = [] if _has_standing_check(project) else suggest_checks(project.root)
    notes = [*_notes_on_editors(project, choices), *_advice_on_checks(project, checks)]
    old_scratchpad = unconverted(project)
    data = choices._asdict() | {"suggested_checks": checks, "unconverted": old_scratchpad}
    return _report(project, changes, in_git, notes, _first_step(project, choices, old_scratchpad), data)


def _register_driver(project: Project) -> list[str]:
    try:
        return driver.register(project)
    except GitError:
        return ["Git's settings cannot be written here. For the merge driver, run `pad init` in your own terminal."]


def _has_standing_check(project: Project) -> bool:
    try:
        return any(not guard.task for guard in Store(project).peek().guards())
    except PadError:
        return False


def _advice_on_checks(project: Project, checks: list[str]) -> Iterator[str]:
    suites = [check for check in suggest_suites(project.root) if check in checks]
    linters = [check for check in checks if check not in suites]
    if suites:
        advice = "Make the whole test suite a Standing Check, if it passes today, so that a submit runs each test once"
        yield f"{advice}: {_guard_commands(suites)}"
    if linters:
        yield f"Also worth guarding: {_guard_commands(linters)}"


def _guard_commands(checks: list[str]) -> str:
    return "; ".join(f"pad guard '{check}'" for check in checks)


def _notes_on_editors(project: Project, choices: Choices) -> Iterator[str]:
    for name in choices.editors:
        editor = EDITORS[name]
        if choices.hooks and not editor.hooks:
            yield f"Padwork has no hooks for {editor.title}."
        if choices.mcp and not editor.mcp:
            yield f"{editor.title} has no project file for MCP; add `pad mcp --root FOLDER` in its settings."
    for remark, fix in [*obstacles(project.root, choices), *shared_models(project.root, choices)]:
        yield f"{remark} {fix}"


def _first_step(project: Project, choices: Choices, old_scratchpad: str) -> str:
    if not old_scratchpad:
        titles = " or ".join(EDITORS[name].title for name in choices.editors)
        if project.root != repository_top(project.root):
            return f'open that folder in {titles}, and say "act as Planner" and your goal.'
        return f'in {titles}, say "act as Planner" and your goal.'
    step = f"`pad import` converts the scratchpad in {old_scratchpad}, which was left alone, and keeps a copy."
    if old_scratchpad != project.scratchpad_name:
        step += f" To start afresh instead, make an empty {project.scratchpad_name}."
    return step


def remove(project: Project, asked: Choices) -> Reply:
    """Take out the editors, hooks or MCP that are named; with none named, everything that holds nobody's work."""
    record = load_record(project.root)
    choices = _left_after_removing(asked, record.choices)
    changes = reconcile(project, record, choices)
    changes.write(choices)
    if choices.editors:
        return _report(project, changes, [], [], "`pad doctor` checks what is left.", choices._asdict())
    in_git = _unregister_driver(project)
    state = project.file(".padwork/state")
    if state.is_dir() and not project.scratchpad.exists() and not _has_history(Project(project.root), record):
        shutil.rmtree(state)
        changes.prune(state.resolve())
    kept = [f".padwork/{path.name}" for path in sorted(state.parent.glob("*"))]
    if project.scratchpad.exists():
        kept.insert(0, project.scratchpad_name)
    notes = []
    if kept:
        notes.append(f"Kept, because they hold your work: {', '.join(kept)}")
    return _report(project, changes, in_git, notes, "`pad init` puts Padwork back.", choices._asdict() | {"kept": kept})


def _left_after_removing(asked: Choices, installed: Choices) -> Choices:
    """Return what stays installed. Naming nothing removes everything."""
    if not any(asked):
        return Choices()
    editors = tuple(name for name in installed.editors if name not in asked.editors)
    return Choices(editors, installed.hooks and not asked.hooks, installed.mcp and not asked.mcp)


def _unregister_driver(project: Project) -> list[str]:
    """Take the driver out of git's settings, unless another package or worktree of the clone uses it."""
    if not repository_top(project.root) or not driver.is_registered(project):
        return []
    tops = [project.root, *(root for root in Clone(project.root).other_roots() if root.is_dir())]
    search = ("grep", "--untracked", "-l", "merge=padwork", "--", ":(top,glob)**/.gitattributes")
    if any(git(top, *search, ok=(0, 1, 128)) for top in tops):
        return [f"Left {driver.SETTING} in git's settings, because another package or worktree uses it."]
    driver.unregister(project)
    return [f"Took {driver.SETTING} out of git's settings."]


def _has_history(project: Project, record: InstallRecord) -> bool:
    """Tell whether the journal holds more than the empty scratchpad of this release, or of the one that installed."""
    versions = Versions(project)
    plans = {digest(versions.text(number)) for number, _ in versions.times()} - {
        digest(TEMPLATE),
        *record.digests.values(),
    }
    return bool(plans or project.journal.events(limit=1) or project.journal.sql("SELECT 1 FROM spend LIMIT 1"))


def _report(
    project: Project, changes: FileChanges, in_git: list[str], notes: list[str], step: str, data: dict[str, object]
) -> Reply:
    """Say where the project is, what changed in its files and in git's settings, the notes and the next step."""
    paths = changes.paths_by_action()
    changed = [*_lines_on_files(project, paths), *in_git] or ["Nothing to change."]
    text = "\n".join([*_whereabouts(project), *changed, *notes, f"Next: {step}"])
    files = {action.name.lower(): names for action, names in paths.items()}
    return Reply(text, data | {"root": str(project.root), "files": files, "notes": in_git + notes})


def _whereabouts(project: Project) -> list[str]:
    if project.root != Path.cwd().resolve():
        return [f"In {project.root}, above this folder (`pad init --here` gives this one a plan of its own):"]
    if project.root != repository_top(project.root):
        return [f"In {project.root}, which has a plan of its own:"]
    return []


def _lines_on_files(project: Project, paths: dict[Action, list[str]]) -> Iterator[str]:
    for action, names in paths.items():
        if action in (Action.YOURS, Action.EDITED):  # these two are there to be changed, so that is no news
            names = [name for name in names if name not in (SETTINGS_FILE, project.scratchpad_name)]
        if names and action is not Action.CURRENT:
            yield f"{_LEFT_ALONE.get(action, action.capitalize())}: {', '.join(names)}"
