"""The three APIs that models speak, each through its SDK. The SDKs retry; `failures` turns their errors into ours."""

import json
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from padwork.llm.conversation import Message, Outcome, Request, Usage
from padwork.llm.providers import PROVIDERS, Endpoint
from padwork.llm.reading import encode_image

if TYPE_CHECKING:
    import openai

ANTHROPIC_MAX_TOKENS = 32_000  # that API demands a limit, and thinking counts towards it
_CONNECT_SECONDS = 10


class ErrorInReply(Exception):
    """An error that came inside a reply of HTTP 200, and that the SDK does not raise."""

    def __init__(self, error: object) -> None:
        self.message = str(error)
        if isinstance(error, dict):
            self.body = error
        else:
            self.body = {"code": _field(error, "code"), "message": _field(error, "message")}


def chat(endpoint: Endpoint, request: Request) -> Outcome:
    """Call the Chat Completions API. A reply that is not streamed is read as a stream of one piece."""
    text = ""
    refusal = ""
    stop = ""
    usage = Usage()
    with openai_client(endpoint, request.timeout, request.taken.hooks()) as client:
        reply = client.chat.completions.create(**_chat_body(endpoint, request))
        for chunk in reply if request.on_text else [reply]:
            _raise_any_error(chunk)
            for choice in _field(chunk, "choices") or []:
                said = _field(choice, "delta" if request.on_text else "message")
                text += _pass_on(request, _field(said, "content"))
                refusal += _field(said, "refusal") or ""
                stop = _field(choice, "finish_reason") or stop
                if not stop and not request.on_text:
                    stop = "stop"  # some servers leave it out of a whole reply
            if used := _field(chunk, "usage"):
                usage = _chat_usage(used)
    if refusal:
        return Outcome(refusal, "refusal", usage)
    return Outcome(text, stop, usage)


def _chat_usage(used: object) -> Usage:
    input_tokens = _count(used, "prompt_tokens")
    # Some providers count reasoning in the total only.
    output_tokens = max(_count(used, "completion_tokens"), _count(used, "total_tokens") - input_tokens)
    return Usage(input_tokens, _count(used, "prompt_tokens_details.cached_tokens"), output_tokens)


def _chat_body(endpoint: Endpoint, request: Request) -> dict[str, Any]:
    def image(kind: str, data: str) -> dict[str, Any]:
        return {"type": "image_url", "image_url": {"url": _data_url(kind, data)}}

    provider = PROVIDERS[endpoint.provider]
    system = request.system
    shape: dict[str, Any] | None = None
    if request.schema and provider.takes_schema:
        shape = {"type": "json_schema", "json_schema": {"name": "reply", "schema": request.schema}}
    elif request.schema:
        shape = {"type": "json_object"}
        system = f"{system}\n\nReply with one JSON object that fits this schema:\n{json.dumps(request.schema)}".strip()
    turns = [_turn(message, "text", image) for message in request.messages]
    if system:
        turns.insert(0, {"role": "system", "content": system})
    body = _given(model=endpoint.model, messages=turns, reasoning_effort=request.effort, response_format=shape)
    if request.on_text:
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    if request.max_tokens:
        body[provider.limit_field] = request.max_tokens
    return body


def responses(endpoint: Endpoint, request: Request) -> Outcome:
    """Call OpenAI's Responses API."""
    with openai_client(endpoint, request.timeout, request.taken.hooks()) as client:
        reply = client.responses.create(store=False, **_responses_body(endpoint, request))
        if request.on_text:
            reply = _final_response(reply, request)
    _raise_any_error(reply)
    usage = Usage(
        _count(reply, "usage.input_tokens"),
        _count(reply, "usage.input_tokens_details.cached_tokens"),
        _count(reply, "usage.output_tokens"),
    )
    parts = _answer_parts(reply)
    refusal = "".join(part.refusal for part in parts if part.type == "refusal")
    if refusal:
        return Outcome(refusal, "refusal", usage)
    stop = _field(reply, "incomplete_details.reason") or _field(reply, "status") or ""
    if request.max_tokens and usage.output_tokens >= request.max_tokens:
        stop = "max_output_tokens"  # llama-server calls such a reply completed
    return Outcome("".join(part.text or "" for part in parts if part.type == "output_text"), stop, usage)


def _responses_body(endpoint: Endpoint, request: Request) -> dict[str, Any]:
    def image(kind: str, data: str) -> dict[str, Any]:
        return {"type": "input_image", "image_url": _data_url(kind, data)}

    body = _given(
        model=endpoint.model,
        instructions=request.system,
        input=[_turn(message, "input_text", image) for message in request.messages],
        reasoning=_given(effort=request.effort),
        max_output_tokens=request.max_tokens,
        stream=request.on_text is not None,
    )
    if request.schema:
        body["text"] = {"format": {"type": "json_schema", "name": "reply", "schema": request.schema, "strict": False}}
    return body


