"""The three APIs that models speak, each through its SDK. The SDKs retry; `call` turns their errors into ours."""

import json
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from padwork.llm.conversation import Message, Outcome, Request, Usage
from padwork.llm.providers import PROVIDERS, Endpoint
from padwork.llm.reading import encode_image

if TYPE_CHECKING:
    import openai

ANTHROPIC_MAX_TOKENS = 32_000  # that API demands a limit, and thinking counts towards it
_CONNECT_SECONDS = 10


class Failed(Exception):
    """An error that came inside a reply of HTTP 200, and that the SDK does not raise."""

    def __init__(self, error: object) -> None:
        self.message = str(error)
        self.body = error if isinstance(error, dict) else {name: _at(error, name) for name in ("code", "message")}


def chat(endpoint: Endpoint, request: Request) -> Outcome:
    streamed = request.on_text is not None
    text, refusal, stop, usage = "", "", "", Usage()
    with openai_client(endpoint, request.timeout) as client:
        reply = client.chat.completions.create(**_chat_body(endpoint, request))
        for chunk in reply if streamed else [reply]:
            if failure := _at(chunk, "error"):  # as a gateway sends it, with HTTP 200
                raise Failed(failure)
            for choice in _at(chunk, "choices") or []:
                said = _at(choice, "delta" if streamed else "message")
                text += _show(request, _at(said, "content"))
                refusal += _at(said, "refusal") or ""
                stop = _at(choice, "finish_reason") or stop or ("" if streamed else "stop")
            if used := _at(chunk, "usage"):
                read, written = _count(used, "prompt_tokens"), _count(used, "completion_tokens")
                # Some providers count reasoning in the total only.
                written = max(written, _count(used, "total_tokens") - read)
                usage = Usage(read, _count(used, "prompt_tokens_details.cached_tokens"), written)
    return Outcome(refusal, "refusal", usage) if refusal else Outcome(text, stop, usage)


def _chat_body(endpoint: Endpoint, request: Request) -> dict[str, Any]:
    provider, system = PROVIDERS[endpoint.provider], request.system
    shape: dict[str, Any] | None = None
    if request.schema and provider.takes_schema:
        shape = {"type": "json_schema", "json_schema": {"name": "reply", "schema": request.schema}}
    elif request.schema:
        shape = {"type": "json_object"}
        system = f"{system}\n\nReply with one JSON object that fits this schema:\n{json.dumps(request.schema)}".strip()
    turns = [
        _turn(message, "text", lambda kind, data: {"type": "image_url", "image_url": {"url": _data_url(kind, data)}})
        for message in request.messages
    ]
    return _given(
        model=endpoint.model,
        messages=[{"role": "system", "content": system}, *turns] if system else turns,
        reasoning_effort=request.effort,
        response_format=shape,
        stream=request.on_text is not None,
        stream_options=request.on_text and {"include_usage": True},
        **{provider.limit_field: request.max_tokens},
    )


def responses(endpoint: Endpoint, request: Request) -> Outcome:
    body = _given(
        model=endpoint.model,
        instructions=request.system,
        input=[
            _turn(message, "input_text", lambda kind, data: {"type": "input_image", "image_url": _data_url(kind, data)})
            for message in request.messages
        ],
        reasoning=_given(effort=request.effort),
        text=request.schema
        and {"format": {"type": "json_schema", "name": "reply", "schema": request.schema, "strict": False}},
        max_output_tokens=request.max_tokens,
        stream=request.on_text is not None,
    )
    with openai_client(endpoint, request.timeout) as client:
        reply = client.responses.create(store=False, **body)
        for event in reply if request.on_text else []:
            if event.type == "response.output_text.delta":
                _show(request, event.delta)
            elif event.type in ("response.completed", "response.incomplete", "response.failed"):
                reply = event.response
            elif event.type == "error":
                raise Failed(event)
    if failure := _at(reply, "error"):
        raise Failed(failure)
    said = [item for item in _at(reply, "output") or [] if item.type == "message"]
    # Remarks made along the way are not the answer, and would spoil one that is JSON.
    final = [item for item in said if _at(item, "phase") != "commentary"] or said
    parts = [part for item in final for part in item.content or []]
    fields = ("input_tokens", "input_tokens_details.cached_tokens", "output_tokens")
    usage = Usage(*(_count(reply, f"usage.{field}") for field in fields))
    if refusal := "".join(part.refusal for part in parts if part.type == "refusal"):
        return Outcome(refusal, "refusal", usage)
    stop = _at(reply, "incomplete_details.reason") or _at(reply, "status") or ""
    if request.max_tokens and usage.output_tokens >= request.max_tokens:
        stop = "max_output_tokens"  # llama-server calls such a reply completed
    return Outcome("".join(part.text or "" for part in parts if part.type == "output_text"), stop, usage)


