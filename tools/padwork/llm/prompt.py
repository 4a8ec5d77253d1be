"""Putting a prompt together from what the command line gives."""

import sys
from collections.abc import Sequence
from pathlib import Path

from padwork.llm.conversation import Message
from padwork.llm.reading import read_for_model
from padwork.workspace.errors import PadError
from padwork.workspace.files import MAX_BYTES


def compose(
    root: Path, flag: str | None, words: Sequence[str], files: Sequence[str], images: Sequence[Path]
) -> Message:
    """The files, then what was piped in, then the question.

    With `--prompt`, stdin is read only for `--file -`: a script's stdin may be a pipe that nobody ever closes.
    """
    # A scheduler may start us with no stdin at all.
    wants_stdin = sys.stdin and ("-" in (flag, *words, *files) or (flag is None and not sys.stdin.isatty()))
    piped = sys.stdin.buffer.read().decode("utf-8-sig", "replace").strip() if wants_stdin else ""
    question = " ".join(word for word in (flag, *words) if word and word != "-")
    if not piped and not question.strip():
        raise PadError("There is no prompt.", "give one as an argument, with --prompt, or on stdin.")
    shown = [
        f'<file name="{name}">\n{read_for_model(root, Path(name).absolute(), MAX_BYTES)}\n</file>'
        for name in files
        if name != "-"
    ]
    return Message("user", "\n\n".join(part for part in (*shown, piped, question) if part), images)
