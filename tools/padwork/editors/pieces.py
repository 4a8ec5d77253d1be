"""The three things that init installs: a whole file, a marked block in a rule file, an entry in a JSON file.

Each can be found in a file's text, put in and taken out; None stands for no file. `empties` names the files and
containers that the user already had with nothing in them, which stay when the piece goes.
"""

import hashlib
import json
import re
from typing import Any, NamedTuple

from padwork.editors import jsonc
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.files import newline_of


def digest(content: str) -> str:
    """Digest the text, less what checkouts and formatters change: a BOM, line endings, blank lines, trailing spaces."""
    lines = filter(None, map(str.rstrip, content.lstrip("\ufeff").splitlines()))
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]


class WholeFile(NamedTuple):
    path: str
    content: str

    @property
    def name(self) -> str:
        return self.path

    def find(self, text: str | None) -> str | None:
        return text

    def put(self, text: str | None, empties: set[str]) -> str:
        return self.content.replace("\n", newline_of(text or ""))

    def take(self, text: str, empties: set[str]) -> str | None:
        return None


class MarkedBlock(NamedTuple):
    path: str
    content: str
    comment: str = "<!-- {} -->"

    @property
    def name(self) -> str:
        return f"{self.path}#padwork"

    def _marker(self, word: str) -> str:
        return self.comment.format(f"padwork {word}")

    def _locate(self, text: str) -> re.Match[str] | None:
        begin = self._marker("begin")
        end = self._marker("end")
        found = re.search(f"{re.escape(begin)}(.*?){re.escape(end)}", text, re.DOTALL)
        expected = 1 if found else 0
        if text.count(begin) != expected or text.count(end) != expected:
            fix = f"leave one `{begin}` followed by one `{end}`, or delete the block."
            raise PadError(f"{self.path} has a broken Padwork block.", fix, ErrorKind.BAD_INPUT)
        return found

    def find(self, text: str | None) -> str | None:
        found = self._locate(text or "")
        return found[1] if found else None

    def put(self, text: str | None, empties: set[str]) -> str:
        if text == "":
            empties.add(self.path)
        text = text or ""
        newline = newline_of(text)
        block = f"{self._marker('begin')}\n{self.content.strip()}\n{self._marker('end')}".replace("\n", newline)
        found = self._locate(text)
        if found:
            return text[: found.start()] + block + text[found.end() :]
        if text:
            text += newline
        return text + block + newline

    def take(self, text: str, empties: set[str]) -> str | None:
        found = self._locate(text)
        assert found
        before = text[: found.start()]
        after = re.sub(r"\A\r?\n", "", text[found.end() :])
        as_it_was = before.removesuffix(newline_of(found[0]))
        if not after or as_it_was.endswith("\n"):  # else the line end parts the user's earlier and later lines
            before = as_it_was
        return _unless_empty(self.path, before + after, empties)


class JsonEntry(NamedTuple):
    path: str
    keys: tuple[str, ...]
    value: Any
    mark: str = ""
    """With a mark, `keys` lead to a list, and ours is the item that holds the mark; without, to our own member."""
    blank: str = "{\n}\n"
    """What a new file starts as."""

    @property
    def name(self) -> str:
        return self._name(len(self.keys))

    @property
    def content(self) -> str:
        return json.dumps(self.value, sort_keys=True)

    def _name(self, depth: int) -> str:
        return f"{self.path}#{'.'.join(self.keys[:depth])}"

    @property
    def _steps(self) -> list[str | None]:
        """The way from the top down to our entry. None is a step into a list."""
        return [*self.keys, None] if self.mark else list(self.keys)

    def _trail(self, text: str) -> list[jsonc.Node]:
        """Return the nodes from the top down to our entry, as far as they exist."""
        trail = [read_json(self.path, text)]
        for depth, key in enumerate(self.keys):
            self._require(trail[-1], dict, depth)
            child = trail[-1].child(key)
            if not child:
                return trail
            trail.append(child)
        if self.mark:
            self._require(trail[-1], list, len(self.keys))
            ours = [item for item in trail[-1].children if self.mark in json.dumps(item.value)]
            trail += ours[:1]
        return trail

    def _require(self, node: jsonc.Node, kind: type, depth: int) -> None:
        if not isinstance(node.value, kind):
            what = f"`{'.'.join(self.keys[:depth])}`" if depth else "the top level"
            wanted = "a list" if kind is list else "an object"
            raise PadError(f"{self.path}: {what} must be {wanted}.", "correct it.", ErrorKind.BAD_INPUT)

    def find(self, text: str | None) -> str | None:
        if not text or not jsonc.plain(text).strip():
            return None
        _top, *below = self._trail(text)
        if len(below) < len(self._steps):
            return None
        return json.dumps(below[-1].value, sort_keys=True)

    def put(self, text: str | None, empties: set[str]) -> str:
        text = self._without_entry(text, empties)
        trail = self._trail(text)
        key, *inner_steps = self._steps[len(trail) - 1 :]
        value = self.value
        for step in reversed(inner_steps):
            value = [value] if step is None else {step: value}
        return jsonc.insert(text, trail[-1], key, value, newline_of(text))

    def _without_entry(self, text: str | None, empties: set[str]) -> str:
        """Return JSON that is ready to take our entry, and note what the user had empty."""
        if text is None:
            return self.blank
        if not jsonc.plain(text).strip():
            empties.add(self.path)
            return f"{text}\n{self.blank}" if text else self.blank
        trail = self._trail(text)
        if self.find(text):
            return jsonc.remove(text, trail[-2], trail[-1])
        if jsonc.is_hollow(text, trail[-1]):
            empties.add(self._name(len(trail) - 1))
        if self._is_blank(text):
            empties.add(self._name(0))
        return text

    def _is_blank(self, text: str) -> bool:
        return "".join(text.split()) == "".join(self.blank.split())

    def take(self, text: str, empties: set[str]) -> str | None:
        """Take out our entry, and then each container that only it had filled."""
        trail = self._trail(text)
        for depth in reversed(range(len(trail) - 1)):
            text = jsonc.remove(text, trail[depth], trail[depth + 1])
            trail = self._trail(text)
            if self._name(depth) in empties or not jsonc.is_hollow(text, trail[depth]):
                break
        top = trail[0]
        if self._name(0) in empties or not self._is_blank(text[top.start : top.end]):
            return text
        before = re.sub(r"\r?\n\Z", "", text[: top.start])
        after = re.sub(r"\A\r?\n", "", text[top.end :])
        return _unless_empty(self.path, before + after, empties)


Piece = WholeFile | MarkedBlock | JsonEntry


def _unless_empty(path: str, text: str, empties: set[str]) -> str | None:
    """Return what is left of a file, or None if nothing is and init had made the file."""
    return text if text or path in empties else None


def read_json(path: str, text: str) -> jsonc.Node:
    try:
        return jsonc.parse(text)
    except json.JSONDecodeError as error:
        cause = f"{path} is not valid JSON (line {error.lineno}: {error.msg})."
        raise PadError(cause, "correct that line.", ErrorKind.BAD_INPUT) from None
    except (ValueError, RecursionError):
        cause = f"{path} is too deeply nested, or holds a number too long to read."
        raise PadError(cause, "correct it.", ErrorKind.BAD_INPUT) from None
