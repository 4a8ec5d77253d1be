"""Telling whether a chat message asks the Planner for new work.

It errs towards no. The chat keeps a request that the hook passed over, while one kept by mistake holds up completion.
"""

import re

from padwork.workspace.text import one_line

_POLITE = r"(?:(?:please|now|ok|okay|so|then|and|can you|could you)[ ,]+){0,3}"
_PLANNER = r"(?:the |a |my |our )?[*_]{0,2}planner[*_]{0,2}(?![\w'’-]|\.\w)"
_ADDRESS = re.compile(
    rf"""(?:^|[.!?,;:]\s) [\s*_]{{0,8}} (?-x:{_POLITE})
    (?-x:(?:act(?:ing)? as|be|as|you are) {_PLANNER}|[/@]planner(?!\S))
    | ^ [*_]{{0,2}} planner [*_]{{0,2}} [:,]""",
    re.IGNORECASE | re.VERBOSE,
)
_AFTER_ADDRESS = re.compile(r"^\s*(?:[.,:;!–—-]\s+)?(?:and )?")
_FILLERS = set(
    """a again above ahead all an and any as at be by can could do else everything for from go good i if in is it its
    just let lets looks me my next no now of ok okay on our out please pls rest s so sure take thank thanks that the
    them then these this those to turn up us we with yes you your plan planning replan work task tasks""".split()
)
# The Planner's own duties, and the words with which a question or a reply begins.
_STEERING = set(
    """accept amend answer approve archive audit carry check continue drop finish look proceed reject resume retire
    review run status summarise summarize undo verify what whats why how where when which who are did does has
    have was""".split()
)
_TASK_ID = re.compile(r"\bT\d+\b")
_SHORT_MESSAGE = 300


def asks_the_planner(message: str) -> bool:
    """Tell whether the first or last line addresses the Planner, and the rest is more than steering or a question."""
    rest = _without_address(message)
    return rest is not None and _asks_for_work(rest)


def say_the_same(first: str, second: str) -> bool:
    """Tell whether two messages differ only in spacing, and in the words that address the Planner."""
    return _what_is_asked(first) == _what_is_asked(second)


def _what_is_asked(message: str) -> str:
    rest = _without_address(message)
    if rest is not None:
        message = _AFTER_ADDRESS.sub("", rest)
    return one_line(message).rstrip(". ")


def _without_address(message: str) -> str | None:
    """Return None if neither the first line nor the last addresses the Planner."""
    lines = message.strip().splitlines() or [""]
    for place in (0, -1):
        lines[place], found = _ADDRESS.subn(" ", lines[place], count=1)
        if found:
            return "\n".join(lines)
    return None


def _asks_for_work(text: str) -> bool:
    words = [word for word in re.findall(r"\w+", text.lower()) if word not in _FILLERS]
    if not words or words[0] in _STEERING:
        return False
    if len(text) < _SHORT_MESSAGE:
        return not (_TASK_ID.search(text) or text.rstrip().endswith("?"))
    return True
