"""The three things that init installs: a whole file, a marked block in a rule file, an entry in a JSON file.

Each can be found in a file's text, put in and taken out; None stands for no file. `empties` names the files and
containers that the user already had with nothing in them, which stay when the piece goes.
"""

import hashlib
import json
import re
from typing import Any, NamedTuple

from padwork.editors import jsonc
from padwork.workspace.errors import PadError
from padwork.workspace.files import newline_of


def digest(content: str) -> str:
    """Blind to what checkouts and formatters change: a BOM, line endings, blank lines and trailing spaces."""
    lines = filter(None, map(str.rstrip, content.lstrip("\ufeff").splitlines()))
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]


class File(NamedTuple):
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


class Block(NamedTuple):
    path: str
    content: str
    comment: str = "<!-- {} -->"

    @property
    def name(self) -> str:
        return f"{self.path}#padwork"

    def _markers(self) -> list[str]:
        return [self.comment.format(f"padwork {word}") for word in ("begin", "end")]

    def _locate(self, text: str) -> re.Match[str] | None:
        begin, end = self._markers()
        found = re.search(f"{re.escape(begin)}(.*?){re.escape(end)}", text, re.DOTALL)
        if not text.count(begin) == text.count(end) == bool(found):
            fix = f"leave one `{begin}` followed by one `{end}`, or delete the block."
            raise PadError(f"{self.path} has a broken Padwork block.", fix)
        return found

    def find(self, text: str | None) -> str | None:
        return found[1] if (found := self._locate(text or "")) else None

    def put(self, text: str | None, empties: set[str]) -> str:
        if text == "":
            empties.add(self.path)
        text = text or ""
        newline = newline_of(text)
        block = f"\n{self.content.strip()}\n".join(self._markers()).replace("\n", newline)
        if found := self._locate(text):
            return text[: found.start()] + block + text[found.end() :]
        return text + newline * bool(text) + block + newline

    def take(self, text: str, empties: set[str]) -> str | None:
        found = self._locate(text)
        assert found
        before, after = text[: found.start()], re.sub(r"\A\r?\n", "", text[found.end() :])
        shorter = before.removesuffix(newline_of(found[0]))
        rest = (shorter if not after or shorter.endswith("\n") else before) + after
        return rest if rest or self.path in empties else None


class Entry(NamedTuple):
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

    def _trail(self, text: str) -> list[jsonc.Node]:
        """The nodes from the top down to our entry, as far as they exist."""
        trail = [read_json(self.path, text)]
        for depth, key in enumerate(self.keys):
            self._require(trail[-1], dict, depth)
            if not (child := trail[-1].child(key)):
                return trail
            trail.append(child)
        if self.mark:
            self._require(trail[-1], list, len(self.keys))
            trail += [item for item in trail[-1].children if self.mark in json.dumps(item.value)][:1]
        return trail

    def _require(self, node: jsonc.Node, kind: type, depth: int) -> None:
        if not isinstance(node.value, kind):
            what = f"`{'.'.join(self.keys[:depth])}`" if depth else "the top level"
            raise PadError(f"{self.path}: {what} must be {'a list' if kind is list else 'an object'}.", "correct it.")

    def find(self, text: str | None) -> str | None:
        trail = self._trail(text) if text and jsonc.plain(text).strip() else []
        is_whole = len(trail) > len(self.keys) + bool(self.mark)
        return json.dumps(trail[-1].value, sort_keys=True) if is_whole else None

    def put(self, text: str | None, empties: set[str]) -> str:
        if text is not None and self.find(text):
            text = jsonc.remove(text, *self._trail(text)[-2:])
        elif text is None or not jsonc.plain(text).strip():
            if text is not None:
                empties.add(self.path)
            text = (text or "") + "\n" * bool(text) + self.blank
        else:
            trail = self._trail(text)
            empties.update([self._name(len(trail) - 1)] * jsonc.is_hollow(text, trail[-1]))
            empties.update([f"{self.path}#"] * self._is_blank(text))
        trail = self._trail(text)
        key, *inner = [*self.keys, *[None] * bool(self.mark)][len(trail) - 1 :]
        value = self.value
        for step in reversed(inner):
            value = [value] if step is None else {step: value}
        return jsonc.insert(text, trail[-1], key, value, newline_of(text))

    def _is_blank(self, text: str) -> bool:
        return "".join(text.split()) == "".join(self.blank.split())

    def take(self, text: str, empties: set[str]) -> str | None:
        trail = self._trail(text)
        for depth in reversed(range(len(trail) - 1)):
            text = jsonc.remove(text, trail[depth], trail[depth + 1])
            trail = self._trail(text)
            if self._name(depth) in empties or not jsonc.is_hollow(text, trail[depth]):
                break
        top = trail[0]
        if f"{self.path}#" in empties or not self._is_blank(text[top.start : top.end]):
            return text
        rest = re.sub(r"\r?\n\Z", "", text[: top.start]) + re.sub(r"\A\r?\n", "", text[top.end :])
        return rest if rest or self.path in empties else None


Piece = File | Block | Entry


def read_json(path: str, text: str) -> jsonc.Node:
    try:
        return jsonc.parse(text)
    except json.JSONDecodeError as error:
        raise PadError(f"{path} is not valid JSON (line {error.lineno}: {error.msg}).", "correct that line.") from None
    except (ValueError, RecursionError):
        raise PadError(f"{path} is too deeply nested, or holds a number too long to read.", "correct it.") from None
