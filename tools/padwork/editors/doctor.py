"""`pad doctor`: what would keep an editor from working with Padwork, each with its fix. It writes and runs nothing."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from padwork.editors.changes import Action
from padwork.editors.install import missing_programs, reconcile, shared_models, unconverted
from padwork.editors.quirks import CHECKS
from padwork.editors.record import Record, load_record
from padwork.editors.render import HOOK_MARK, text_at
from padwork.editors.table import EDITORS
from padwork.protocol.problems import plan_problems
from padwork.scratchpad.store import Store
from padwork.workspace.errors import PadError
from padwork.workspace.files import read_text
from padwork.workspace.git import git
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply
from padwork.workspace.settings import SETTINGS_FILE

_INIT = "Run `pad init`."
_MINE = "To get Padwork's, remove yours and run `pad init`."
# What init would do to a piece -> whether that is a problem, what it means, and the fix.
_DRIFT = {
    Action.CREATED: (True, "is missing.", _INIT),
    Action.ADDED: (True, "lacks Padwork's part.", _INIT),
    Action.TAKEN: (True, "holds a part that is no longer needed, and may load twice.", _INIT),
    Action.REFRESHED: (False, "is out of date.", _INIT),
    Action.YOURS: (False, "is your own, not Padwork's.", _MINE),
    Action.EDITED: (False, "was changed, so init no longer refreshes it.", _MINE),
    Action.LINKED: (False, "links outside the project, so init leaves it alone.", "Replace the link with a copy."),
}


class Finding(NamedTuple):
    is_problem: bool
    """Otherwise it is only worth knowing."""
    text: str
    fix: str


def doctor(project: Project) -> Reply:
    git(project.root, "rev-parse", "--git-dir")
    record = load_record(project.root)
    if not record.choices.editors:
        raise PadError(f"Padwork is not installed in {project.root}.", "run `pad init`.")
    checks = (_installed, _scratchpad, _editor_files, _cursor_setup, _machine)
    findings = list(dict.fromkeys(found for check in checks for found in _caught(check, project, record)))
    findings.sort(key=lambda finding: not finding.is_problem)
    lines = [f"{'Problem' if bad else 'Note'}: {text}\n  Fix: {fix}" for bad, text, fix in findings]
    ok = not any(finding.is_problem for finding in findings)
    titles = ", ".join(EDITORS[name].title for name in record.choices.editors)
    lines += [f"No problem found for {titles}.\nNext: `pad status`." if ok else "Next: fix these, then `pad doctor`."]
    return Reply("\n".join(lines), {"ok": ok, "findings": [finding._asdict() for finding in findings]}, ok)


def _caught(check: Callable[..., Iterator[Finding]], *args: object) -> Iterator[Finding]:
    """A file that cannot be read is one more finding, and the other checks go on."""
    try:
        yield from check(*args)
    except PadError as error:
        yield Finding(True, error.cause, error.fix[:1].upper() + error.fix[1:])


def _installed(project: Project, record: Record) -> Iterator[Finding]:
    for action, piece in reconcile(project, record, record.choices).steps:
        if action in _DRIFT and piece.path not in (SETTINGS_FILE, project.scratchpad_name):
            is_problem, text, fix = _DRIFT[action]
            yield Finding(is_problem and not piece.path.startswith("tools/"), f"{piece.path} {text}", fix)
    yield from (Finding(False, *remark) for remark in shared_models(project, record.choices))


def _scratchpad(project: Project, record: Record) -> Iterator[Finding]:
    if old := unconverted(project):
        yield Finding(True, f"The scratchpad in {old} is not in Padwork's format yet.", "Run `pad import`.")
        return
    for problem in plan_problems(Store(project).peek()):
        yield Finding(True, f"{project.scratchpad_name}: {problem}", "Edit the scratchpad as it says.")


def _editor_files(project: Project, record: Record) -> Iterator[Finding]:
    def read(name: str, check: Callable[[str, str], Iterator[tuple[str, str]]]) -> Iterator[Finding]:
        yield from (
            Finding(True, f"{name}: {fault}", fix) for fault, fix in check(name, read_text(project.root / name))
        )

    for editor, pattern, check in CHECKS:
        for path in sorted(project.root.glob(pattern)):
            if editor in record.choices.editors and path.is_file():
                yield from _caught(read, path.relative_to(project.root).as_posix(), check)


def _cursor_setup(project: Project, record: Record) -> Iterator[Finding]:
    """Cursor also loads the rules of every folder above, and Claude Code's hooks."""
    if "cursor" not in record.choices.editors:
        return
    root, cursor = project.root, EDITORS["cursor"]
    if (root / cursor.hooks).is_file() and (root / cursor.hooks).resolve() != root / cursor.hooks:
        yield Finding(True, f"Cursor ignores {cursor.hooks} behind a symlink.", "Replace the link with a copy.")
    for folder in root.parents:
        if (folder / cursor.rule).is_file():
            yield Finding(
                False, f"Cursor also loads {folder / cursor.rule}.", "Keep this checkout outside that folder."
            )
    texts = (text_at(root, editor.hooks) or "" for editor in EDITORS.values() if editor.hooks)
    commands = [set(re.findall(rf'"([^"\n]*{re.escape(HOOK_MARK)}[^"\n]*)"', text)) for text in texts]
    if all(commands) and len(set.union(*commands)) > 1:
        fix = "Make Padwork's command the same in both hook files."
        yield Finding(True, "Padwork's hook differs between Cursor and Claude Code, so Cursor runs both.", fix)


def _machine(project: Project, record: Record) -> Iterator[Finding]:
    yield from (Finding(True, *lack) for lack in missing_programs(project, record.choices))
