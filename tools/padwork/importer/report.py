"""What `pad import` says that it did, and what the user should look over."""

from collections import Counter

from padwork.importer.boxes import Box
from padwork.importer.convert import Conversion
from padwork.scratchpad.text import escape
from padwork.workspace.reply import Reply
from padwork.workspace.text import clip

_MOST_SHOWN = 20
_LINE_BYTES = 160


def report(result: Conversion, name: str, target: str, copy: str) -> Reply:
    states = Counter(task.state for task in result.tasks)
    tally = ", ".join(f"{count} {state}" for state, count in states.items())
    files = name if target == name else f"{name} → {target}"
    lines = [f"{files}: tasks: {tally}; lessons: {len(result.lessons)}."]
    for heading, entries in _to_look_over(result).items():
        lines += [f"{heading}:", *(f"- {entry}" for entry in entries[:_MOST_SHOWN])]
        if len(entries) > _MOST_SHOWN:
            lines.append(f"(Left out: {len(entries) - _MOST_SHOWN} more. The archive and --json list all.)")
    if result.left_over and result.old_plans:
        lines.append(f"Earlier plans ({result.old_plans}) and all reworded text: .padwork/archive.md")
    elif result.left_over:
        lines.append("All reworded text: .padwork/archive.md")
    lines.append(f"The original: {copy}")
    data = {
        "file": target,
        "imported": True,
        "copy": copy,
        "tasks": [{"id": task.id, "title": task.title, "state": task.state} for task in result.tasks],
        "lessons": result.lessons,
        "conflicts": result.conflicts,
        "open_steps": result.open_steps,
        "other_boxes": [box._asdict() for box in result.other_boxes],
        "old_plans": result.old_plans,
    }
    return Reply("\n".join(lines), data)


def archive_entry(result: Conversion, copy: str) -> str:
    """Return what the archive gains: all that is to be looked over, and the text that was reworded."""
    paragraphs = [f"# Imported: old text of {copy}"]
    for heading, entries in _to_look_over(result).items():
        paragraphs.append("\n".join([f"{heading}:", *(f"- {escape(entry)}" for entry in entries)]))
    return "\n\n".join([*paragraphs, result.left_over]) + "\n"


def _to_look_over(result: Conversion) -> dict[str, list[str]]:
    """Return each list that has an entry, by its heading. Of the boxes, open work that no task holds comes first."""
    boxes = sorted(result.other_boxes, key=lambda box: (box.ticked, bool(box.step_of)))
    lists = {
        "Conflicts, where the board wins": result.conflicts,
        "Ticked tasks with open steps": result.open_steps,
        "Boxes that did not become tasks": list(map(_describe, boxes)),
    }
    return {heading: entries for heading, entries in lists.items() if entries}


def _describe(box: Box) -> str:
    place = f"Line {box.line}, a step of {box.step_of}" if box.step_of else f"Line {box.line}"
    return f"{place}: {clip(box.text, _LINE_BYTES)}"
