"""Which lessons bear on a piece of work."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from padwork.workspace.text import clip

# The first five letters of a word stand for all its forms; Chinese and Japanese go by the character.
_STEM = r"(?<![^\W\d_\u3040-\u9fff])[^\W\d_\u3040-\u9fff]{3,5}|[\u3040-\u9fff]"
_ASCII_STEM = r"(?<![a-z])[a-z]{3,5}"  # the same for ASCII, without the 2 ms that compiling the other takes


def bearing_on(work: str, lessons: Sequence[str]) -> list[str]:
    """All lessons as list items: first those that share the rarest words with `work`, then the newest."""
    wanted = set(_stems(work))
    shared = [wanted.intersection(_stems(lesson)) for lesson in lessons]
    counts = Counter(word for words in shared for word in words)
    weights = {word: math.log((len(lessons) + 1) / count) ** 2 for word, count in counts.items()}
    ranked = sorted(range(len(lessons)), key=lambda at: (sum(weights[word] for word in sorted(shared[at])), at))
    return [f"- {clip(lessons[at], 600)}" for at in reversed(ranked)]


def _stems(text: str) -> list[str]:
    return re.findall(_ASCII_STEM if text.isascii() else _STEM, text.lower())
