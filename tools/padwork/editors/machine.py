"""What on this machine would keep an editor from calling Padwork."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import padwork
from padwork.editors.pieces import read_json
from padwork.editors.render import Choices, launcher, text_at
from padwork.editors.table import NO_MCP
from padwork.workspace.errors import PadError

SANDBOX_FILE = ".cursor/sandbox.json"
_SYSTEM_FOLDERS = ("/usr", "/bin", "/lib", "/opt", "/nix", "/System", "/Library")


def obstacles(root: Path, choices: Choices) -> Iterator[tuple[str, str]]:
    """Yield each obstacle with its fix."""
    program = launcher(root)[0]
    found = shutil.which(program)
    if not found:
        yield f"`{program}` is not on PATH, so the editor cannot call Padwork.", "Add its folder to PATH."
    if choices.mcp and not find_spec("mcp"):
        yield NO_MCP
    if found and "cursor" in choices.editors:
        hidden = _hidden_by_cursor(root, Path(found))
        if hidden:
            fault = 'Cursor\'s sandbox has `readBoundary: "workspace"`, which hides Padwork from its agents.'
            yield fault, f"Add {json.dumps(hidden)} to `additionalReadPaths` in {SANDBOX_FILE}."


def _hidden_by_cursor(root: Path, program: Path) -> list[str]:
    """Return the folders that Padwork runs from and that a sandboxed command may not read."""
    settings = _sandbox_settings(Path.home()) | _sandbox_settings(root)
    if settings.get("readBoundary") != "workspace":
        return []
    readable = [root, *map(Path, _SYSTEM_FOLDERS)]
    for key in ("additionalReadPaths", "additionalReadonlyPaths", "additionalReadwritePaths"):
        if isinstance(settings.get(key), list):
            readable += [root / os.path.expanduser(str(name)) for name in settings[key]]
    hidden = []
    for folder in (Path(sys.prefix), Path(sys.base_prefix), Path(padwork.__file__).parent, program.parent):
        if not any(folder.is_relative_to(place) for place in readable):
            hidden.append(str(folder))
            readable.append(folder)
    return hidden


def _sandbox_settings(folder: Path) -> dict[str, Any]:
    """A file that cannot be read sets nothing."""
    try:
        settings = read_json(SANDBOX_FILE, text_at(folder, SANDBOX_FILE) or "{}").value
    except (PadError, OSError):
        return {}
    return settings if isinstance(settings, dict) else {}