def _final_response(stream: Iterable[Any], request: Request) -> object:
    """Pass the text on as it arrives, and return the response that ends the stream, or None if none does."""
    response = None
    for event in stream:
        if event.type == "response.output_text.delta":
            _pass_on(request, event.delta)
        elif event.type in ("response.completed", "response.incomplete", "response.failed"):
            response = event.response
        elif event.type == "error":
            raise ErrorInReply(event)
    return response


def _answer_parts(response: object) -> list[Any]:
    """Leave out the remarks made along the way, which would spoil an answer that is JSON."""
    said = [item for item in _field(response, "output") or [] if item.type == "message"]
    final = [item for item in said if _field(item, "phase") != "commentary"]
    return [part for item in final or said for part in item.content or []]


def messages(endpoint: Endpoint, request: Request) -> Outcome:
    """Call Anthropic's Messages API. It is always streamed, since the SDK refuses a large token limit otherwise."""
    import anthropic

    timeout = anthropic.Timeout(request.timeout, connect=_CONNECT_SECONDS)
    text = ""
    stop = ""
    counts = {"input_tokens": 0, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0, "output_tokens": 0}
    http = anthropic.DefaultHttpxClient(event_hooks=request.taken.hooks())
    with anthropic.Anthropic(api_key=endpoint.key, base_url=endpoint.url, timeout=timeout, http_client=http) as client:
        for event in client.messages.create(stream=True, **_messages_body(endpoint, request)):
            text += _pass_on(request, _field(event, "delta.text"))
            stop = _field(event, "delta.stop_reason") or stop
            used = _field(event, "message.usage") or _field(event, "usage")
            counts = {name: _count(used, name) or count for name, count in counts.items()}
    fresh, stored, cached, written = counts.values()
    return Outcome(text, stop, Usage(fresh + stored + cached, cached, written))


def _messages_body(endpoint: Endpoint, request: Request) -> dict[str, Any]:
    from anthropic import transform_schema

    def image(kind: str, data: str) -> dict[str, Any]:
        return {"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}}

    output_config = _given(effort=request.effort)
    if request.schema:
        output_config["format"] = {"type": "json_schema", "schema": transform_schema(dict(request.schema))}
    body = _given(
        model=endpoint.model,
        system=request.system,
        messages=[_turn(message, "text", image) for message in request.messages],
        max_tokens=request.max_tokens or ANTHROPIC_MAX_TOKENS,
        output_config=output_config,
    )
    if request.effort:
        body["thinking"] = {"type": "adaptive"}
    return body


WIRES = {"chat": chat, "responses": responses, "messages": messages}


def openai_client(endpoint: Endpoint, seconds: float, hooks: dict[str, list[Any]] | None = None) -> "openai.OpenAI":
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
        http_client=openai.DefaultHttpxClient(event_hooks=hooks),
    )


def _turn(message: Message, text_type: str, image: Callable[[str, str], dict[str, Any]]) -> dict[str, Any]:
    """Return one turn. It is plain text unless it has images, because servers without vision reject a list of parts."""
    if not message.images:
        return {"role": message.role, "content": message.text}
    images = [image(*encode_image(path)) for path in message.images]
    return {"role": message.role, "content": [*images, {"type": text_type, "text": message.text}]}


def _data_url(kind: str, data: str) -> str:
    return f"data:{kind};base64,{data}"


def _given(**fields: Any) -> dict[str, Any]:
    """Keep only the fields that are set, since many servers reject a field that they do not know."""
    return {name: value for name, value in fields.items() if value}


def _raise_any_error(reply: object) -> None:
    if error := _field(reply, "error"):  # as a gateway sends it, with HTTP 200
        raise ErrorInReply(error)


def _pass_on(request: Request, piece: object) -> str:
    """Return the text in a piece of the reply, and hand it to whoever follows the stream."""
    if isinstance(piece, list):  # some compatible servers answer in parts, the thinking among them
        piece = "".join(part["text"] for part in piece if part.get("type") == "text")
    if not isinstance(piece, str):
        return ""
    if request.on_text:
        request.on_text(piece)
    return piece


def _field(reply: object, path: str) -> Any:
    """Return a nested field, or None. The SDKs do not validate replies, and compatible servers leave much out."""
    for name in path.split("."):
        reply = getattr(reply, name, None)
    return reply


def _count(reply: object, path: str) -> int:
    count = _field(reply, path)
    return int(count) if isinstance(count, int | float) else 0
