"""What a model may ask to read before it decides: files, and whatever its brief left out."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from padwork.llm import read_for_model
from padwork.protocol import queries
from padwork.protocol.show import show
from padwork.scratchpad.store import Store
from padwork.scratchpad.text import most_backticks
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.git import git_paths
from padwork.workspace.text import clip, size

ENTRIES_A_ROUND = 12
_CHARACTERS = 40_000
_MAP_BYTES = 6000
_ENTRY = re.compile(r"`?(?P<name>.*?)(?::(?P<first>\d{1,9})-(?P<last>\d{1,9}))?`?", re.DOTALL)


def look_up(root: Path, store: Store | None, entries: Sequence[str]) -> str:
    """Answer a reply's `read`. An entry is a path from `root` or a reading command, with an optional `:FROM-TO`."""
    answers = []
    for entry in entries[:ENTRIES_A_ROUND]:
        try:
            answers.append(quoted(entry, _read(root, store, entry.strip())))
        except PadError as error:
            answers.append(error.cause)
        except OSError:
            answers.append(f"{entry} cannot be read.")
    if len(entries) > ENTRIES_A_ROUND:
        answers.append(f"Only the first {ENTRIES_A_ROUND} entries were read.")
    return "\n\n".join(answers)


def _read(root: Path, store: Store | None, entry: str) -> str:
    found = _ENTRY.fullmatch(entry)
    assert found  # any text is a name
    name = found["name"]
    lines = (int(found["first"]), int(found["last"])) if found["first"] else None
    if store and name.startswith("pad "):
        return _part_of(name, _command_output(store, name), lines)
    if name.startswith(".padwork/requests/") and store:
        root = store.project.root  # a run's worktree lacks a request that is not committed yet
    return read_for_model(root, name, _CHARACTERS, lines, can_ask=True)


def _command_output(store: Store, command: str) -> str:
    match [word for word in command.split() if word != "--json"]:
        case ["pad", "show", name]:
            return show(store, name).text
        case ["pad", "show", name, "--diff"]:
            return show(store, name, with_diff=True).text
        case ["pad", "status", *_]:
            return queries.status(store, everything=True).text
        case ["pad", "log", *words]:
            return queries.log(store, words, 20, in_full=True).text
    raise PadError(f"`{command}` is not `pad show`, `pad status` or `pad log`.", kind=ErrorKind.BAD_INPUT)


def _part_of(name: str, text: str, lines: tuple[int, int] | None) -> str:
    all_lines = text.split("\n")
    first, last = lines or (1, len(all_lines))
    wanted = "\n".join(all_lines[max(first - 1, 0) : last])
    if len(wanted) <= _CHARACTERS:
        return wanted
    shown = wanted[:_CHARACTERS]
    next_line = first + max(shown.count("\n"), 1)
    return f"{shown}\n[Cut. `{name}:{next_line}-{len(all_lines)}` reads on.]"


def quoted(name: str, text: str) -> str:
    fence = "`" * max(3, most_backticks(text) + 1)
    return f"{name}:\n{fence}\n{text}\n{fence}"


def repository_map(root: Path) -> str:
    """List the files that git does not ignore, with deeper folders folded into counts until the list fits."""
    paths = [path.split("/") for path in git_paths(root, "ls-files", "--cached", "--others", "--exclude-standard")]
    paths = [parts for parts in paths if not parts[-1].startswith(".env") and parts[0] not in (".cursor", ".padwork")]
    for depth in (8, 4, 3, 2, 1):
        counts = Counter(_folded(parts, depth) for parts in paths)
        lines = (f"{name} ({count} files)" if name.endswith("/") else name for name, count in sorted(counts.items()))
        text = "\n".join(lines)
        if size(text) <= _MAP_BYTES:
            break
    return f"## The repository\n{clip(text, _MAP_BYTES)}"


def _folded(parts: list[str], depth: int) -> str:
    name = "/".join(parts[:depth])
    return f"{name}/" if len(parts) > depth else name
