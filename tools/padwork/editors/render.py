"""What init installs for a choice of editors, all rendered from the one set of role files."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from padwork.editors.pieces import JsonEntry, MarkedBlock, Piece, WholeFile
from padwork.editors.table import EDITORS, SHARED_RULES, Editor
from padwork.roles import MAIN_ROLES, main_role, shared_text
from padwork.scratchpad.merging.driver import attribute_lines
from padwork.workspace.files import read_text, repository_top
from padwork.workspace.project import Project
from padwork.workspace.settings import SETTINGS_FILE

SCRIPTS = ("llm_api", "plan_exec_llm", "search_engine", "web_scraper", "screenshot_utils", "token_tracker")
HOOK_MARK = "alias.padwork-hook="
POINTER = "This project uses Padwork. To act as Planner, Executor or Judge, follow `{rule}`."

_PACKAGE = Path(__file__).parent.parent
_COPY_MADE_BY_HAND = "tools/padwork"
_HASH_COMMENT = "# {}"
_MODEL = re.compile(r"""^model[ \t]*[:=][ \t]*["']?([^"'#\r\n]*)""", re.MULTILINE)

Models = Mapping[tuple[str, str], str]
"""Models that were newly chosen, by editor and role."""
NO_NEW_MODELS: Models = {}


class Choices(NamedTuple):
    editors: tuple[str, ...] = ()
    hooks: bool = False
    mcp: bool = False


def text_at(root: Path, path: str) -> str | None:
    """Return the file's text, or None if there is no such file."""
    return read_text(root / path) if (root / path).is_file() else None


def launcher(root: Path) -> list[str]:
    """Return how a committed file starts Padwork: never by a path that holds on one machine only."""
    return ["python", _COPY_MADE_BY_HAND] if _has_own_copy(root) else ["pad"]


def _has_own_copy(root: Path) -> bool:
    return (root / _COPY_MADE_BY_HAND / "__main__.py").is_file()


def model_of(root: Path, editor: Editor, role: str) -> str:
    """Return the model that the role's file names, or "" for the chat's own."""
    text = text_at(root, editor.role.format(role)) or ""
    head = re.split(r"\n(?:---|developer_instructions)", text)[0]
    found = _MODEL.search(head)
    if not found or found[1].strip() == "inherit":
        return ""
    return found[1].strip()


def render(project: Project, choices: Choices, models: Models = NO_NEW_MODELS) -> list[Piece]:
    """Return the pieces that these choices install."""
    if not choices.editors:
        return []
    root = project.root
    pieces = list(_rules(root, choices.editors))
    for name in choices.editors:
        editor = EDITORS[name]
        pieces += [_role(root, editor, role, models.get((name, role))) for role in MAIN_ROLES]
        if choices.hooks:
            pieces += _hooks(root, name)
        if choices.mcp and editor.mcp:
            pieces.append(_server(root, editor))
    pieces.append(WholeFile(SETTINGS_FILE, read_text(_PACKAGE / "editors" / "config.toml")))
    pieces.append(MarkedBlock(".gitattributes", "\n".join(attribute_lines(project)), _HASH_COMMENT))
    return pieces + _scripts(root)


def everything(project: Project) -> list[Piece]:
    """Return every piece that any choice installs. Init touches no other path, whatever its record says."""
    pieces = {}
    for name in EDITORS:
        for piece in render(project, Choices((name,), hooks=True, mcp=True)):
            pieces[piece.name] = piece
    return list(pieces.values())


def _rules(root: Path, names: tuple[str, ...]) -> Iterator[Piece]:
    """Yield one copy for each editor. Where AGENTS.md is needed, an editor that also loads it gets no other."""
    is_shared = any(EDITORS[name].rule == SHARED_RULES for name in names)
    if is_shared:
        yield MarkedBlock(SHARED_RULES, _rule(EDITORS[names[0]]))
    for name in names:
        editor = EDITORS[name]
        if not is_shared or (name == "claude" and _hides_shared_rules(root)):
            yield WholeFile(editor.rule, f"{editor.rule_head}{_rule(editor)}\n")
            if name == "cursor":
                yield MarkedBlock(".cursorrules", POINTER.format(rule=editor.rule))


def _hides_shared_rules(root: Path) -> bool:
    """Tell whether Claude Code skips AGENTS.md. It does beside a CLAUDE.md that neither links to it nor imports it."""
    own_files = [path for path in (root / "CLAUDE.md", root / ".claude/CLAUDE.md") if path.is_file()]
    shared = (root / SHARED_RULES).resolve()
    for path in own_files:
        if path.resolve() == shared or re.search(r"(?<!\S)@[./]*AGENTS\.md", read_text(path)):
            return False
    return bool(own_files)


def _rule(editor: Editor) -> str:
    return shared_text("rule").replace("{role_file}", editor.role.format("ROLE"))


def _role(root: Path, editor: Editor, name: str, model: str | None) -> WholeFile:
    """Return a role's file. With no `model`, it keeps the one that it has."""
    role = main_role(root, name, chat=True)
    if model is None:
        model = model_of(root, editor, name)
    content = editor.role_form.format(
        name=name,
        description=re.sub(r"-{3,}", "-", role.description),
        yaml_description=role.description.replace("'", "''"),
        toml_description=json.dumps(role.description, ensure_ascii=False),
        model=editor.no_model if model in ("", "inherit") else editor.model_line.format(model),
        prompt=role.prompt,
        escaped_prompt=role.prompt.replace("\\", "\\\\").replace('"""', '""\\"'),
    )
    return WholeFile(editor.role.format(name), content)


def _hooks(root: Path, name: str) -> Iterator[JsonEntry]:
    editor = EDITORS[name]
    hook = {"command": _hook_command(root), "timeout": 30}
    for event, matcher in reversed(list(editor.events.items())):  # each entry goes in before the others
        matching = {"matcher": matcher} if matcher else {}
        if name == "cursor":
            yield JsonEntry(editor.hooks, ("hooks", event), hook | matching, HOOK_MARK, '{\n  "version": 1\n}\n')
        else:
            yield JsonEntry(
                editor.hooks, ("hooks", event), matching | {"hooks": [{"type": "command"} | hook]}, HOOK_MARK
            )


def _hook_command(root: Path) -> str:
    """Return the one command for every editor and event: Cursor drops a Claude hook only if it has the very same.

    Windows PowerShell has no `||`, so git lends its shell: a missing or broken Padwork still prints `{}` and exits 0.
    That shell starts at the top of the repository.
    """
    program = "pad"
    if _has_own_copy(root):
        from_top = (root / _COPY_MADE_BY_HAND).relative_to(repository_top(root) or root)
        program = "python " + re.sub(r"[^\w./-]", "?", from_top.as_posix())  # `?` matches it, and needs no quotes
    return f"git -c '{HOOK_MARK}!{program} hook || echo {{}}' padwork-hook"


def _server(root: Path, editor: Editor) -> Piece:
    command, *args = launcher(root)
    args += ["mcp", *editor.mcp_args]
    if editor.mcp.endswith(".toml"):
        table = f'[mcp_servers.padwork]\ncommand = "{command}"\nargs = {json.dumps(args)}\ntool_timeout_sec = 1800'
        return MarkedBlock(editor.mcp, table, _HASH_COMMENT)
    return JsonEntry(editor.mcp, (editor.mcp_key, "padwork"), {"type": "stdio", "command": command, "args": args})


def _scripts(root: Path) -> list[Piece]:
    """Return the scripts in `tools/`. A project with its own copy of Padwork has them already, and keeps them."""
    if _has_own_copy(root):
        return []
    source = _PACKAGE / "scripts"  # in a wheel
    if not source.is_dir():
        source = _PACKAGE.parent
    return [WholeFile(f"tools/{name}.py", read_text(source / f"{name}.py").replace("\r\n", "\n")) for name in SCRIPTS]
