"""Telling which item of the breakdown a board item is, when the two seldom use the same words."""

import re
from collections import defaultdict

from padwork.importer.items import Item

_COMMON = 40  # a word in more titles than this tells none apart, and would make pairing quadratic
_ALIKE, _SAME_PLACE = 0.5, 0.35


def pair(board: list[Item], breakdown: list[Item]) -> dict[int, int]:
    """From a place on the board to one in the breakdown: likest first, by shared words and by number or place."""
    theirs, holders = [_words(item) for item in breakdown], defaultdict(list)
    for index, item in enumerate(breakdown):
        for key in {*theirs[index], _whole(item)}:
            holders[key].append(index)
    scores = {}
    for place, item in enumerate(board):
        mine = _words(item)
        for index in {at for key in {*mine, _whole(item)} if len(holders[key]) <= _COMMON for at in holders[key]}:
            shared, other = len(mine & theirs[index]), breakdown[index]
            score = shared / (len(mine) or 1) / 2 + shared / (len(theirs[index]) or 1) / 2
            in_place = item.numeral == other.numeral != "" or (len(board) == len(breakdown) and place == index)
            scores[place, index] = score + _SAME_PLACE * in_place + (_whole(item) == _whole(other))
    pairs: dict[int, int] = {}
    taken = set()
    for bonus in (0, _SAME_PLACE):  # the second time, for standing next to a pair
        for place, index in sorted(scores, key=lambda at: (-scores[at], at)):
            is_next = pairs.get(place - 1) == index - 1 or pairs.get(place + 1) == index + 1
            if scores[place, index] + bonus * is_next >= _ALIKE and place not in pairs and index not in taken:
                pairs[place] = index
                taken.add(index)
    return pairs


def _whole(item: Item) -> str:
    return f"={item.title.text or item.title.label}".casefold()


def _words(item: Item) -> set[str]:
    """Stems, roughly; in Chinese, pairs of characters."""
    title = item.title.text.casefold()
    stems = {word[:5] for word in re.findall(r"[^\W_\u4e00-\u9fff]{3,}|\d+", title)} - {"the", "and", "for", "with"}
    return stems | set(re.findall(r"(?=([\u4e00-\u9fff]{2}))", title))
