"""Who worked on what, and when: a chart for each stretch of work, the latest first."""

import math
import re
from collections import defaultdict

from padwork.report.history import OUTCOMES, History, Span
from padwork.report.markup import Content, Html, clock, count, duration, folded, legend, link, percent, tag, words

_BREAK = 1800
"""Seconds with nobody at work that end a stretch."""
_LANE = 28
_TALLEST = 500


def timeline(history: History) -> Content:
    stretches: list[list[Span]] = []
    busy_until = 0.0
    for span in sorted(history.spans, key=lambda span: span.began):
        if not stretches or span.began > busy_until + _BREAK:
            stretches.append([])
        stretches[-1].append(span)
        busy_until = max(busy_until, span.ended)
    if not stretches:
        return tag("p.quiet", "The journal in .padwork/state/ records no work.")
    seen = {span.outcome for span in history.spans}
    cycles = [
        tag("p.said", tag("small", f"Cycle {event.data['number']}: {event.data['verdict']}"), " ", words(event.text))
        for event in reversed(history.of("", "cycle"))
    ]
    return [
        folded([_chart(spans) for spans in reversed(stretches)], 1, "earlier"),
        legend(dict(OUTCOMES[outcome] for outcome in OUTCOMES if outcome in seen)),
        folded(cycles, 3, "earlier"),
    ]


def _lanes(spans: list[Span]) -> list[list[Span]]:
    """One for each worker, and more where its work overlaps, as sub-planners' does."""
    named: dict[str, list[list[Span]]] = defaultdict(list)
    for span in spans:
        if free := next((lane for lane in named[span.lane] if lane[-1].ended <= span.began), None):
            free.append(span)
        else:
            named[span.lane].append([span])

    def order(name: str) -> tuple[bool, bool, str]:
        return name != "planner", name == "judge", re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)

    return [lane for name in sorted(named, key=order) for lane in named[name]]


def _chart(spans: list[Span]) -> Html:
    lanes = _lanes(spans)
    began = spans[0].began
    length = max(max(span.ended for span in spans) - began, 0.001)
    pitch = max(min(_LANE, _TALLEST // len(lanes)), 1)
    names = [
        tag("text", tag("title", lanes[row][0].lane), _short(lanes[row][0].lane), y=row * pitch + max(pitch / 2, 7))
        for row in range(0, max(len(lanes) - 12 // pitch, 1), math.ceil(18 / pitch))
    ]
    grid = [tag("line", x1=percent(step / 4), x2=percent(step / 4), y2="100%") for step in range(5)]
    bars = [_bar(span, began, length, row * pitch, pitch) for row, lane in enumerate(lanes) for span in lane]
    pattern = "%H:%M:%S" if length < 600 else "%H:%M" if length < 86400 else "%a %H:%M"
    ticks = [tag("span", clock(began + length * step / 2, pattern)) for step in range(3)]
    attempts = sum(span.outcome != "thought" for span in spans)
    about = f"{clock(began)} · {count(attempts, 'attempt')} in {duration(length)}"
    height = len(lanes) * pitch
    drawn = [tag("svg.names", names, height=height), tag("svg.bars", grid, bars, height=height), tag("p.ticks", ticks)]
    return tag("figure", tag("figcaption.quiet", about), tag("div.chart", drawn, aria_hidden="true"))


def _short(name: str) -> str:
    return name if len(name) <= 12 else f"{name[:5]}…{name[-6:]}"


def _bar(span: Span, began: float, length: float, top: int, pitch: int) -> Html:
    colour, outcome = OUTCOMES[span.outcome]
    seconds = span.ended - span.began
    share = max(seconds / length, 0.004)
    place: dict[str, str | float] = {
        "x": percent(min((span.began - began) / length, 1 - share)),
        "width": percent(share),
    }
    place |= {"y": top + pitch // 7, "height": pitch - 2 * (pitch // 7)}
    tip = f"{span.task} {outcome} · {span.lane} · {clock(span.began, '%H:%M:%S')} · {duration(seconds)}".strip()
    drawn = [tag(f"rect.{colour}", tag("title", tip), rx=min(pitch // 7, 3), **place)]
    if pitch >= 20 and share >= 0.014 + 0.008 * len(span.task):
        is_wide = share >= 0.03 * (len(span.task) + 1)
        drawn.append(tag("svg.label" if is_wide else "svg.label.tight", tag("text", span.task, x=5, y="52%"), **place))
    return link(span.task, drawn, tabindex=-1) if span.task else tag("g", drawn)
