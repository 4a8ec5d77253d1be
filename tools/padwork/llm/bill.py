"""The spend as a table."""

import time
from collections.abc import Sequence

from padwork.llm.spend import GROUPINGS, Total, calls, money, total, totals
from padwork.workspace.journal import Journal
from padwork.workspace.reply import Reply

_HEADS = ("calls", "input", "cached", "output", "cost")


def bill(journal: Journal, by: Sequence[str], day: str, each_call: bool) -> Reply:
    made = [call for call in calls(journal) if day in ("", call.day)]
    groups = {name: totals(made, name) for name in by or GROUPINGS}
    data: dict[str, object] = {"total": total(made)._asdict()}
    rows: list[tuple[str, ...]] = []
    if each_call:
        data["requests"] = [call._asdict() for call in made]
        rows.append(("Each call", *_HEADS))
        for call in made:
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(call.at))
            rows.append(
                _row(" ".join(filter(None, (when, call.role, call.task, call.provider, call.model))), total([call]))
            )
    for name, group in groups.items():
        data[f"by_{name}"] = {label: amount._asdict() for label, amount in group.items()}
        rows += [(f"By {name}", *_HEADS), *(_row(label or "(none)", amount) for label, amount in group.items())]
    if not made:
        return Reply(f"No model calls are recorded{f' for {day}' if day else ''}.", data)
    return Reply(_table([*rows, ("In all", *_HEADS), _row("total", total(made))]), data)


def _row(label: str, amount: Total) -> tuple[str, ...]:
    missing = f" + {amount.unpriced} unpriced" if amount.unpriced and amount.usd is not None else ""
    return (f"  {label}", *(f"{count:,}" for count in amount[:4]), money(amount.usd) + missing)


def _table(rows: Sequence[tuple[str, ...]]) -> str:
    first, *widths, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = []
    for label, *counts, cost in rows:
        gap = "" if label.startswith(" ") else "\n"
        lines.append(gap + "  ".join([label.ljust(first), *map(str.rjust, counts, widths), cost]))
    return "\n".join(lines).lstrip()
