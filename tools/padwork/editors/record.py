"""`.padwork/installed.json`: what init was asked for and what it wrote. It is committed, so every clone knows."""

import json
from pathlib import Path
from typing import NamedTuple

from padwork.editors.pieces import read_json
from padwork.editors.render import Choices, text_at
from padwork.editors.table import EDITORS
from padwork.workspace.errors import ErrorKind, PadError

RECORD_FILE = ".padwork/installed.json"


class InstallRecord(NamedTuple):
    choices: Choices
    digests: dict[str, str]
    """Of each piece as it was written."""
    empties: set[str]
    """Folders, files and JSON containers that the user had, empty, before init."""

    def text(self) -> str:
        fields = {"written": dict(sorted(self.digests.items())), "found_empty": sorted(self.empties)}
        return json.dumps(self.choices._asdict() | fields, indent=2) + "\n"


def load_record(root: Path) -> InstallRecord:
    text = text_at(root, RECORD_FILE)
    if text is None:
        is_copied_by_hand = (root / EDITORS["cursor"].rule).is_file()
        return InstallRecord(Choices(("cursor",) if is_copied_by_hand else ()), {}, set())
    fix = "restore it from git; or delete it, and give `pad init` your options again."
    try:
        fields = read_json(RECORD_FILE, text).value
    except PadError as error:
        raise PadError(error.cause, fix, error.kind) from None
    match fields:
        case {
            "editors": list(editors),
            "hooks": bool(hooks),
            "mcp": bool(mcp),
            "written": dict(digests),
            "found_empty": list(empties),
        } if all(name in list(EDITORS) for name in editors):
            return InstallRecord(Choices(tuple(editors), hooks, mcp), digests, set(map(str, empties)))
    raise PadError(f"{RECORD_FILE} is damaged, or from a newer Padwork.", fix, ErrorKind.BAD_INPUT)
