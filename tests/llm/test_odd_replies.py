"""Replies that real providers and gateways send, and that the scripted model does not."""

import json

import pytest

from padwork.llm import RateLimited, ask_model
from padwork.workspace.errors import PadError
from padwork.workspace.project import Project
from tests.model_server import KEY
from tests.web.site import Served, Site

LIMIT = {"code": "rate_limit_exceeded", "message": "Slow down."}


def choice(content, **more):
    return {"choices": [{"message": {"content": content}, "finish_reason": "stop"}], **more}


def response(**phases):
    output = [
        {"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]}
        for phase, text in phases.items()
    ]
    return {"status": "completed", "output": output}


def event(data):
    return f"data: {json.dumps(data)}\n\n".encode()


@pytest.fixture
def ask(bare_repo, monkeypatch):
    """Bytes are sent as a stream, and anything else as JSON."""

    def call(wire, reply, status=200):
        streamed = isinstance(reply, bytes)
        served = Served(
            *((reply, "text/event-stream") if streamed else (json.dumps(reply), "application/json")), status
        )
        with Site(dict.fromkeys(["/chat/completions", "/responses", "/v1/messages"], served)) as site:
            prefix = "ANTHROPIC" if wire == "messages" else "OPENAI"
            monkeypatch.setenv(f"{prefix}_API_KEY", KEY)
            monkeypatch.setenv(f"{prefix}_BASE_URL", site.url)
            monkeypatch.setenv("PADWORK_OPENAI_API", wire)
            return ask_model(Project(bare_repo.root), "hi", on_text=[].append if streamed else None).text

    return call


@pytest.mark.parametrize(
    ("wire", "reply"),
    [
        ("chat", choice([{"type": "thinking", "thinking": []}, {"type": "text", "text": "Paris"}])),
        ("chat", choice("Paris", usage={"prompt_tokens": "n/a"})),
        ("responses", response(commentary="Let me think.", final_answer="Paris")),
    ],
)
def test_the_answer_is_found(ask, wire, reply):
    assert ask(wire, reply) == "Paris"


@pytest.mark.parametrize(
    ("wire", "reply", "status", "message"),
    [
        ("chat", [{"error": {"message": "API key not valid."}}], 400, "not valid.\nNext: check OPENAI_API_KEY"),
        ("chat", {"error": "No model is loaded."}, 400, "HTTP 400: No model is loaded."),
        ("messages", {"error": {"message": "Your credit balance is too low."}}, 400, "add credit"),
        ("chat", {"error": {"message": "The upstream is down.", "code": 502}}, 200, "an error: The upstream is down."),
        ("chat", {"choices": 5}, 200, "not a model's reply"),
        ("chat", b"data: \xff\n\n", 200, "not a model's reply"),
        ("responses", event(None), 200, "not a model's reply"),
        ("responses", response(final_answer=None), 200, "an empty reply"),
    ],
)
def test_a_failure_gives_its_cause(ask, wire, reply, status, message):
    with pytest.raises(PadError, match=message):
        ask(wire, reply, status)


@pytest.mark.parametrize(
    ("wire", "reply"),
    [
        ("chat", {"error": {"code": 429, "message": "Slow down."}}),
        ("responses", event({"type": "error", **LIMIT})),
        ("responses", event({"type": "response.failed", "response": {"status": "failed", "error": LIMIT}})),
    ],
)
def test_a_rate_limit_inside_a_200_is_a_rate_limit(ask, wire, reply):
    with pytest.raises(RateLimited, match="Slow down"):
        ask(wire, reply)
