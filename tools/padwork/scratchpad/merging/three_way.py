"""Three-way merges of a value, a list and lines of text, and marking what they could not settle."""

from collections import Counter
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple, TypeVar

T = TypeVar("T", bound=Hashable)


class Chooser:
    """Settles each conflict for one side. A merge that had any is done once more for the other, to show both texts."""

    def __init__(self, *, takes_theirs: bool = False) -> None:
        self._takes_theirs = takes_theirs
        self.conflicts: list[str] = []
        """What each conflict was about."""

    def choose(self, about: str, ours: T, theirs: T) -> T:
        self.conflicts.append(about)
        return theirs if self._takes_theirs else ours

    def value(self, about: str, base: T, ours: T, theirs: T) -> T:
        if theirs in (base, ours):
            return ours
        if ours == base:
            return theirs
        return self.choose(about, ours, theirs)

    def items(self, about: str, base: Sequence[T], ours: Sequence[T], theirs: Sequence[T]) -> list[T]:
        """Merge as `merge_items` does, but take an item that both sides rewrote in different words as a conflict."""
        merged = merge_items(base, ours, theirs)
        for item in set(base).difference(ours, theirs):
            our_words = _rewritten_as(item, base, ours)
            their_words = _rewritten_as(item, base, theirs)
            if our_words and their_words and our_words.isdisjoint(theirs) and their_words.isdisjoint(ours):
                left_out = self.choose(about, their_words, our_words)
                merged = [kept for kept in merged if kept not in left_out]
        return merged

    def lines(self, about: str, base: Sequence[str], ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
        """Merge lines of text. Unlike git, keep what both sides added at one place, and edits to neighbouring lines."""
        if list(theirs) in (list(base), list(ours)):
            return list(ours)
        our_edits = _edits(base, ours)
        their_edits = [edit for edit in _edits(base, theirs) if edit not in our_edits]
        merged: list[str] = []
        position = 0
        for group in _overlapping([*our_edits, *their_edits]):
            start = group[0].start
            end = max(edit.end for edit in group)
            merged += base[position:start]
            if len(group) == 1:
                merged += group[0].lines
            else:
                our_text = _applied(base, [edit for edit in group if edit in our_edits], start, end)
                their_text = _applied(base, [edit for edit in group if edit not in our_edits], start, end)
                merged += our_text if our_text == their_text else self.choose(about, our_text, their_text)
            position = end
        return [*merged, *base[position:]]


def merge_items(base: Sequence[T], ours: Sequence[T], theirs: Sequence[T]) -> list[T]:
    """Return our items, less those that they removed, and then those that they added. What both added comes once."""
    in_base = Counter(base)
    in_ours = Counter(ours)
    in_theirs = Counter(theirs)
    wanted: Counter[T] = Counter()
    for item in in_ours.keys() | in_theirs.keys():
        fewest, most = sorted([in_ours[item], in_theirs[item]])
        wanted[item] = most if fewest >= in_base[item] else fewest
    return [*take(ours, wanted), *take(theirs, wanted - in_ours)]


def take(items: Sequence[T], wanted: Counter[T]) -> list[T]:
    """Return the items in their order, each at most as often as it is wanted."""
    left = dict(wanted)
    taken = []
    for item in items:
        if left.get(item):
            left[item] -= 1
            taken.append(item)
    return taken


def _rewritten_as(item: T, base: Sequence[T], side: Sequence[T]) -> frozenset[T]:
    """Return what stands in the item's place. Where more was added there too, its place in the row tells."""
    row = base.index(item)
    for kind, start, end, new_start, new_end in SequenceMatcher(None, base, side, autojunk=False).get_opcodes():
        if kind == "replace" and start <= row < end:
            return frozenset(side[new_start:new_end][row - start :][:1])
    return frozenset()


class _Edit(NamedTuple):
    start: int
    end: int
    lines: tuple[str, ...]


def _edits(base: Sequence[str], side: Sequence[str]) -> list[_Edit]:
    same = 0
    while same < min(len(base), len(side)) and base[same] == side[same]:
        same += 1
    return [
        _Edit(same + start, same + end, tuple(side[same + new_start : same + new_end]))
        for kind, start, end, new_start, new_end in SequenceMatcher(None, base[same:], side[same:]).get_opcodes()
        if kind != "equal"
    ]


def _overlapping(edits: list[_Edit]) -> list[list[_Edit]]:
    groups: list[list[_Edit]] = []
    reached = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if edit.start < reached:
            groups[-1].append(edit)
        else:
            groups.append([edit])
        reached = max(reached, edit.end)
    return groups


def _applied(base: Sequence[str], edits: list[_Edit], start: int, end: int) -> tuple[str, ...]:
    lines: list[str] = []
    for edit in edits:
        lines += [*base[start : edit.start], *edit.lines]
        start = edit.end
    return (*lines, *base[start:end])


def with_markers(ours: str, theirs: str) -> str:
    """Return one text, with git's conflict markers wherever the two differ."""
    our_lines = split_lines(ours)
    merged: list[str] = []
    position = 0
    for edit in _edits(our_lines, split_lines(theirs)):
        merged += our_lines[position : edit.start]
        merged += ["<<<<<<< ours\n", *our_lines[edit.start : edit.end], "=======\n", *edit.lines, ">>>>>>> theirs\n"]
        position = edit.end
    return "".join(merged + our_lines[position:])


def split_lines(text: str) -> list[str]:
    """Split a text in which every line ends with a line feed."""
    return [f"{line}\n" for line in text.split("\n")[:-1]]
