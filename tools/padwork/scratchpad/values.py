"""A field's value as people type it: commands, texts, ids and paths."""

import re
from collections.abc import Callable
from functools import lru_cache

from padwork.scratchpad.text import BULLET, CODE_SPAN, fits_code_span, unescape

Decode = Callable[[str], str]
"""Turns markdown into the text that it stands for."""

_SPAN = f"(?<!`){CODE_SPAN}"
_NEXT_SPAN = rf"(?i)(?P<joint>(?:[\s,;&*]|(?:and|then|run)\b|\([^()`]*+\)|{BULLET}\s)*+){CODE_SPAN}"
# After these words, code is what a check prints or looks at, and not a second command.
_QUOTED_RESULT = (
    rf"(?i)\b(?:prints?|says?|shows?|outputs?|returns?|exits?|gives?|contains?|covers?|in|of)\s++{CODE_SPAN}"
)
_MORE_COMMAND = rf"\A\s*+(?:[|<>]|&&|--?\w)|`|\n\s*+{BULLET}\s"
_SETS_UP_A_SHELL = r"(?:(?:cd|pushd|export|source|set|\.)\s[^;&|]*+|\w+=\S++)"
_NESTED = rf"(?m)^\s*+{BULLET}\s++(?:\[.\]\s)?"
_NOTHING = re.compile(r"[-–—\s(*_]*+(?:(?:none(?: yet)?|nothing|n/a|tbd)[\W_]*+)?", re.IGNORECASE)
_BETWEEN_IDS = re.compile(r"(?:[\s,;&`*]|\band\b|\([^()]*\)|(?<!\S)-(?!\S)|\.(?!\d)|\btasks?\b)+", re.IGNORECASE)


@lru_cache(maxsize=16)  # each check is read for its task, and then again for its faults
def read_commands(markdown: str) -> tuple[str, ...] | None:
    """Return the commands of a check, or None when it cannot be told for certain what should run."""
    if markdown.count("`") == 2 and markdown[0] == markdown[-1] == "`" and "\n" not in markdown:
        command = markdown[1:-1].strip()
        return (command,) if fits_code_span(command) else None
    if markdown.lstrip().startswith("```") and "\n" in markdown:
        commands = [_fenced_command(markdown)]
    elif "`" not in markdown:
        commands = [_bare_command(item) for item in _split_list(markdown) if not _NOTHING.fullmatch(item)]
    else:
        commands = [command for item in _split_list(markdown) for command in _spanned_commands(item)]
    if not all(map(fits_code_span, commands)) or any(map(only_sets_up_a_shell, commands[:-1])):
        return None
    return tuple(commands)


def only_sets_up_a_shell(command: str) -> bool:
    """Whether it is like `cd web`, which does nothing for the next check, since each has a shell of its own."""
    return bool(re.fullmatch(_SETS_UP_A_SHELL, command))


# Each of the next three gives an empty command where it cannot tell.
def _fenced_command(markdown: str) -> str:
    *inside, closing = [line.strip() for line in markdown.strip().split("\n")[1:] if line.strip()] or [""]
    if len(inside) != 1 or closing.strip("`"):
        return ""
    return inside[0]


def _bare_command(markdown: str) -> str:
    """Outside backticks, the backslash in `\\*` may be the shell's or a formatter's. Before `_` it is harmless."""
    command = markdown.replace("\\_", "_")
    return command if unescape(command) == command else ""


def _spanned_commands(markdown: str) -> list[str]:
    """Return the code spans that the item begins with. What follows them must be only a remark."""
    line = markdown.replace("\n", " ")
    spans = []
    position = 0
    while found := re.compile(_NEXT_SPAN).match(line, position):
        spans.append(found)
        position = found.end()
    if not spans or re.search(_MORE_COMMAND, re.sub(_QUOTED_RESULT, "", markdown[position:])):
        return [""]
    commands = [span["code"].strip() for span in spans]
    is_one_chain = all(span["joint"].strip() == "&&" for span in spans[1:])
    if is_one_chain and any(map(only_sets_up_a_shell, commands)):
        return [" && ".join(commands)]
    return commands


def _split_list(markdown: str) -> list[str]:
    """Return one value, or one for each bullet when the label stands alone above a list."""
    texts = re.split(_NESTED, markdown) if markdown.startswith("\n") else [markdown]
    return list(filter(None, map(str.strip, texts)))


def read_texts(markdown: str, decode: Decode) -> tuple[str, ...]:
    return tuple(map(decode, _split_list(markdown)))


def read_ids(text: str) -> tuple[str, ...]:
    """Return the task ids in "T1, t2 and 3". A word that is no id is kept, to be reported as an unknown task."""
    if _NOTHING.fullmatch(text):
        return ()
    words = [word.upper() for word in _BETWEEN_IDS.split(text) if word]
    return tuple(f"T{word}" if word[0].isdigit() else word for word in words)


def read_paths(markdown: str, decode: Decode) -> tuple[str, ...]:
    if "`" in markdown:
        spans = [found["code"].strip() for found in re.finditer(_SPAN, markdown)]
        return (*read_paths(re.sub(_SPAN, ",", markdown).replace("`", ""), decode), *spans)
    paths = [decode(path.strip()) for path in re.split("[,\n]", re.sub(_NESTED, "", markdown))]
    return tuple(path for path in paths if path != "and" and not _NOTHING.fullmatch(path))
