"""`pad llm` and `ask_model`, through the real SDKs to a scripted model."""

import base64
import json
import socket
import subprocess
import threading
import time

import pytest

from padwork.agents import failed_call
from padwork.llm import Message, RateLimited, ask_model
from padwork.llm.prompt import compose
from padwork.workspace.errors import PadError
from padwork.workspace.project import Project
from tests.model_server import KEY, Cut, HttpError, Text, conversation, in_turn

PNG, JPEG = b"\x89PNG\r\n\x1a\n one", b"\xff\xd8\xff two"
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"], "additionalProperties": False}
SOON = {"retry-after-ms": "1"}


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that the SDKs ask to sleep between tries, in place of the sleep."""
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


def failure(repo, *args):
    result = repo.pad("llm", "--prompt", "hi", *args, code=1)
    assert result.stdout == ""
    assert "\nNext: " in result.stderr
    return result.stderr


@pytest.mark.parametrize("flags", [[], ["--stream"]])
def test_the_reply_is_all_that_is_printed(bare_repo, server, wire, flags):
    server.script = lambda body: "Paris {é}\nis the capital."
    result = bare_repo.pad("llm", "--prompt", "Capital?", "--model", "not-on-any-list", *flags)
    assert (result.stdout, result.stderr) == ("Paris {é}\nis the capital.\n", "")
    [request] = server.requests
    assert request.path == {"chat": "/v1/chat/completions"}.get(wire, f"/v1/{wire}")
    assert request.body["model"] == "not-on-any-list"
    assert json.loads(conversation(request.body)) == [{"role": "user", "content": "Capital?"}]


@pytest.mark.parametrize(
    ("args", "stdin", "sent"),
    [
        (["what", "is", "this"], None, "what is this"),
        ([], "\ufefffrom a pipe\n", "from a pipe"),
        (["review this"], "a diff", "a diff\n\nreview this"),
        (["--prompt", "alone"], "not read", "alone"),
        (["--prompt", "review", "--file", "-"], "a diff", "a diff\n\nreview"),
        (["why?", "--file", "a.py"], None, '<file name="a.py">\nx = 1\n</file>\n\nwhy?'),
    ],
)
def test_a_prompt_comes_from_a_flag_an_argument_stdin_or_a_file(bare_repo, server, args, stdin, sent):
    bare_repo.write("a.py", "x = 1")
    bare_repo.pad("llm", *args, stdin=stdin)
    assert server.requests[0].body["messages"] == [{"role": "user", "content": sent}]


def test_a_closed_stdin_is_an_empty_one(bare_repo, monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    assert compose(bare_repo.root, None, ["hi"], [], [], print).text == "hi"


def test_bad_input_is_refused_before_any_call(bare_repo, server):
    bare_repo.write("notes.png", "only text")
    bare_repo.write(".env", "A=1")
    assert "There is no prompt" in bare_repo.pad("llm", code=1).stderr
    assert "no image at gone.png" in failure(bare_repo, "--image", "gone.png")
    assert "not a PNG" in failure(bare_repo, "--image", "notes.png")
    assert ".env files hold keys" in failure(bare_repo, "--file", ".env")
    assert "the nearest is 'anthropic'" in failure(bare_repo, "--provider", "antropic")
    assert server.requests == []


def test_system_effort_schema_limit_and_turns_reach_each_api(bare_repo, server, wire):
    turns = [Message("user", "one"), Message("assistant", "two"), Message("user", "three")]
    ask_model(
        Project(bare_repo.root), turns, model="m", system="Be brief.", effort="high", schema=SCHEMA, max_tokens=50
    )
    said = [{"role": turn.role, "content": turn.text} for turn in turns]
    expected = {
        "chat": {
            "messages": [{"role": "system", "content": "Be brief."}, *said],
            "reasoning_effort": "high",
            "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": SCHEMA}},
            "max_completion_tokens": 50,
        },
        "responses": {
            "input": said,
            "instructions": "Be brief.",
            "reasoning": {"effort": "high"},
            "text": {"format": {"type": "json_schema", "name": "reply", "schema": SCHEMA, "strict": False}},
            "max_output_tokens": 50,
            "store": False,
        },
        "messages": {
            "messages": said,
            "system": "Be brief.",
            "thinking": {"type": "adaptive"},
            "output_config": {"effort": "high", "format": {"type": "json_schema", "schema": SCHEMA}},
            "max_tokens": 50,
            "stream": True,
        },
    }
    assert server.requests[0].body == {"model": "m", **expected[wire]}


def test_a_provider_without_schemas_gets_it_in_the_system_prompt(bare_repo, server, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    monkeypatch.setenv("DEEPSEEK_BASE_URL", server.url)
    ask_model(Project(bare_repo.root), "hi", provider="deepseek", schema=SCHEMA)
    body = server.requests[0].body
    assert body["response_format"] == {"type": "json_object"}
    assert json.dumps(SCHEMA) in body["messages"][0]["content"]


def test_several_images_are_typed_by_their_content(bare_repo, server, wire):
    bare_repo.pad("llm", "compare", "--image", bare_repo.write("a.png", PNG), "--image", bare_repo.write("b.png", JPEG))
    [turn] = json.loads(conversation(server.requests[0].body))
    *images, question = turn["content"]
    assert question["text"] == "compare"
    for part, kind, data in zip(images, ("image/png", "image/jpeg"), (PNG, JPEG), strict=True):
        assert kind in json.dumps(part)
        assert base64.b64encode(data).decode() in json.dumps(part)


@pytest.mark.parametrize("streamed", [False, True])
def test_usage_is_counted_alike_on_every_api(bare_repo, server, wire, streamed):
    server.script = lambda body: Text("one two three four", cached_tokens=40)
    pieces = []
    answer = ask_model(Project(bare_repo.root), "hi", on_text=pieces.append if streamed else None)
    assert (answer.text, answer.usage) == ("one two three four", (100, 40, 10))
    assert pieces == (["one ", "two ", "three ", "four"] if streamed else [])


def test_a_server_that_only_speaks_chat_completions_works(bare_repo, server):
    server.wires = ["completions"]
    assert bare_repo.pad("llm", "hi", "--provider", "openai").stdout == "Scripted reply.\n"


@pytest.mark.parametrize(
    ("reply", "cause", "tries"),
    [
        (HttpError(401, "bad key"), "HTTP 401: bad key\nNext: check ", 1),
        (HttpError(404, "no such model"), "HTTP 404: no such model", 1),
        (HttpError(429, "slow down", SOON), "this is a rate limit", 3),
        (HttpError(500, "oops", SOON), "HTTP 500: oops", 3),
        (Text("I cannot help.", "refusal"), "refused: I cannot help.", 1),
        (Text("Half of it", "length"), "truncated at the token limit, after 10 tokens", 1),
        (Text(""), "an empty reply", 1),
    ],
)
def test_a_failure_exits_1_with_its_cause_and_no_output(bare_repo, server, wire, reply, cause, tries):
    server.script = lambda body: reply
    assert cause in failure(bare_repo)
    assert len(server.requests) == tries


@pytest.mark.parametrize("cleanly", [False, True])
def test_a_reply_cut_short_is_never_taken_for_a_whole_one(bare_repo, server, wire, cleanly):
    server.script = lambda body: Cut(cleanly=cleanly)
    assert "cut short" in failure(bare_repo)
    assert "cut short" in bare_repo.pad("llm", "hi", "--stream", code=1).stderr


@pytest.mark.parametrize("flags", [[], ["--stream"]])
def test_a_request_that_broke_off_is_counted_as_unpriced_and_one_that_was_refused_is_not(
    bare_repo, server, wire, flags
):
    server.script = lambda body: HttpError(500)
    failure(bare_repo, *flags)
    server.requests.clear()
    server.script = in_turn(HttpError(500), Cut(), "Whole.")
    bare_repo.pad("llm", "hi", *flags, code=None)  # the SDK sends it again, unless it was a stream
    total = bare_repo.json("cost")["total"]
    assert (total["calls"], total["unpriced"]) == (len(server.requests) - 1, 1)


def test_retry_after_is_obeyed(bare_repo, server, wire, waits):
    server.script = in_turn(HttpError(429, headers={"Retry-After": "7"}), "At last.")
    assert bare_repo.pad("llm", "hi").stdout == "At last.\n"
    assert [round(wait) for wait in waits] == [7]


def test_a_rate_limit_is_told_apart_from_an_empty_account(bare_repo, server, wire):
    server.script = lambda body: HttpError(429, headers={"Retry-After": "30"})
    with pytest.raises(RateLimited) as limit:
        ask_model(Project(bare_repo.root), "hi")
    assert "wait 30 s" in limit.value.fix
    server.script = lambda body: HttpError(429, kind="insufficient_quota")
    with pytest.raises(PadError, match="add credit") as empty:
        ask_model(Project(bare_repo.root), "hi")
    assert not isinstance(empty.value, RateLimited)


def test_a_silent_server_times_out(bare_repo, server, wire):
    over = threading.Event()
    server.script = lambda body: over.wait() and "Too late."
    try:
        assert "timed out: 127.0.0.1 was silent for 0.05 s" in failure(bare_repo, "--timeout", "0.05")
        assert bare_repo.json("cost")["total"]["unpriced"] == 3
    finally:
        over.set()


def test_an_unreachable_server_is_named_and_the_sandbox_explained(bare_repo, server, wire, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert "check that 127.0.0.1 is up" in failure(bare_repo)
        assert bare_repo.json("cost")["total"]["calls"] == 0
        monkeypatch.setenv("CURSOR_SANDBOX", "native")
        assert "add 127.0.0.1 to networkPolicy.allow in .cursor/sandbox.json" in failure(bare_repo)


def test_a_key_reaches_no_output_prompt_or_journal(bare_repo, server):
    secret = "sk-only-in-the-file-0123456789"
    bare_repo.write(".env", f"DEEPSEEK_API_KEY={secret}\n")
    server.script = in_turn(HttpError(401, f"bad key {KEY}"), f"They are {secret} and {KEY}")
    assert "bad key [key hidden]" in failure(bare_repo)
    for flag in ("--stream", "--no-stream"):
        out, _ = bare_repo.spawn("llm", f"is {secret} mine?", flag).communicate()
        assert out == "They are [key hidden] and [key hidden]\n"
    assert server.requests[-1].body["messages"][0]["content"] == "is [key hidden] mine?"
    journal = (bare_repo.root / ".padwork/state/journal.db").read_bytes()
    assert KEY.encode() not in journal
    assert secret.encode() not in journal


def test_a_call_loads_one_sdk_and_no_price_list(bare_repo, server, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    out, imports = bare_repo.spawn("llm", "hi", stderr=subprocess.PIPE).communicate()
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in imports.splitlines()}
    assert out == "Scripted reply.\n"
    assert loaded & {"openai", "anthropic", "genai_prices", "playwright", "ddgs"} == {"openai"}


def test_a_wait_for_stdin_is_announced_and_what_comes_late_is_sent(bare_repo, server):
    with bare_repo.spawn("llm", "Review this", stdin=subprocess.PIPE) as pad:
        assert "--prompt" in pad.stdout.readline()
        pad.communicate("A late diff")
    assert "A late diff" in conversation(server.requests[0].body)


@pytest.mark.parametrize(
    ("status", "kind", "ending"),
    [
        (400, "bad_input", "failed"),
        (401, "bad_key", "unusable"),
        (402, "limit", "unusable"),
        (404, "bad_setting", "unusable"),
        (429, "limit", "limited"),
        (500, "service", "failed"),
    ],
)
def test_an_http_error_has_a_kind_and_an_ending_for_a_run(bare_repo, server, status, kind, ending):
    server.script = lambda body: HttpError(status)
    with pytest.raises(PadError) as refusal:
        ask_model(Project(bare_repo.root), "hi")
    assert refusal.value.kind == kind
    assert failed_call(refusal.value, "openai").ending == ending
