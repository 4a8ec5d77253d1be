"""Opt-in: a real model behind llama-server. Set PADWORK_TEST_LLAMA_URL, such as http://127.0.0.1:8080.

This proves the wire formats, never the quality of an answer.
"""

import json
import os

import pytest

from padwork.llm import ask_model
from padwork.workspace.project import Project

URL = os.environ.get("PADWORK_TEST_LLAMA_URL", "").rstrip("/").removesuffix("/v1")
pytestmark = pytest.mark.skipif(not URL, reason="set PADWORK_TEST_LLAMA_URL to a running llama-server")


@pytest.fixture
def llama(bare_repo):
    names = {"LOCAL_BASE_URL": f"{URL}/v1", "OPENAI_BASE_URL": f"{URL}/v1", "ANTHROPIC_BASE_URL": URL}
    names |= {"OPENAI_API_KEY": "dummy", "ANTHROPIC_API_KEY": "dummy", "PADWORK_OPENAI_API": "responses"}
    bare_repo.write(".env", "".join(f"{name}={value}\n" for name, value in names.items()))
    return bare_repo


@pytest.mark.parametrize("provider", ["local", "openai", "anthropic"])
@pytest.mark.parametrize("flag", ["--stream", "--no-stream"])
def test_it_answers_on_each_api(llama, provider, flag):
    question = "What is the capital of France? Answer in one short sentence."
    assert "paris" in llama.pad("llm", question, "--provider", provider, flag).stdout.lower()
    total = llama.json("cost")["total"]
    assert total["calls"] == 1
    assert total["input_tokens"] > 10
    assert total["output_tokens"] > 0


@pytest.mark.parametrize("provider", ["local", "openai", "anthropic"])
@pytest.mark.parametrize("flag", ["--stream", "--no-stream"])
def test_a_truncated_reply_fails(llama, provider, flag):
    result = llama.pad("llm", "Tell a long story.", "--provider", provider, "--max-tokens", "3", flag, code=1)
    assert "truncated" in result.stderr


def test_a_schema_shapes_the_reply(llama):
    schema = {
        "type": "object",
        "properties": {"sky": {"enum": ["blue", "green"]}},
        "required": ["sky"],
        "additionalProperties": False,
    }
    answer = ask_model(Project(llama.root), "What colour is the sky?", provider="local", schema=schema)
    assert json.loads(answer.text) in ({"sky": "blue"}, {"sky": "green"})
    assert answer.usd is None


def test_a_prompt_longer_than_the_context_fails(llama):
    result = llama.pad("llm", "--provider", "local", stdin="word " * 300_000, code=1)
    assert (result.stdout, "HTTP 400" in result.stderr) == ("", True)
