"""Each role's model in an editor."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from padwork.editors.render import Choices, Models, model_of
from padwork.editors.table import EDITORS, Editor
from padwork.workspace.errors import ErrorKind, PadError

Ask = Callable[[str], str]

# An id goes unquoted into front matter, so it holds nothing that could end the value or add a key.
_MODEL_ID = re.compile(r"(?:\w(?:(?!---|: )[\w .,:/@=+()\[\]-])*(?<!:))?")
_HINTS = {"planner": "your strongest", "executor": "a fast one"}


def choose_models(root: Path, names: tuple[str, ...], given: Mapping[str, str], ask: Ask | None) -> Models:
    """Return the models for these editors: those given, or else those asked for when an editor is new."""
    if given and not any(EDITORS[name].model_line for name in names):
        cause = "This editor has no subagents, so a role has no model of its own."
        raise PadError(cause, "leave out the model.", ErrorKind.BAD_INPUT)
    chosen = {}
    for name in names:
        editor = EDITORS[name]
        models = given or _ask_for_models(root, editor, ask)
        for role, model in models.items():
            if not _MODEL_ID.fullmatch(model.strip()):
                fix = f"give the id as {editor.title} lists it."
                raise PadError(f"{model!r} is not a model's id.", fix, ErrorKind.BAD_INPUT)
            chosen[name, role] = model.strip()
        if "planner" in models:
            chosen[name, "judge"] = chosen[name, "planner"]
    return chosen


def _ask_for_models(root: Path, editor: Editor, ask: Ask | None) -> dict[str, str]:
    if not ask or not editor.model_line or (root / editor.role.format("planner")).exists():
        return {}
    return {
        role: ask(f"{editor.title} model for the {role.title()} ({hint}; Enter for the chat's own)")
        for role, hint in _HINTS.items()
    }


def shared_models(root: Path, choices: Choices) -> Iterator[tuple[str, str]]:
    """Yield a remark and its fix for each editor whose Planner and Executor run on one model."""
    for name in choices.editors:
        editor = EDITORS[name]
        model = model_of(root, editor, "planner")
        if editor.model_line and model == model_of(root, editor, "executor"):
            remark = f"In {editor.title} the Planner and the Executor share a model ({model or 'that of the chat'})."
            yield remark, f"`pad init --editor {name} --planner-model ID --executor-model ID` gives each its own."
