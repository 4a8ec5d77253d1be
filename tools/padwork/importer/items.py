"""A section's headings, labels, list items, table rows and paragraphs, nested as their writer meant them."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cached_property

from padwork.importer.words import DONE_WHEN, FIELD, LONGEST, MARKS, Title, bare, plain, read_title
from padwork.scratchpad.outline import Quoted, depth
from padwork.scratchpad.text import BULLET

_ITEM = re.compile(
    rf"\s*+(?:(?P<hashes>#{{1,6}})\s++)?(?P<bullet>(?:{BULLET}\s++){{0,2}})"
    r"(?:(?P<bold>\*\*|~~)?\\?\[(?P<box>\s{0,3}|\s?(?:[xXхХ]|[^\w\s\]\\]{1,2})\s?)\\?\](?!\()\s*+)?"
)
_RULE = re.compile(r"[-=*_|:>\s]*")
_BOLD = re.compile(r"\W{0,4}(\*\*|__)[^*]+\1\W*(?:\(.*\)|[A-Z ]+)?\W*")
_TITLE_COLUMN = re.compile("task|title|name|item|feature|step|description|taref?a|任务|задача", re.IGNORECASE)
_STATE_COLUMN = re.compile("status|state|done|progress|estado|状态|статус", re.IGNORECASE)
# An item holds those of a higher rank. Headings rank by their level, then come labels, then lists by their indent.
_LABELS = 7
_LISTS = 10
_DEEPEST = 12


class Form(Enum):
    HEADING = auto()
    """Also a line that serves as one: all bold, ending in a colon, or naming a phase or a task."""
    BULLET = auto()
    TEXT = auto()


class Item:
    def __init__(self, form: Form, rank: int, markdown: str, box: str | None = None, number: str = "") -> None:
        self.form = form
        self.rank = rank
        self.markdown = markdown
        self.box = box
        self.number = number
        self.children: list[Item] = []
        self.lines: dict[int, str] = {}
        """Its own lines, by their place in the section."""

    @cached_property
    def title(self) -> Title:
        return read_title(self.markdown, self.box)

    @cached_property
    def words(self) -> str:
        return bare(self.markdown)

    @property
    def is_field(self) -> bool:
        """A detail of the item above it, such as "Status: done"."""
        return bool(DONE_WHEN.match(self.words) or (self.box is None and FIELD.match(self.words)))

    @property
    def numeral(self) -> str:
        return self.title.number or self.number

    @property
    def has_box(self) -> bool:
        return self.box is not None or any(child.has_box for child in self.children if not child.is_field)

    def holds(self, item: "Item") -> bool:
        is_paragraph = self.form is Form.TEXT and not self.words.endswith(":")
        if is_paragraph:
            return item.rank > self.rank + 1
        return item.rank > self.rank

    def walk(self) -> Iterator["Item"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def text(self) -> str:
        """All that it says, less its own bullet."""
        return f"{plain(self.markdown)}\n{self.details()}".strip()

    def first_line(self) -> str:
        return self.text().partition("\n")[0]

    def details(self, without: Iterable["Item"] = ()) -> str:
        """What stands under its first line."""
        left_out = {part for item in without for part in item.walk()}
        lines = [line for item in self.walk() if item not in left_out for line in item.lines.values()][1:]
        return textwrap.dedent("\n".join(map(_text_of, lines))).strip("\n")


def _text_of(line: str) -> str:
    if line and type(line) is not Quoted:
        line = re.sub(r"^(\s*+)[*+] ", r"\1- ", plain(re.sub("^#+ ", "", line)))
    return line.expandtabs(4).rstrip()


def read_items(lines: list[str]) -> Item:
    """Return the whole as one item, whose children are the outermost ones."""
    stack = [Item(Form.HEADING, 0, "")]
    columns: list[str] = []
    may_run_on = False
    for row, line in enumerate(lines):
        if type(line) is not Quoted:
            line = line.removeprefix("> ")
        if not line.lstrip().startswith("|"):
            columns = []
        elif not columns:
            columns = _cells(line)
        if type(line) is Quoted or not line.strip():
            stack[-1].lines[row] = line
            may_run_on = False
        elif not _RULE.fullmatch(line):
            item = _read_row(columns, _cells(line)) if columns else _read_line(line)
            if not (may_run_on and _is_plain_text(item)):
                _nest(stack, item)
            stack[-1].lines[row] = line
            may_run_on = stack[-1].form is not Form.HEADING
    return stack[0]


def _is_plain_text(item: Item) -> bool:
    return item.form is Form.TEXT and not item.is_field and not item.markdown.startswith("**")


def _nest(stack: list[Item], item: Item) -> None:
    """Put the item under the innermost open one that holds it, and open it in turn."""
    while not stack[-1].holds(item) or len(stack) > _DEEPEST:
        stack.pop()
    stack[-1].children.append(item)
    stack.append(item)


def _read_line(line: str) -> Item:
    found = _ITEM.match(line)
    assert found  # every part of the pattern is optional
    markdown = (found["bold"] or "") + line[found.end() :].strip()
    box = found["box"] and found["box"].strip()
    number = re.sub(r"\D", "", found["bullet"])
    rank = _LISTS + depth(line) // 2 * 2
    if found["hashes"]:
        return Item(Form.HEADING, len(found["hashes"]), markdown, box, number)
    if number and box is None:
        return Item(Form.BULLET, rank, markdown, box, number)  # it holds the bullets that follow, indented or not
    if found["bullet"] or box is not None:
        return Item(Form.BULLET, rank + 1, markdown, box, number)
    text = Item(Form.TEXT, rank, markdown)
    if rank == _LISTS and _serves_as_heading(text):
        return Item(Form.HEADING, _label_rank(text.title), markdown)
    if markdown[:1] in MARKS:
        return Item(Form.BULLET, rank + 1, markdown)
    return text


def _serves_as_heading(item: Item) -> bool:
    if len(item.markdown) >= LONGEST // 4:
        return False
    is_label = _BOLD.fullmatch(item.markdown) or item.words.endswith((":", "："))
    return bool(is_label or item.title.is_phase or item.title.is_task or item.title.is_state)


def _label_rank(title: Title) -> int:
    """A phase or a state holds tasks, and a task holds other labels."""
    if title.is_phase or not title.text:
        return _LABELS
    return _LABELS + 1 if title.is_task else _LABELS + 2


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line[: LONGEST * 4].strip().strip("|").split("|")]


def _read_row(columns: list[str], cells: list[str]) -> Item:
    """A row is an item if its table has a column of states or of tasks."""
    named = list(zip(columns, cells, strict=False))
    state = _cell_under(_STATE_COLUMN, named)
    worded = [(column, cell) for column, cell in named if cell != state and re.search(r"[^\W\d]{2}", cell)]
    title = _cell_under(_TITLE_COLUMN, worded)
    if cells == columns or not worded or (state is None and title is None):
        return Item(Form.TEXT, _LISTS + 1, " | ".join(cells))
    _, first_worded_cell = worded[0]
    item = Item(Form.BULLET, _LISTS + 1, _with_state(title or first_worded_cell, state))
    item.children = _criteria_in(named)
    return item


def _cell_under(heading: re.Pattern[str], named: list[tuple[str, str]]) -> str | None:
    """Return the first cell whose column has such a heading."""
    for column, cell in named:
        if heading.search(column):
            return cell
    return None


def _with_state(title: str, state_cell: str | None) -> str:
    """Return the title as a list would have it, with any state that the cell gives in brackets."""
    state = _read_line(f"- {state_cell or ''} ").title.state
    if state:
        return f"{title} ({state})"
    return title


def _criteria_in(named: list[tuple[str, str]]) -> list[Item]:
    """Return an item for each cell of a row that says when its task is done."""
    criteria = []
    for column, cell in named:
        if DONE_WHEN.match(f"{bare(column)}:"):
            criteria.append(Item(Form.TEXT, _LISTS + 2, f"{column}: {cell}"))
    return criteria
