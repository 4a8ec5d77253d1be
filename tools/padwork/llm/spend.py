"""Tokens and money: recording each call, pricing it, and adding up."""

import time
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from padwork.llm.providers import PROVIDERS
from padwork.workspace.journal import Journal
from padwork.workspace.secrets import redact

GROUPINGS = ("role", "task", "model", "day")


class Call(NamedTuple):
    at: float
    role: str
    task: str
    provider: str
    model: str
    input_tokens: int
    """All of them, the cached ones included."""
    cached_tokens: int
    output_tokens: int
    usd: float | None

    @property
    def day(self) -> str:
        return time.strftime("%Y-%m-%d", time.localtime(self.at))


class Total(NamedTuple):
    calls: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    usd: float | None
    """Of the calls that have a price; None when there are calls and none has."""
    unpriced: int
    """How many calls `usd` leaves out."""


def price(
    provider: str, model: str, input_tokens: int, cached_tokens: int, output_tokens: int, at: float | None = None
) -> float | None:
    """Return dollars at list price, or None when the model is unknown, or when no tokens were reported."""
    # An agent CLI is no provider: its model's name alone says whose prices apply.
    seller = PROVIDERS[provider].prices if provider in PROVIDERS else None
    if seller == "" or not input_tokens + output_tokens:
        return None
    import genai_prices

    when = datetime.fromtimestamp(at or time.time(), UTC)
    try:
        usage = genai_prices.Usage(
            input_tokens=input_tokens, cache_read_tokens=cached_tokens, output_tokens=output_tokens
        )
        found = genai_prices.calc_price(usage, model, provider_id=seller, genai_request_timestamp=when)
    except (LookupError, ValueError):
        return None
    return float(found.total_price)


def record_spend(
    journal: Journal,
    role: str,
    task: str,
    provider: str,
    model: str,
    input_tokens: int,
    cached_tokens: int,
    output_tokens: int,
    usd: float | None = None,
) -> float | None:
    """Record one call and return its cost: `usd` if the caller knows it, else the list price, else None."""
    if usd is None:
        usd = price(provider, model, input_tokens, cached_tokens, output_tokens)
    call = Call(time.time(), role, task, provider, model, input_tokens, cached_tokens, output_tokens, usd)
    record_call(journal, call)
    return usd


def record_call(journal: Journal, call: Call) -> None:
    """Record without pricing: loading the price list takes longer than all else that Padwork adds to a call."""
    journal.sql("INSERT INTO spend VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *call._replace(model=redact(call.model)))


def calls(journal: Journal, since: float = 0) -> list[Call]:
    """Return every call, oldest first. One recorded without a cost gets the list price of its day, if there is one."""
    return [_priced(Call._make(row)) for row in journal.sql("SELECT * FROM spend WHERE at >= ? ORDER BY rowid", since)]


def _priced(call: Call) -> Call:
    if call.usd is not None:
        return call
    tokens = (call.input_tokens, call.cached_tokens, call.output_tokens)
    return call._replace(usd=price(call.provider, call.model, *tokens, call.at))


def total(made: Sequence[Call]) -> Total:
    costs = [call.usd for call in made if call.usd is not None]
    return Total(
        calls=len(made),
        input_tokens=sum(call.input_tokens for call in made),
        cached_tokens=sum(call.cached_tokens for call in made),
        output_tokens=sum(call.output_tokens for call in made),
        usd=round(sum(costs), 10) if costs or not made else None,
        unpriced=len(made) - len(costs),
    )


def totals(made: Iterable[Call], by: str) -> dict[str, Total]:
    """Return the total of each role, task, model or day, in order of first use."""
    groups: dict[str, list[Call]] = {}
    for call in made:
        groups.setdefault(getattr(call, by), []).append(call)
    return {name: total(group) for name, group in groups.items()}


def money(usd: float | None) -> str:
    if usd is None:
        return "unpriced"
    if 0 < usd < 0.0001:
        return "<$0.0001"
    if usd < 1:
        return f"${usd:.4f}"
    return f"${usd:,.2f}"
