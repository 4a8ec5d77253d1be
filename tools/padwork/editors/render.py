"""What init installs for a choice of editors, all rendered from the one set of role files."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from padwork.editors.pieces import Block, Entry, File, Piece
from padwork.editors.table import EDITORS, SHARED_RULES, Editor
from padwork.roles import MAIN_ROLES, main_role, shared_text
from padwork.workspace.files import read_text
from padwork.workspace.settings import SETTINGS_FILE

SCRIPTS = ("llm_api", "plan_exec_llm", "search_engine", "web_scraper", "screenshot_utils", "token_tracker")
HOOK_MARK = "alias.padwork-hook="
POINTER = "This project uses Padwork. To act as Planner, Executor or Judge, follow `{rule}`."

_PACKAGE = Path(__file__).parent.parent
_MODEL = re.compile(r"""^model[ \t]*[:=][ \t]*["']?([^"'#\r\n]*)""", re.MULTILINE)


class Choices(NamedTuple):
    editors: tuple[str, ...] = ()
    hooks: bool = False
    mcp: bool = False


def text_at(root: Path, path: str) -> str | None:
    return read_text(root / path) if (root / path).is_file() else None


def launcher(root: Path) -> list[str]:
    """How a committed file starts Padwork: never by a path that holds on one machine only."""
    return ["python", "tools/padwork"] if (root / "tools/padwork/__main__.py").is_file() else ["pad"]


def model_of(root: Path, editor: Editor, role: str) -> str:
    """The role's file is the one home of its model. Empty stands for the chat's own."""
    head = re.split(r"\n(?:---|developer_instructions)", text_at(root, editor.role.format(role)) or "")[0]
    return re.sub(r"^inherit$", "", found[1].strip()) if (found := _MODEL.search(head)) else ""


def render(root: Path, choices: Choices, models: Mapping[tuple[str, str], str] = {}) -> list[Piece]:
    """`models` are those newly chosen, by editor and role."""
    if not choices.editors:
        return []
    pieces: list[Piece] = [*_rules(root, choices.editors)]
    for name in choices.editors:
        editor = EDITORS[name]
        pieces += [_role(root, editor, role, models.get((name, role))) for role in MAIN_ROLES]
        pieces += _hooks(root, name) if choices.hooks else []
        pieces += [_server(root, editor)] if choices.mcp and editor.mcp else []
    settings = File(SETTINGS_FILE, read_text(_PACKAGE / "editors" / "config.toml"))
    return [*pieces, settings, *_scripts(root)]


def everything(root: Path) -> list[Piece]:
    """Every piece that any choice installs. Init touches no other path, whatever its record says."""
    each = (piece for name in EDITORS for piece in render(root, Choices((name,), hooks=True, mcp=True)))
    return list({piece.name: piece for piece in each}.values())


def _rules(root: Path, names: tuple[str, ...]) -> Iterator[Piece]:
    """One copy for each editor: where AGENTS.md is needed, an editor that also loads it gets no rule of its own."""
    sharing = any(EDITORS[name].rule == SHARED_RULES for name in names)
    if sharing:
        yield Block(SHARED_RULES, _rule(EDITORS[names[0]]))
    for name in names:
        editor = EDITORS[name]
        if not sharing or (name == "claude" and _hides_shared_rules(root)):
            yield File(editor.rule, f"{editor.rule_head}{_rule(editor)}\n")
            if name == "cursor":
                yield Block(".cursorrules", POINTER.format(rule=editor.rule))


def _hides_shared_rules(root: Path) -> bool:
    """Claude Code skips AGENTS.md beside a CLAUDE.md, unless that links to it or imports it."""
    own = [path for path in (root / "CLAUDE.md", root / ".claude/CLAUDE.md") if path.is_file()]
    shared = (root / SHARED_RULES).resolve()
    return bool(own) and not any(
        path.resolve() == shared or re.search(r"(?<!\S)@[./]*AGENTS\.md", read_text(path)) for path in own
    )


def _rule(editor: Editor) -> str:
    return shared_text("rule").replace("{role_file}", editor.role.format("ROLE"))


def _role(root: Path, editor: Editor, name: str, model: str | None) -> File:
    role = main_role(root, name, chat=True)
    model = model_of(root, editor, name) if model is None else model
    content = editor.role_form.format(
        name=name,
        description=re.sub(r"-{3,}", "-", role.description),
        yaml_description=role.description.replace("'", "''"),
        toml_description=json.dumps(role.description, ensure_ascii=False),
        model=editor.model_line.format(model) if model not in ("", "inherit") else editor.no_model,
        prompt=role.prompt,
        escaped_prompt=role.prompt.replace("\\", "\\\\").replace('"""', '""\\"'),
    )
    return File(editor.role.format(name), content)


def _hooks(root: Path, name: str) -> Iterator[Entry]:
    # One string for every editor and event, because Cursor drops a Claude hook only when it has the very same one.
    # Windows PowerShell has no `||`, so git lends its sh: a missing or broken Padwork still prints `{}` and exits 0.
    command = f"git -c '{HOOK_MARK}!{' '.join(launcher(root))} hook || echo {{}}' padwork-hook"
    editor, hook = EDITORS[name], {"command": command, "timeout": 30}
    for event, matcher in reversed(list(editor.events.items())):
        matching = {"matcher": matcher} if matcher else {}
        if name == "cursor":
            yield Entry(editor.hooks, ("hooks", event), hook | matching, HOOK_MARK, '{\n  "version": 1\n}\n')
        else:
            yield Entry(editor.hooks, ("hooks", event), matching | {"hooks": [{"type": "command"} | hook]}, HOOK_MARK)


def _server(root: Path, editor: Editor) -> Piece:
    command, *args = launcher(root)
    args += ["mcp", *editor.mcp_args]
    if editor.mcp.endswith(".toml"):
        table = f'[mcp_servers.padwork]\ncommand = "{command}"\nargs = {json.dumps(args)}\ntool_timeout_sec = 1800'
        return Block(editor.mcp, table, "# {}")
    return Entry(editor.mcp, (editor.mcp_key, "padwork"), {"type": "stdio", "command": command, "args": args})


def _scripts(root: Path) -> list[File]:
    """A wheel holds them in the package; a checkout or a copy made by hand, beside it, where they are not init's."""
    if launcher(root) != ["pad"]:
        return []
    source = _PACKAGE / "scripts" if (_PACKAGE / "scripts").is_dir() else _PACKAGE.parent
    return [File(f"tools/{name}.py", read_text(source / f"{name}.py").replace("\r\n", "\n")) for name in SCRIPTS]
