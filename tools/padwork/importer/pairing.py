"""Telling which item of the breakdown a board item is, when the two seldom use the same words."""

import re
from collections import defaultdict

from padwork.importer.items import Item

_COMMON = 40  # a word in more titles than this tells none apart, and would make pairing quadratic
_ALIKE = 0.5
_SAME_PLACE = 0.35


def pair(board: list[Item], breakdown: list[Item]) -> dict[int, int]:
    """Map each place on the board to its twin's in the breakdown, taking the likest pairs first."""
    scores = _scores(board, breakdown)
    likest_first = sorted(scores, key=lambda places: (-scores[places], places))
    pairs: dict[int, int] = {}
    taken = set()
    for neighbour_bonus in (0, _SAME_PLACE):  # the second time, standing next to a pair counts
        for place, index in likest_first:
            score = scores[place, index]
            if pairs.get(place - 1) == index - 1 or pairs.get(place + 1) == index + 1:
                score += neighbour_bonus
            if score >= _ALIKE and place not in pairs and index not in taken:
                pairs[place] = index
                taken.add(index)
    return pairs


def _scores(board: list[Item], breakdown: list[Item]) -> dict[tuple[int, int], float]:
    """Score each two items that share a telling word: by their shared words, and by their number or place."""
    words = {item: _words(item) for item in (*board, *breakdown)}
    holders = defaultdict(list)
    for index, item in enumerate(breakdown):
        for key in {*words[item], _whole(item)}:
            holders[key].append(index)
    scores = {}
    for place, item in enumerate(board):
        for index in _candidates({*words[item], _whole(item)}, holders):
            other = breakdown[index]
            score = _overlap(words[item], words[other])
            if item.numeral == other.numeral != "" or (len(board) == len(breakdown) and place == index):
                score += _SAME_PLACE
            if _whole(item) == _whole(other):
                score += 1
            scores[place, index] = score
    return scores


def _candidates(keys: set[str], holders: dict[str, list[int]]) -> set[int]:
    """Return the places in the breakdown that hold any of these keys, passing over keys that too many hold."""
    candidates: set[int] = set()
    for key in keys:
        places = holders.get(key, [])
        if len(places) <= _COMMON:
            candidates.update(places)
    return candidates


def _overlap(mine: set[str], theirs: set[str]) -> float:
    shared = len(mine & theirs)
    if not shared:
        return 0
    return shared / len(mine) / 2 + shared / len(theirs) / 2


def _whole(item: Item) -> str:
    return f"={item.title.text or item.title.label}".casefold()


def _words(item: Item) -> set[str]:
    """Stems, roughly; in Chinese, pairs of characters."""
    title = item.title.text.casefold()
    stems = {word[:5] for word in re.findall(r"[^\W_\u4e00-\u9fff]{3,}|\d+", title)} - {"the", "and", "for", "with"}
    return stems | set(re.findall(r"(?=([\u4e00-\u9fff]{2}))", title))
