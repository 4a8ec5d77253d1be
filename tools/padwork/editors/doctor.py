"""`pad doctor`: what would keep an editor from working with Padwork, each with its fix. It writes nothing."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from padwork.editors.changes import Action, reconcile, unconverted
from padwork.editors.machine import obstacles
from padwork.editors.models import shared_models
from padwork.editors.quirks import CHECKS, FileCheck
from padwork.editors.record import InstallRecord, load_record
from padwork.editors.render import HOOK_MARK, text_at
from padwork.editors.table import EDITORS
from padwork.protocol.problems import plan_problems
from padwork.scratchpad.merging import driver
from padwork.scratchpad.store import Store
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.files import read_text
from padwork.workspace.git import git
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply
from padwork.workspace.settings import SETTINGS_FILE


class Finding(NamedTuple):
    is_problem: bool
    """Otherwise it is only worth knowing."""
    text: str
    fix: str

    def __str__(self) -> str:
        return f"{'Problem' if self.is_problem else 'Note'}: {self.text}\n  Fix: {self.fix}"


def _problem(text: str, fix: str) -> Finding:
    return Finding(True, text, fix)


def _note(text: str, fix: str) -> Finding:
    return Finding(False, text, fix)


_RUN_INIT = "Run `pad init`."
_REMOVE_YOURS = "To get Padwork's, remove yours and run `pad init`."
_COPY_IT = "Replace the link with a copy."
# What it means that init would do this to a piece.
_DRIFT = {
    Action.CREATED: _problem("is missing.", _RUN_INIT),
    Action.ADDED: _problem("lacks Padwork's part.", _RUN_INIT),
    Action.TAKEN: _problem("holds a part that is no longer needed, and may load twice.", _RUN_INIT),
    Action.REFRESHED: _note("is out of date.", _RUN_INIT),
    Action.YOURS: _note("is your own, not Padwork's.", _REMOVE_YOURS),
    Action.EDITED: _note("was changed, so init no longer refreshes it.", _REMOVE_YOURS),
    Action.LINKED: _note("links outside the project, so init leaves it alone.", _COPY_IT),
}


def doctor(project: Project) -> Reply:
    git(project.root, "rev-parse", "--git-dir")
    record = load_record(project.root)
    if not record.choices.editors:
        raise PadError(f"Padwork is not installed in {project.root}.", "run `pad init`.", ErrorKind.NOT_FOUND)
    findings: list[Finding] = []
    for examine in (_installed, _merge_driver, _scratchpad, _editor_files, _cursor_setup, _machine):
        findings += _going_on_past_errors(examine(project, record))
    findings = sorted(dict.fromkeys(findings), key=lambda finding: not finding.is_problem)
    lines = [str(finding) for finding in findings]
    ok = not any(finding.is_problem for finding in findings)
    if ok:
        titles = ", ".join(EDITORS[name].title for name in record.choices.editors)
        lines += [f"No problem found for {titles}.", "Next: `pad status`."]
    else:
        lines.append("Next: fix these, then `pad doctor`.")
    return Reply("\n".join(lines), {"ok": ok, "findings": [finding._asdict() for finding in findings]}, ok)


def _going_on_past_errors(findings: Iterator[Finding]) -> Iterator[Finding]:
    """Yield the findings. A file that cannot be read is one more."""
    try:
        yield from findings
    except PadError as error:
        yield _problem(error.cause, error.fix[:1].upper() + error.fix[1:])


def _installed(project: Project, record: InstallRecord) -> Iterator[Finding]:
    for action, piece in reconcile(project, record, record.choices).steps:
        if action in _DRIFT and piece.path not in (SETTINGS_FILE, project.scratchpad_name):
            drift = _DRIFT[action]
            is_optional = piece.path.startswith(("tools/", ".gitattributes"))
            yield Finding(drift.is_problem and not is_optional, f"{piece.path} {drift.text}", drift.fix)
    for remark, fix in shared_models(project.root, record.choices):
        yield _note(remark, fix)


def _merge_driver(project: Project, record: InstallRecord) -> Iterator[Finding]:
    if not driver.is_registered(project):
        yield _note("This clone lacks Padwork's merge driver, so git merges the plan as plain text.", _RUN_INIT)


def _scratchpad(project: Project, record: InstallRecord) -> Iterator[Finding]:
    old_scratchpad = unconverted(project)
    if old_scratchpad:
        yield _problem(f"The scratchpad in {old_scratchpad} is not in Padwork's format yet.", "Run `pad import`.")
        return
    for problem in plan_problems(Store(project).peek()):
        yield _problem(f"{project.scratchpad_name}: {problem}", "Edit the scratchpad as it says.")
    if project.scratchpad_name.startswith(".cursor/") and "cursor" in record.choices.editors:
        fix = "Move it to scratchpad.md, remove any `file` setting that names it, and run `pad init`."
        yield _note(f"Cursor's sandbox on macOS does not let `pad` write {project.scratchpad_name}.", fix)


def _editor_files(project: Project, record: InstallRecord) -> Iterator[Finding]:
    for editor, pattern, check in CHECKS:
        if editor in record.choices.editors:
            for path in sorted(filter(Path.is_file, project.root.glob(pattern))):
                yield from _going_on_past_errors(_editor_file(project, path, check))


def _editor_file(project: Project, path: Path, check: FileCheck) -> Iterator[Finding]:
    name = path.relative_to(project.root).as_posix()
    for fault, fix in check(name, read_text(path)):
        yield _problem(f"{name}: {fault}", fix)


def _cursor_setup(project: Project, record: InstallRecord) -> Iterator[Finding]:
    """Yield what Cursor would skip or load twice. It also loads the rules of folders above, and Claude Code's hooks."""
    if "cursor" not in record.choices.editors:
        return
    cursor = EDITORS["cursor"]
    hooks = project.root / cursor.hooks
    if hooks.is_file() and hooks.resolve() != hooks:
        yield _problem(f"Cursor ignores {cursor.hooks} behind a symlink.", _COPY_IT)
    for folder in project.root.parents:
        if (folder / cursor.rule).is_file():
            fix = "Remove one of the two, or keep this checkout outside that folder."
            yield _note(f"Cursor also loads {folder / cursor.rule}.", fix)
    in_cursor = _hook_commands(project.root, cursor.hooks)
    in_claude = _hook_commands(project.root, EDITORS["claude"].hooks)
    if in_cursor and in_claude and len(in_cursor | in_claude) > 1:
        fix = "Make Padwork's command the same in both hook files."
        yield _problem("Padwork's hook differs between Cursor and Claude Code, so Cursor runs both.", fix)


def _hook_commands(root: Path, hook_file: str) -> set[str]:
    return set(re.findall(rf'"([^"\n]*{re.escape(HOOK_MARK)}[^"\n]*)"', text_at(root, hook_file) or ""))


def _machine(project: Project, record: InstallRecord) -> Iterator[Finding]:
    for fault, fix in obstacles(project.root, record.choices):
        yield _problem(fault, fix)