def messages(endpoint: Endpoint, request: Request) -> Outcome:
    """Always streamed: the SDK refuses a large token limit otherwise."""
    import anthropic

    timeout = anthropic.Timeout(request.timeout, connect=_CONNECT_SECONDS)
    text, stop = "", ""
    counts = dict.fromkeys(
        ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"), 0
    )
    with anthropic.Anthropic(api_key=endpoint.key, base_url=endpoint.url, timeout=timeout) as client:
        for event in client.messages.create(stream=True, **_messages_body(endpoint, request)):
            text += _show(request, _at(event, "delta.text"))
            stop = _at(event, "delta.stop_reason") or stop
            used = _at(event, "message.usage") or _at(event, "usage")
            counts = {field: _count(used, field) or count for field, count in counts.items()}
    fresh, stored, cached, written = counts.values()
    return Outcome(text, stop, Usage(fresh + stored + cached, cached, written))


def _messages_body(endpoint: Endpoint, request: Request) -> dict[str, Any]:
    from anthropic import transform_schema

    def image(kind: str, data: str) -> dict[str, Any]:
        return {"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}}

    shape = request.schema and {"type": "json_schema", "schema": transform_schema(dict(request.schema))}
    return _given(
        model=endpoint.model,
        system=request.system,
        messages=[_turn(message, "text", image) for message in request.messages],
        max_tokens=request.max_tokens or ANTHROPIC_MAX_TOKENS,
        thinking=request.effort and {"type": "adaptive"},
        output_config=_given(effort=request.effort, format=shape),
    )


WIRES = {"chat": chat, "responses": responses, "messages": messages}


def openai_client(endpoint: Endpoint, seconds: float) -> "openai.OpenAI":
    import openai

    key = endpoint.key or "none"  # the SDK wants one even for a server that does not
    # What the SDK reads from OPENAI_* variables is meant for OpenAI alone.
    custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
    foreign: dict[str, Any] = dict.fromkeys([*custom, "OpenAI-Organization", "OpenAI-Project"], openai.omit)
    foreign["Authorization"] = f"Bearer {key}"
    return openai.OpenAI(
        api_key=key,
        base_url=endpoint.url,
        timeout=openai.Timeout(seconds, connect=_CONNECT_SECONDS),
        default_headers=None if endpoint.provider == "openai" else foreign,
    )


def _turn(message: Message, text_type: str, image: Callable[[str, str], dict[str, Any]]) -> dict[str, Any]:
    """Plain text unless there are images, because servers without vision reject a list of parts."""
    parts = [image(*encode_image(path)) for path in message.images]
    content = [*parts, {"type": text_type, "text": message.text}] if parts else message.text
    return {"role": message.role, "content": content}


def _data_url(kind: str, data: str) -> str:
    return f"data:{kind};base64,{data}"


def _given(**fields: Any) -> dict[str, Any]:
    """Only what was asked for: many servers reject a field that they do not know."""
    return {name: value for name, value in fields.items() if value}


def _show(request: Request, piece: object) -> str:
    if isinstance(piece, list):  # some compatible servers answer in parts, the thinking among them
        piece = "".join(part["text"] for part in piece if part.get("type") == "text")
    if not isinstance(piece, str):
        return ""
    if request.on_text:
        request.on_text(piece)
    return piece


def _at(reply: object, path: str) -> Any:
    """A nested field, or None. The SDKs do not validate replies, and compatible servers leave much out."""
    for name in path.split("."):
        reply = getattr(reply, name, None)
    return reply


def _count(reply: object, path: str) -> int:
    count = _at(reply, path)
    return int(count) if isinstance(count, int | float) else 0
