"""Putting a prompt together from what the command line gives."""

import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from padwork.llm.conversation import Message
from padwork.llm.reading import read_for_model
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.files import MAX_BYTES
from padwork.workspace.text import non_empty

_STDIN = "-"
_SILENT_SECONDS = 2
_WAITING = (
    "Waiting for stdin to end, to add it to the prompt. "
    "If nothing is being piped in, stop this and use `pad llm --prompt TEXT`, which does not read stdin."
)


def compose(
    root: Path,
    flag: str | None,
    words: Sequence[str],
    files: Sequence[str],
    images: Sequence[Path],
    tell: Callable[[str], None],
) -> Message:
    """Return one message of the files, then what was piped in, then the question.

    With `--prompt`, stdin is read only for `--file -`: a script's stdin may be a pipe that nobody ever closes.
    """
    piped = ""
    if _wants_stdin(flag, [*words, *files]):
        piped = _read_stdin(tell)
    question = " ".join(word for word in non_empty(flag, *words) if word != _STDIN)
    if not piped and not question.strip():
        fix = "give one as an argument, with --prompt, or on stdin."
        raise PadError("There is no prompt.", fix, ErrorKind.BAD_INPUT)
    quoted = [_quote_file(root, name) for name in files if name != _STDIN]
    return Message("user", "\n\n".join(non_empty(*quoted, piped, question)), images)


def _wants_stdin(flag: str | None, arguments: Sequence[str]) -> bool:
    if not sys.stdin:  # a scheduler may start us with none
        return False
    if _STDIN in (flag, *arguments):
        return True
    return flag is None and not sys.stdin.isatty()


def _read_stdin(tell: Callable[[str], None]) -> str:
    """Read stdin to its end, and say so if that takes a while. A slow pipe cannot be told from an idle one."""
    notice = threading.Timer(_SILENT_SECONDS, tell, [_WAITING])
    notice.start()
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig", "replace").strip()
    finally:
        notice.cancel()


def _quote_file(root: Path, name: str) -> str:
    return f'<file name="{name}">\n{read_for_model(root, Path(name).absolute(), MAX_BYTES)}\n</file>'
