"""Where old scratchpads live."""

import re
from pathlib import Path

from padwork.importer.sections import split_rules
from padwork.scratchpad.store import is_converted
from padwork.workspace.errors import PadError
from padwork.workspace.files import read_text
from padwork.workspace.project import Project

RULE_FILES = (".cursorrules", ".windsurfrules", ".clinerules", ".github/copilot-instructions.md")
# Where Cursor's Plan mode, spec-kit, Kiro, OpenSpec, Task Master, Claude Code and Backlog.md keep their plans.
_OTHER_TOOLS = re.compile(
    r"(^|/)(\.cursor/plans|\.claude/plans|specs|\.specify|\.kiro|openspec|\.taskmaster|backlog)/|\.plan\.md$",
    re.IGNORECASE,
)
_FOLDERS = ("", "*/", ".*/rules/")


def find_unconverted(project: Project) -> list[Path]:
    """The project's scratchpad if it is an old one; else old ones near the root; else rule files that hold one."""
    if _is_old(project.scratchpad):
        return [project.scratchpad]
    near = (path for folder in _FOLDERS for path in project.root.glob(f"{folder}*[sS][cC][rR][aA][tT][cC][hH]*"))
    named = [path for path in near if path.name.lower() in ("scratchpad.md", "scratchpad.mdc", ".scratchpad.md")]
    rules = (project.root / name for name in RULE_FILES)
    return sorted(filter(_is_old, named)) or [path for path in rules if _holds_scratchpad(path)]


def is_rule_file(path: Path) -> bool:
    return any(path.match(name) for name in (*RULE_FILES, "AGENTS.md", "CLAUDE.md"))


def is_another_tools_plan(name: str) -> bool:
    """Tell by the path from the project's root. A file that is called a scratchpad is one, wherever it is."""
    return bool(_OTHER_TOOLS.search(name)) and "scratchpad" not in Path(name).name.lower()


def _is_old(path: Path) -> bool:
    return path.is_file() and not is_converted(read_text(path))


def _holds_scratchpad(path: Path) -> bool:
    try:
        return path.is_file() and bool(split_rules(read_text(path).lstrip("\ufeff"))[1])
    except PadError:  # another editor's unreadable rules are no reason to stop
        return False
