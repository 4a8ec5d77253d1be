"""The spend as a table."""

import time
from collections.abc import Sequence

from padwork.llm.spend import GROUPINGS, Call, Total, calls, money, total, totals
from padwork.workspace.journal import Journal
from padwork.workspace.reply import Reply
from padwork.workspace.text import non_empty

_HEADS = ("calls", "input", "cached", "output", "cost")


def bill(journal: Journal, by: Sequence[str], day: str, each_call: bool) -> Reply:
    """Show the calls of one day, or of all, under each grouping in `by`, or under every grouping."""
    made = [call for call in calls(journal) if not day or call.day == day]
    data: dict[str, object] = {"total": total(made)._asdict()}
    rows: list[tuple[str, ...]] = []
    if each_call:
        data["requests"] = [call._asdict() for call in made]
        rows.append(("Each call", *_HEADS))
        rows += [_row(_describe(call), total([call])) for call in made]
    for grouping in dict.fromkeys(by or GROUPINGS):
        groups = totals(made, grouping)
        data[f"by_{grouping}"] = {label: amount._asdict() for label, amount in groups.items()}
        rows.append((f"By {grouping}", *_HEADS))
        rows += [_row(label or "(none)", amount) for label, amount in groups.items()]
    if not made:
        when = f" for {day}" if day else ""
        return Reply(f"No model calls are recorded{when}.", data)
    rows.append(("In all", *_HEADS))
    rows.append(_row("total", total(made)))
    return Reply(_table(rows), data)


def _describe(call: Call) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(call.at))
    return " ".join(non_empty(when, call.role, call.task, call.provider, call.model))


def _row(label: str, amount: Total) -> tuple[str, ...]:
    cost = money(amount.usd)
    if amount.unpriced and amount.usd is not None:
        cost += f" + {amount.unpriced} unpriced"
    counts = (amount.calls, amount.input_tokens, amount.cached_tokens, amount.output_tokens)
    return (f"  {label}", *(f"{count:,}" for count in counts), cost)


def _table(rows: Sequence[tuple[str, ...]]) -> str:
    """Line the columns up, with a blank line before each heading. A row that is no heading is indented."""
    label_width, *count_widths, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines: list[str] = []
    for label, *counts, cost in rows:
        if lines and not label.startswith(" "):
            lines.append("")
        lines.append("  ".join([label.ljust(label_width), *map(str.rjust, counts, count_widths), cost]))
    return "\n".join(lines)
