"""Reading a test file in any common language, just far enough to tell which lines belong to which test."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

TOP = ""
"""The name under which an outline holds the lines outside every definition."""

_TEST = re.compile(
    r"""\s*(?:[xf]?it|x?test|specify|t\.Run|t\.test|Deno\.test)(?:\.\w+(?:\([^'"`]*\))?)*[( ]\s*(?P<quote>['"`])"""
    r"(?P<title>.+?)(?P=quote)"
    r"|\s*(?:(?:async|pub|public)\s+)*(?:def|func|fn|function|void)\s+(?P<name>[tT]est\w*)"
)
_OTHER_DEFINITION = re.compile(
    r"""\s*(?:[xf]?describe|x?context|suite)(?:\.\w+)*[( ]\s*(?P<quote>['"`])(?P<title>.+?)(?P=quote)"""
    r"|\s*(?:(?:async|pub|public|private|static|export|default)\s+)*"
    r"(?:def|class|func|fn|fun|function|void|interface|type)\s+(?P<name>\w+)"
)
_DECORATOR = re.compile(r"\s*(?:@\w|#\[|\[(?:Fact|Theory|Test|Ignore))")
_MARKED_AS_TEST = re.compile(r"@\w*Test\b|#\[(?:\w+::)?test|\[(?:Fact|Theory|Test)")
_COMMENT = re.compile(r"\s*(?:$|#(?!\[)|//|/?\*)")
_IMPORT = re.compile(r"(?:import|from|use|using|require)\b|.*\brequire\(")
_CLOSING = re.compile(r"[)\]}]")
ASSERTION = re.compile(
    r"(?:^|[:;] )assert\b|\b(?:[aA]ssert|expect)\w*[.(!<]|\.should\b|\b(?:raises|warns|require\.\w+)\("
    r"|\bt\.(?:Error|Fatal|is|true|false|\w*[eE]qual)\w*\("
    r"|^(?:[(\[{].*[)\]}]|pytest\.param\(.*),$"  # a row in a table of cases
)
SKIP = re.compile(
    r"(?:mark|pytest|unittest|self)\.(?:skip|xfail|expectedFailure|importorskip)|@(?:skip|expectedFailure)|SkipTest"
    r"|\b(?:it|test|describe|suite|context|this|t|ctx)(?:\.\w+)*\.(?:[sS]kip\w*|todo|fails|failing|runIf)\b"
    r"|^x(?:it|test|describe|context)\b|\b(?:skip|todo): *true|#\[ignore|@Disabled|@Ignore|markTestSkipped"
    r"|__test__ *= *False|go:build ignore"
)
FOCUS = re.compile(r"\b(?:it|test|describe|suite|context)\.only\b|^f(?:it|describe)\(")


class Outline(NamedTuple):
    blocks: dict[str, list[str]]
    """The lines of each definition, less blank lines, comments and indentation. Imports are left out."""
    tests: set[str]
    """The names of the blocks that are tests."""

    def lines(self) -> list[str]:
        return [line for block in self.blocks.values() for line in block]


def outline_of(text: str) -> Outline:
    """Split the text into blocks, each named by the definitions that enclose it, as in `TestCart > test_total`."""
    blocks: dict[str, list[str]] = {TOP: []}
    tests = set()
    enclosing: list[tuple[int, str]] = []
    decorators: list[str] = []
    in_import = False
    for line in text.splitlines():
        if _COMMENT.match(line):
            continue
        code = line.strip()
        indent = len(line) - len(line.lstrip())
        if not (indent or _CLOSING.match(code)):
            in_import = bool(_IMPORT.match(code))
        if in_import:
            continue
        test = _TEST.match(line)
        definition = test or _OTHER_DEFINITION.match(line)
        if not definition and (decorators or _DECORATOR.match(line)):
            decorators.append(code)
            continue
        while enclosing and indent < enclosing[-1][0] + (not _CLOSING.match(code)):
            enclosing.pop()
        name = enclosing[-1][1] if enclosing else TOP
        if definition and name not in tests:
            name = f"{name} > {definition['title'] or definition['name']}".removeprefix(" > ")
            enclosing.append((indent, name))
            if test or any(map(_MARKED_AS_TEST.match, decorators)):
                tests.add(name)
        blocks.setdefault(name, []).extend([*decorators, code])
        decorators = []
    blocks[TOP] += decorators
    return Outline(blocks, tests)


def short_name(name: str) -> str:
    return name.rpartition(" > ")[2]


def matching(pattern: re.Pattern[str], lines: Iterable[str]) -> Counter[str]:
    return Counter(filter(pattern.search, lines))


def only_adds(old: Outline, new: Outline) -> bool:
    """Tell whether every earlier test is as it was, and no other line was changed or taken away."""
    for name, lines in old.blocks.items():
        now = new.blocks.get(name, [])
        if Counter(lines) - Counter(now) or (name in old.tests and now != lines):
            return False
    return True
