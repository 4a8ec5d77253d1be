"""How a task's field is declared. `Task` holds the one list of fields; every door and format is derived from it."""

from enum import Enum, auto
from typing import NamedTuple


class FieldType(Enum):
    TEXT = auto()
    WORD = auto()
    TEXTS = auto()
    COMMANDS = auto()
    IDS = auto()
    PATHS = auto()


class TaskField(NamedTuple):
    label: str
    """What stands before the colon in the scratchpad. The notes have none."""
    type: FieldType
    flag: str = ""
    """The option of `pad add` and `pad amend`. A field that only Padwork writes has none."""
    help: str = ""

    @property
    def is_list(self) -> bool:
        return self.type not in (FieldType.TEXT, FieldType.WORD)
