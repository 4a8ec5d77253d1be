"""Asking a model for a decision: it may read files for a few rounds, and an invalid reply goes back once."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from padwork.agents.look_up import look_up
from padwork.llm import Message
from padwork.scratchpad.store import Store
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.text import clip

READING_ROUNDS = 3


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class ModelReply(StrictModel):
    """A reply. One that names files to `read` is only a request for them."""

    read: list[str] = []


S = TypeVar("S", bound=ModelReply)
M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")
Ask = Callable[[Sequence[Message], dict[str, Any]], str]


class Invalid(PadError):
    """A model's reply cannot be used."""

    kind = ErrorKind.BAD_REPLY


def consult(ask: Ask, prompt: str, shape: type[S], use: Callable[[S], T], root: Path, store: Store | None = None) -> T:
    """Return what `use` makes of the parsed reply. It raises `PadError` to have the reply sent back.

    The model may first read files under `root` and, with `store`, what `pad show` prints.
    """
    messages = [Message("user", prompt)]
    rounds = 0
    corrected = False
    while True:
        text = ask(messages, schema_of(shape, may_read=rounds < READING_ROUNDS))
        try:
            reply = parse(text, shape)
            if not reply.read:
                return use(reply)
            if rounds == READING_ROUNDS:
                raise Invalid("No more files can be read.", "decide with what you have.")
            rounds += 1
            files = look_up(root, store, reply.read)
            answer = f"{files}\n\nRounds of reading left: {READING_ROUNDS - rounds}."
        except PadError as error:
            if corrected:
                cause = f"The model's reply was refused twice, and nothing was changed: {error.cause}"
                raise Invalid(cause, "try again, or use a stronger model.") from None
            corrected = True
            answer = f"Nothing was applied. {clip(str(error), 4000)}\nSend the whole corrected JSON object."
        messages += [Message("assistant", text), Message("user", answer)]


def parse(text: str, shape: type[M]) -> M:
    """The last JSON object that begins a line of `text`, or the first anywhere: models wrap it in prose and fences."""
    decoder = json.JSONDecoder(strict=False)
    found = None
    end = 0
    starts = [match.end() for match in re.finditer(r"(?m)^(?:```\w* ?)?(?=\{)", text)][-50:] or [text.find("{")]
    for start in starts:
        if start >= end:
            try:
                found, end = decoder.raw_decode(text, start)
            except (ValueError, RecursionError):
                # What lies inside a broken object is no reply, and neither is a draft before it.
                found = None
                break
    if found is None:
        raise Invalid("The reply holds no whole JSON object.", "reply with one JSON object.")
    try:
        return shape.model_validate(json.loads(json.dumps(found, ensure_ascii=False).encode(errors="replace")))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:8])
        raise Invalid(f"The reply does not have the form asked for: {'; '.join(faults)}.") from None


def schema_of(shape: type[ModelReply], *, may_read: bool) -> dict[str, Any]:
    """With every key required, since providers limit how many may be optional. `parse` needs fewer."""
    schema = shape.model_json_schema()
    if not may_read:
        del schema["properties"]["read"]
    for part in (schema, *schema.get("$defs", {}).values()):
        part["required"] = list(part["properties"])
        for field in part["properties"].values():
            field.pop("default", None)
            field.pop("title", None)
    return schema
