"""A scripted model on loopback. It speaks Anthropic Messages, OpenAI Responses and Chat Completions, streamed or not.

    with ModelServer(lambda body: "Paris" if "France" in conversation(body) else HttpError(400)) as server:
        env = server.env            # dummy keys and this server's address, for both SDKs
        server.requests[-1].body

The script gets each request's body and returns a `str`, `Text`, `ToolCall`, `HttpError` or `Cut`.
"""

import json
import re
import sys
import threading
import uuid
from collections.abc import Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

KEY = "dummy-key-for-loopback"
INPUT_TOKENS, OUTPUT_TOKENS = 100, 10


class Text(NamedTuple):
    text: str
    stop: str = "done"
    """Or "length" or "refusal"."""
    cached_tokens: int = 0


class ToolCall(NamedTuple):
    name: str
    arguments: dict


class HttpError(NamedTuple):
    status: int
    message: str = "scripted failure"
    headers: Mapping[str, str] = {}
    kind: str = "invalid_request_error"


class Cut(NamedTuple):
    """The reply begins and never finishes: the connection drops, or with `cleanly` the body just ends."""

    text: str = "The beginning of"
    cleanly: bool = False


class Request(NamedTuple):
    path: str
    headers: dict
    """Names in lower case."""
    body: dict


def conversation(body):
    """Every message of a request as one JSON string, for a script to search."""
    return json.dumps(body.get("messages") or body.get("input"), ensure_ascii=False)


def tool_names(body):
    return {tool.get("function", tool).get("name") for tool in body.get("tools") or []}


def in_turn(*replies):
    """A script that gives these replies in order, then repeats the last."""
    waiting = list(replies)
    return lambda body: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def _pieces(text):
    return re.findall(r".{1,5}", text, re.DOTALL) if len(text) < 200 else [text]


# Each wire gives the whole reply, the events that carry its content, and the events that close the stream.


def _messages(model, reply, uid):
    if isinstance(reply, ToolCall):
        block = {"type": "tool_use", "id": f"toolu_{uid}", "name": reply.name, "input": reply.arguments}
        empty, stop, cached = {"input": {}}, "tool_use", 0
        deltas = [{"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}]
    else:
        block, empty, cached = {"type": "text", "text": reply.text}, {"text": ""}, reply.cached_tokens
        stop = {"done": "end_turn", "length": "max_tokens"}.get(reply.stop, reply.stop)
        deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(reply.text)]
    read = {"input_tokens": INPUT_TOKENS - cached, "cache_read_input_tokens": cached, "output_tokens": 0}
    message = {"id": f"msg_{uid}", "type": "message", "role": "assistant", "model": model, "content": [], "usage": read}
    written = {"output_tokens": OUTPUT_TOKENS}
    content = [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block | empty},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
    ]
    closing = [
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": written},
        {"type": "message_stop"},
    ]
    return message | {"content": [block], "stop_reason": stop, "usage": read | written}, content, closing


def _responses(model, reply, uid):
    response = {"id": f"resp_{uid}", "object": "response", "model": model}
    content, ending, cached = [{"type": "response.created", "response": response}], {"status": "completed"}, 0
    if isinstance(reply, ToolCall):
        item = {"type": "function_call", "call_id": f"call_{uid}", "name": reply.name}
        item["arguments"] = json.dumps(reply.arguments)
    else:
        kind, field = ("refusal", "refusal") if reply.stop == "refusal" else ("output_text", "text")
        item = {"type": "message", "id": f"msg_{uid}", "role": "assistant", "content": []}
        content.append({"type": "response.output_item.added", "output_index": 0, "item": item})
        place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
        content += [{"type": f"response.{kind}.delta", "delta": piece, **place} for piece in _pieces(reply.text)]
        item, cached = item | {"content": [{"type": kind, field: reply.text}]}, reply.cached_tokens
        if reply.stop == "length":
            ending = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS}
    whole = response | ending | {"output": [item], "usage": usage | {"input_tokens_details": {"cached_tokens": cached}}}
    closing = [
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": f"response.{ending['status']}", "response": whole},
    ]
    return whole, content, closing


def _completions(model, reply, uid):
    if isinstance(reply, ToolCall):
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        said = {"tool_calls": [{"index": 0, "id": f"call_{uid}", "type": "function", "function": function}]}
        deltas, stop, cached = [said], "tool_calls", 0
    else:
        field = "refusal" if reply.stop == "refusal" else "content"
        said, deltas = {field: reply.text}, [{field: piece} for piece in _pieces(reply.text)]
        stop, cached = "length" if reply.stop == "length" else "stop", reply.cached_tokens
    head = {"id": f"chatcmpl-{uid}", "created": 0, "model": model}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    usage |= {"total_tokens": INPUT_TOKENS + OUTPUT_TOKENS, "prompt_tokens_details": {"cached_tokens": cached}}
    choice = {"index": 0, "message": {"role": "assistant", "content": None, **said}, "finish_reason": stop}
    content = [head | {"choices": [{"index": 0, "delta": delta}]} for delta in [{"role": "assistant"}, *deltas]]
    closing = [
        head | {"choices": [{"index": 0, "delta": {}, "finish_reason": stop}]},
        head | {"choices": [], "usage": usage},
        "[DONE]",
    ]
    return head | {"object": "chat.completion", "choices": [choice], "usage": usage}, content, closing


_WIRES = {"messages": _messages, "responses": _responses, "completions": _completions}


def _frame(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        if self.path.endswith("/models"):
            return self._send(json.dumps({"object": "list", "data": [{"id": "scripted", "object": "model"}]}))
        return self._fail(HttpError(404))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        wire = self.path.partition("?")[0].rpartition("/")[2]
        if wire not in self.server.wires:
            return self._fail(HttpError(404, f"this server has no {self.path}"))
        self.server.requests.append(Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        reply = self.server.script(body)
        if isinstance(reply, HttpError):
            return self._fail(reply)
        cut = reply if isinstance(reply, Cut) else None
        reply = Text(cut.text) if cut else Text(reply) if isinstance(reply, str) else reply
        whole, content, closing = _WIRES[wire](body.get("model"), reply, uuid.uuid4().hex)
        missing = 100 if cut and not cut.cleanly else 0
        if body.get("stream"):
            events = content if cut else content + closing
            return self._send("".join(map(_frame, events)), kind="text/event-stream", missing=missing)
        return self._send(json.dumps(whole)[: -20 if cut else None], missing=missing)

    def _fail(self, error):
        body = {"type": "error", "error": {"type": error.kind, "code": error.kind, "message": error.message}}
        self._send(json.dumps(body), error.status, headers=error.headers)

    def _send(self, text, status=200, kind="application/json", headers=(), missing=0):
        data = text.encode()
        self.send_response(status)
        for name, value in {"content-type": kind, "content-length": len(data) + missing, **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)


class Loopback(ThreadingHTTPServer):
    """An HTTP server on a free loopback port that serves for the length of a `with` block."""

    request_queue_size = 128

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # a client may hang up
            super().handle_error(request, client_address)


class ModelServer(Loopback):
    """`url` is the base for Anthropic clients and `url + "/v1"` for OpenAI's. `script` may be replaced at any time."""

    def __init__(self, script=lambda body: "Scripted reply.", wires=tuple(_WIRES)):
        super().__init__(_Handler)
        self.script, self.wires, self.requests = script, wires, []
        self.env = {
            "OPENAI_API_KEY": KEY,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": self.url,
        }
