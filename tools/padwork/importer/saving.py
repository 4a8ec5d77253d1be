"""`pad import` on disk. The old file changes last, so a kill loses nothing and importing again finishes the job."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from padwork.importer.convert import convert
from padwork.importer.places import RULE_FILES, find_unconverted, is_another_tools_plan, is_rule_file
from padwork.importer.report import archive_entry, report
from padwork.importer.sections import split_rules
from padwork.scratchpad.archive import append_to_archive
from padwork.scratchpad.outline import MARKER, TEMPLATE
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store, is_converted, refuse_unattended
from padwork.scratchpad.versions import HIGHEST_IDS, digest
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.files import MAX_BYTES, newline_of, read_if_there, read_text, write_text
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply
from padwork.workspace.settings import SETTINGS_FILE
from padwork.workspace.text import size

_FILE_SETTING = re.compile(r"""^[ \t]*["']?file["']?[ \t]*=[ \t]*(?:"(?:[^"\\]|\\.)*"|'[^']*')""", re.I | re.M)


class _OldFile(NamedTuple):
    path: Path
    name: str
    text: str
    scratchpad: str
    """The part of the text that is converted."""
    rules: str | None
    """The part that stays, if it is a rule file. Any other file is converted where it is."""

    @property
    def copy(self) -> str:
        return _copy_of(self.path, self.text)


def import_scratchpad(project: Project, file: Path | None, dry_run: bool, tell: Callable[[str], None]) -> Reply:
    """Convert `file`, or the one old scratchpad that the project has. Whatever is refused changes nothing."""
    old = _read(project, _named(project, file) if file else _obvious(project))
    if is_converted(old.scratchpad):
        said = "is in the present format already" if old.scratchpad.strip() else "holds no scratchpad to import"
        return Reply(f"{old.name} {said}; nothing changed.\nNext: `pad status`.", {"file": old.name, "imported": False})
    if is_another_tools_plan(old.name) and old.path != project.scratchpad:
        raise _not_a_scratchpad(project, old, "is another tool's plan")
    present = read_if_there(project.scratchpad)
    _refuse_to_displace(project, old, present)
    result = convert(old.scratchpad, _ids(project), f"<!-- Imported. The original is {old.copy} -->")
    if not result.tasks:
        raise _not_a_scratchpad(project, old, "has no task that Padwork can find")
    archived = archive_entry(result, old.copy) if result.left_over else ""
    if max(size(result.text), size(f"{read_if_there(project.archive)}{MARKER}\n\n{archived}")) > MAX_BYTES:
        cause = f"{old.name} would convert to more than 20 MB."
        raise PadError(cause, "move the older part of it to another file.", ErrorKind.TOO_LARGE)
    target = old.name if old.rules is None else project.scratchpad_name
    reply = report(result, old.name, target, old.copy)
    if dry_run:
        tell(f"{reply.text}\nThat was a dry run: nothing was written.\nNext: the same without --dry-run.")
        return Reply(result.text.rstrip("\r\n"), reply.data | {"imported": False, "text": result.text})
    refuse_unattended()
    project.require_writable()
    with project.journal.lock():
        _save(project, old, present, result.text, archived)
        project.journal.record("imported", text=reply.text.partition("\n")[0])
    Store(Project(project.root), tell).read()  # from here on, losses are noticed
    return reply._replace(text=f"{reply.text}\nNext: {_next_step(old)}")


def _save(project: Project, old: _OldFile, present: str, new: str, archived: str) -> None:
    write_text(project.file(old.copy), old.text)
    if archived not in read_if_there(project.archive):
        append_to_archive(project, archived)
    if old.rules is None:
        if old.path != project.scratchpad:
            _set_file(project, old.name)
        _replace(old.path, old.text, new)
        return
    if old.copy not in present:
        _replace(project.scratchpad, present, new)
    _replace(old.path, old.text, old.rules + _pointer(project, old.text))


def _next_step(old: _OldFile) -> str:
    step = "`pad status`. No task has a check yet; the Planner adds them."
    if old.rules is None:
        return step
    return f"delete any rule in {old.name} that still tells the agent to plan there; then `pad init` and {step}"


def _not_a_scratchpad(project: Project, old: _OldFile, why: str) -> PadError:
    fix = f"`pad request --file {old.name}` keeps it whole, for the Planner to plan from."
    if old.path == project.scratchpad:
        fix = "rename it and run `pad init`; then `pad request --file NEW_NAME` keeps it whole for the Planner."
    return PadError(f"{old.name} {why}, so nothing was changed.", fix, ErrorKind.BAD_INPUT)


def _refuse_to_displace(project: Project, old: _OldFile, present: str) -> None:
    is_half_moved = old.rules is not None and old.copy in present
    if old.path != project.scratchpad and not is_half_moved and _is_in_use(present, may_be_old=old.rules is None):
        cause = f"This project's scratchpad is {project.scratchpad_name}, which is not empty."
        fix = f"`pad request --file {old.name}` adds it to this plan; or move {project.scratchpad_name} away first."
        raise PadError(cause, fix, ErrorKind.CONFLICT)


def _named(project: Project, file: Path) -> Path:
    path = file.absolute().parent.resolve() / file.name
    if not path.is_file():
        fix = "name the scratchpad, as in `pad import docs/scratchpad.md`."
        raise PadError(f"There is no file {file}.", fix, ErrorKind.NOT_FOUND)
    if not path.is_relative_to(project.root) or path.is_relative_to(project.root / ".padwork"):
        cause = f"{file} is not among the files of {project.root}."
        raise PadError(cause, "copy it there, and import the copy.", ErrorKind.OUTSIDE_PROJECT)
    return path


def _obvious(project: Project) -> Path:
    present = read_if_there(project.scratchpad)
    if _is_in_use(present, may_be_old=True):
        rules = (project.root / name for name in RULE_FILES)
        half_moved = (path for path in rules if path.is_file() and _copy_of(path, read_text(path)) in present)
        return next(half_moved, project.scratchpad)
    found = find_unconverted(project) or [project.scratchpad]
    if len(found) > 1:
        cause = f"There are several old scratchpads: {', '.join(_name(project, path) for path in found)}."
        raise PadError(cause, "name one, as in `pad import FILE`.", ErrorKind.BAD_INPUT)
    if not found[0].is_file():
        fix = "`pad import FILE` names one; `pad init` makes one."
        raise PadError(f"Found no scratchpad in {project.root}.", fix, ErrorKind.NOT_FOUND)
    return found[0]


def _read(project: Project, path: Path) -> _OldFile:
    name = _name(project, path)
    text = read_text(project.file(name))
    if not is_rule_file(path):
        return _OldFile(path, name, text, scratchpad=text, rules=None)
    without_bom = text.lstrip("\ufeff")
    rules, scratchpad = split_rules(without_bom)
    return _OldFile(path, name, text, scratchpad, text.removesuffix(without_bom) + rules)


def _is_in_use(text: str, may_be_old: bool) -> bool:
    """Whether the project's scratchpad has more than `pad init` gave it. An old one may be passed over."""
    if not is_converted(text):
        return not may_be_old
    return not set(text.lstrip("\ufeff").split()) <= set(TEMPLATE.split())


def _ids(project: Project) -> Callable[[], str]:
    """Ids that neither the archive nor an earlier scratchpad has used."""
    counter = Plan(MARKER, lambda: read_if_there(project.archive))
    if (project.root / ".padwork" / "state" / "journal.db").is_file():
        counter.highest |= project.journal.read(HIGHEST_IDS)
    return counter.next_id


def _set_file(project: Project, name: str) -> None:
    path = project.file(SETTINGS_FILE)
    setting = f"file = {json.dumps(name, ensure_ascii=False)}"
    old = read_if_there(path)
    text = old.removeprefix("\ufeff")
    bom = old.removesuffix(text)
    new, replaced = _FILE_SETTING.subn(lambda _: setting, text, count=1)
    if not replaced:
        new = setting + newline_of(text) + text
    write_text(path, bom + new)


def _pointer(project: Project, old: str) -> str:
    return f"{newline_of(old)}The scratchpad and the lessons are now in `{project.scratchpad_name}`.{newline_of(old)}"


def _replace(path: Path, old: str, new: str) -> None:
    if not write_text(path, new, only_if=lambda: read_if_there(path) == old):
        cause = f"{path.name} was saved during the import, and is left as it is."
        raise PadError(cause, "import it again.", ErrorKind.CONFLICT)


def _copy_of(path: Path, text: str) -> str:
    """Named by its content, so that no copy replaces another."""
    return f".padwork/imported/{re.sub(r'[^A-Za-z0-9]', '', path.stem)}-{digest(text)[:8]}.md"


def _name(project: Project, path: Path) -> str:
    return Path(os.path.relpath(path, project.root)).as_posix()
