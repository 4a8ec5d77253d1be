"""Editing the outline in place: an edit changes only its own lines, and new lines end as the file's do."""

from collections.abc import Iterable

from padwork.scratchpad.outline import Block, Part, Section, scan, split_sections
from padwork.scratchpad.text import first_line_ending


class Document:
    def __init__(self, text: str) -> None:
        body = text.lstrip("\ufeff")
        self._bom = text.removesuffix(body)
        self._ending = first_line_ending(body)
        lines, headings, self.faults = scan(body)
        self.sections = split_sections(lines, headings)

    def text(self) -> str:
        blocks = (block for section in self.sections for block in (section.head, *section.blocks))
        return self._bom + "".join([line for block in blocks for line in block.lines])

    def blocks(self, part: Part) -> list[Block]:
        """Return the blocks of every section of that name."""
        return [block for section in self.sections if section.part is part for block in section.blocks]

    def lines(self, part: Part) -> list[str]:
        """Return the body of every section of that name."""
        return [line for block in self.blocks(part) for line in block.lines]

    def ended(self, lines: Iterable[str]) -> list[str]:
        """Return the lines, with the file's line ending on each that has none."""
        return [line if line.endswith(("\n", "\r")) else line + self._ending for line in lines]

    def section(self, part: Part) -> Section:
        """The last section of that name; a missing one is made at the end of the file."""
        for section in reversed(self.sections):
            if section.part is part:
                return section
        self._end_last_section()
        self.sections.append(Section(part, 2, Block(self.ended([f"## {part}"])), [], []))
        return self.sections[-1]

    def append(self, part: Part, lines: list[str], *, apart: bool = False) -> Block:
        """Add a block after the section's last text; with `apart`, after a blank line."""
        section = self.section(part)
        blocks = section.blocks
        index = len(blocks)
        while index and is_blank(blocks[index - 1]):
            index -= 1
        continues_a_list = index and not apart and blocks[index - 1].lines[0].lstrip().startswith("- ")
        last_line = self._end_line_before(section, index)
        if apart and last_line.strip():
            blocks.insert(index, Block([self._ending]))
            index += 1
        block = Block(self.ended(lines))
        blocks.insert(index, block)
        touches_next_heading = section is not self.sections[-1] and not any(rest.lines for rest in blocks[index + 1 :])
        if touches_next_heading and not continues_a_list:
            blocks.append(Block([self._ending]))
        return block

    def end_with(self, line: str) -> None:
        self._end_last_section()
        self.sections[-1].blocks.append(Block(self.ended([line])))

    def replace(self, part: Part, lines: list[str]) -> None:
        """Give the section a new body."""
        for section in self.sections:
            if section.part is part:
                section.blocks.clear()
                if section is not self.sections[-1]:
                    section.blocks.append(Block([self._ending]))
        if lines:
            self.append(part, lines)

    def cut(self, part: Part, blocks: set[Block]) -> list[str]:
        """Take blocks out, each task with the blank lines that set it apart, and return their lines in order."""
        taken: list[str] = []
        for section in (section for section in self.sections if section.part is part):
            kept: list[Block] = []
            for block in section.blocks:
                if block not in blocks:
                    kept.append(block)
                    continue
                if part is Part.TASKS and kept and is_blank(kept[-1]):
                    taken += self.ended(kept.pop().lines)
                taken += self.ended(block.lines)
            section.blocks[:] = kept
        return taken

    def _end_last_section(self) -> None:
        """Make the file end with a blank line."""
        last = self.sections[-1]
        if self._end_line_before(last, len(last.blocks)).strip():
            last.blocks.append(Block([self._ending]))

    def _end_line_before(self, section: Section, index: int) -> str:
        """Give an ending to the last line before the block at `index`, and return that line."""
        earlier = (section.blocks[at] for at in reversed(range(index)))
        before = next((block for block in earlier if block.lines), section.head)
        before.lines[-1:] = self.ended(before.lines[-1:])
        return "".join(before.lines[-1:])


def is_blank(block: Block) -> bool:
    return all(line.isspace() for line in block.lines)
