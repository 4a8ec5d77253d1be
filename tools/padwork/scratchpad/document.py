"""Editing the outline in place: an edit changes only its own lines, and new lines end as the file's do."""

from collections.abc import Iterable

from padwork.scratchpad.outline import Block, Part, Section, scan, split_sections
from padwork.scratchpad.text import first_line_ending


class Document:
    def __init__(self, text: str) -> None:
        whole, text = text, text.lstrip("\ufeff")
        self._bom = whole.removesuffix(text)
        self._ending = first_line_ending(text)
        lines, headings, self.faults = scan(text)
        self.sections = split_sections(lines, headings)

    def text(self) -> str:
        blocks = (block for section in self.sections for block in (section.head, *section.blocks))
        return self._bom + "".join([line for block in blocks for line in block.lines])

    def lines(self, part: Part) -> list[str]:
        """The body of every section of that name."""
        blocks = (block for section in self.sections if section.part is part for block in section.blocks)
        return [line for block in blocks for line in block.lines]

    def ended(self, lines: Iterable[str]) -> list[str]:
        return [line if line.endswith(("\n", "\r")) else line + self._ending for line in lines]

    def section(self, part: Part) -> Section:
        """The last section of that name; a missing one is made at the end of the file."""
        for section in reversed(self.sections):
            if section.part is part:
                return section
        self._close(self.sections[-1], len(self.sections[-1].blocks), blank=True)
        self.sections.append(Section(part, 2, Block(self.ended([f"## {part}"])), [], []))
        return self.sections[-1]

    def append(self, part: Part, lines: list[str], *, apart: bool = False) -> Block:
        """Add a block after the section's last text; with `apart`, after a blank line."""
        section = self.section(part)
        blocks, index = section.blocks, len(section.blocks)
        while index and _is_blank(blocks[index - 1]):
            index -= 1
        follows_item = index and not apart and blocks[index - 1].lines[0].lstrip().startswith("- ")
        index += self._close(section, index, blank=apart)
        blocks.insert(index, block := Block(self.ended(lines)))
        if (
            not follows_item
            and section is not self.sections[-1]
            and not any(after.lines for after in blocks[index + 1 :])
        ):
            blocks.append(Block([self._ending]))
        return block

    def end_with(self, line: str) -> None:
        last = self.sections[-1]
        self._close(last, len(last.blocks), blank=True)
        last.blocks.append(Block(self.ended([line])))

    def replace(self, part: Part, lines: list[str]) -> None:
        """Give the section a new body."""
        for section in self.sections:
            if section.part is part:
                section.blocks[:] = [Block([self._ending])] if section is not self.sections[-1] else []
        if lines:
            self.append(part, lines)

    def cut(self, part: Part, blocks: set[Block]) -> list[str]:
        """Take blocks out, each with the blank lines that set it apart, and return their lines in order."""
        taken: list[str] = []
        for section in (section for section in self.sections if section.part is part):
            kept: list[Block] = []
            for block in section.blocks:
                if block in blocks:
                    gap = kept.pop().lines if part is Part.TASKS and kept and _is_blank(kept[-1]) else []
                    taken += self.ended(gap + block.lines)
                else:
                    kept.append(block)
            section.blocks[:] = kept
        return taken

    def _close(self, section: Section, index: int, *, blank: bool) -> int:
        """End the line before `index`, and put a blank one there if asked. Returns how many blocks that added."""
        before = next((section.blocks[at] for at in reversed(range(index)) if section.blocks[at].lines), section.head)
        before.lines[-1:] = self.ended(before.lines[-1:])
        if blank and before.lines and before.lines[-1].strip():
            section.blocks.insert(index, Block([self._ending]))
            return 1
        return 0


def _is_blank(block: Block) -> bool:
    return all(line.isspace() for line in block.lines)
