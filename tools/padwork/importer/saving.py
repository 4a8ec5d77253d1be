"""`pad import` on disk. The old file changes last, so a kill loses nothing and importing again finishes the job."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from padwork.importer.convert import Conversion, convert
from padwork.importer.places import RULE_FILES, find_unconverted, is_rule_file
from padwork.importer.sections import split_rules
from padwork.scratchpad.archive import append_to_archive
from padwork.scratchpad.outline import MARKER, TEMPLATE
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store, is_converted, refuse_unattended
from padwork.scratchpad.text import escape
from padwork.scratchpad.versions import digest
from padwork.workspace.errors import PadError
from padwork.workspace.files import MAX_BYTES, newline_of, read_if_there, read_text, write_text
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply
from padwork.workspace.settings import SETTINGS_FILE
from padwork.workspace.text import size

_CONFLICTS_SHOWN = 20
_FILE_SETTING = re.compile(r"""^[ \t]*["']?file["']?[ \t]*=[ \t]*(?:"(?:[^"\\]|\\.)*"|'[^']*')""", re.I | re.M)


def import_scratchpad(project: Project, file: Path | None, dry_run: bool, tell: Callable[[str], None]) -> Reply:
    path = _named(project, file) if file else _obvious(project)
    name = _name(project, path)
    old = read_text(project.file(name))
    rules, source = _split(path, old)
    if is_converted(source):
        said = f"{name} {'is in the present format already' if source.strip() else 'holds no scratchpad to import'}"
        return Reply(f"{said}; nothing changed.\nNext: `pad status`.", {"file": name, "imported": False})
    target, copy = path if rules is None else project.scratchpad, _copy_of(path, old)
    present = read_if_there(project.scratchpad)
    is_written = rules is not None and copy in present
    if project.scratchpad != path and not is_written and _is_in_use(present, rules is None):
        fix = f"move {project.scratchpad_name} away to import {name} in its place."
        raise PadError(f"This project's scratchpad is {project.scratchpad_name}, which is not empty.", fix)
    result = convert(source, _ids(project), f"<!-- Imported. The original is {copy} -->")
    if not (result.tasks or result.lessons or target == project.scratchpad or "scratch" in path.name.lower()):
        raise PadError(f"{name} has no task and no lesson, so it is left as it is.", "name your scratchpad.")
    conflicts = "".join(f"Conflict: {escape(conflict)}\n\n" for conflict in result.conflicts)
    archived = f"# Imported: old text of {copy}\n\n{conflicts}{result.left_over}\n"
    if max(size(result.text), size(f"{read_if_there(project.archive)}{MARKER}\n\n{archived}")) > MAX_BYTES:
        raise PadError(f"{name} would convert to more than 20 MB.", "move the older part of it to another file.")
    report = _report(result, name, _name(project, target), copy)
    if dry_run:
        tell(f"{report.text}\nThat was a dry run: nothing was written.\nNext: the same without --dry-run.")
        return Reply(result.text.rstrip("\r\n"), report.data | {"imported": False, "text": result.text})
    refuse_unattended()
    with project.journal.lock():
        write_text(project.root / copy, old)
        if result.left_over and archived not in read_if_there(project.archive):
            append_to_archive(project, archived)
        if target != project.scratchpad:
            _set_file(project, _name(project, target))
        if rules is not None and not is_written:
            _replace(target, present, result.text)
        _replace(path, old, result.text if rules is None else rules + _pointer(project, old))
        project.journal.record("imported", text=report.text.partition("\n")[0])
    Store(Project(project.root), tell).read()  # from here on, losses are noticed
    step = "`pad status`. No task has a check yet; the Planner adds them."
    if rules is not None:
        step = f"delete any rule in {name} that still tells the agent to plan there; then `pad init` and {step}"
    return report._replace(text=f"{report.text}\nNext: {step}")


def _named(project: Project, file: Path) -> Path:
    path = file.absolute().parent.resolve() / file.name
    if not path.is_file():
        raise PadError(f"There is no file {file}.", "name the scratchpad, as in `pad import docs/scratchpad.md`.")
    if not path.is_relative_to(project.root) or path.is_relative_to(project.root / ".padwork"):
        raise PadError(f"{file} is not among the files of {project.root}.", "copy it there, and import the copy.")
    return path


def _obvious(project: Project) -> Path:
    present = read_if_there(project.scratchpad)
    if _is_in_use(present, may_be_old=True):
        rules = (project.root / name for name in RULE_FILES)
        half_moved = (path for path in rules if path.is_file() and _copy_of(path, read_text(path)) in present)
        return next(half_moved, project.scratchpad)
    found = find_unconverted(project) or [project.scratchpad]
    if len(found) > 1:
        names = ", ".join(_name(project, path) for path in found)
        raise PadError(f"There are several old scratchpads: {names}.", "name one, as in `pad import FILE`.")
    if not found[0].is_file():
        raise PadError(f"Found no scratchpad in {project.root}.", "`pad import FILE` names one; `pad init` makes one.")
    return found[0]


def _split(path: Path, old: str) -> tuple[str | None, str]:
    """The rules that stay, if it is a rule file, and the text to convert."""
    if not is_rule_file(path):
        return None, old
    text = old.lstrip("\ufeff")
    rules, source = split_rules(text)
    return old.removesuffix(text) + rules, source


def _is_in_use(text: str, may_be_old: bool) -> bool:
    """Whether the project's scratchpad has more than `pad init` gave it. An old one may be passed over."""
    if not is_converted(text):
        return not may_be_old
    return not set(text.lstrip("\ufeff").split()) <= set(TEMPLATE.split())


def _ids(project: Project) -> Callable[[], str]:
    """Ids that neither the archive nor an earlier scratchpad has used."""
    counter = Plan(MARKER, lambda: read_if_there(project.archive))
    if (project.root / ".padwork" / "state" / "journal.db").is_file():
        counter.highest |= project.journal.get("highest", {})
    return counter.next_id


def _set_file(project: Project, name: str) -> None:
    path, setting = project.root / SETTINGS_FILE, f"file = {json.dumps(name, ensure_ascii=False)}"
    old = read_if_there(path)
    text = old.removeprefix("\ufeff")
    new, count = _FILE_SETTING.subn(lambda _: setting, text, count=1)
    write_text(path, old.removesuffix(text) + (new if count else setting + newline_of(text) + text))


def _pointer(project: Project, old: str) -> str:
    return f"{newline_of(old)}The scratchpad and the lessons are now in `{project.scratchpad_name}`.{newline_of(old)}"


def _replace(path: Path, old: str, new: str) -> None:
    if not write_text(path, new, only_if=lambda: read_if_there(path) == old):
        raise PadError(f"{path.name} was saved during the import, and is left as it is.", "import it again.")


def _report(result: Conversion, name: str, target: str, copy: str) -> Reply:
    states = Counter(task.state for task in result.tasks)
    tally = ", ".join(f"{count} {state}" for state, count in states.items()) or "none"
    lines = [f"{name}{f' → {target}' * (target != name)}: tasks: {tally}; lessons: {len(result.lessons)}."]
    lines += [f"Conflict, and the board wins: {conflict}" for conflict in result.conflicts[:_CONFLICTS_SHOWN]]
    if len(result.conflicts) > _CONFLICTS_SHOWN:
        lines.append(f"(Left out: {len(result.conflicts) - _CONFLICTS_SHOWN} more conflicts. The archive lists all.)")
    plans = f"Earlier plans ({result.old_plans}) and all" if result.old_plans else "All"
    lines += [f"{plans} reworded text: .padwork/archive.md"] * bool(result.left_over) + [f"The original: {copy}"]
    tasks = [{"id": task.id, "title": task.title, "state": task.state} for task in result.tasks]
    data = {"file": target, "imported": True, "copy": copy, "tasks": tasks, "lessons": result.lessons}
    return Reply("\n".join(lines), data | {"conflicts": result.conflicts, "old_plans": result.old_plans})


def _copy_of(path: Path, text: str) -> str:
    """Named by its content, so that no copy replaces another."""
    return f".padwork/imported/{re.sub(r'[^A-Za-z0-9]', '', path.stem)}-{digest(text)[:8]}.md"


def _name(project: Project, path: Path) -> str:
    return Path(os.path.relpath(path, project.root)).as_posix()
