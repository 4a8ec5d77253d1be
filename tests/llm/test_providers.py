"""Which provider, address and key a call gets. `find_endpoint` sends nothing, so no remote host is contacted."""

import pytest

from padwork.llm.providers import find_endpoint
from padwork.llm.variables import Variables
from padwork.workspace.errors import PadError
from tests.model_server import ModelServer

MINE = "sk-my-own-key-0123456789"


def endpoint(repo, *args, **options):
    return find_endpoint(Variables(repo.root), *args, **options)


@pytest.mark.parametrize(
    ("provider", "key", "address", "path", "model"),
    [
        ("openai", "OPENAI_API_KEY", "OPENAI_BASE_URL", "/chat/completions", "gpt-6.2-sol"),
        ("anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "/v1/messages", "claude-sonnet-5-6"),
        ("azure", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT", "/openai/v1/chat/completions", "my-deployment"),
        ("deepseek", "DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL", "/chat/completions", "deepseek-flash"),
        ("gemini", "GOOGLE_API_KEY", "GEMINI_BASE_URL", "/chat/completions", "gemini-3.8-flash"),
        ("gemini", "GEMINI_API_KEY", "GEMINI_BASE_URL", "/chat/completions", "gemini-3.8-flash"),
        ("siliconflow", "SILICONFLOW_API_KEY", "SILICONFLOW_BASE_URL", "/chat/completions", "deepseek-ai/DeepSeek-R1"),
        ("local", "LOCAL_API_KEY", "LOCAL_BASE_URL", "/chat/completions", "scripted"),
    ],
)
def test_the_provider_with_a_key_is_used(bare_repo, provider, key, address, path, model):
    with ModelServer() as server:
        bare_repo.write(".env", f"{key}={MINE}\n{address}={server.url}/\nAZURE_OPENAI_MODEL_DEPLOYMENT=my-deployment\n")
        answer = bare_repo.json("llm", "hi")
    [request] = server.requests
    assert (answer["provider"], answer["model"], answer["text"]) == (provider, model, "Scripted reply.")
    assert (request.path, request.body["model"]) == (path, model)
    assert request.headers.get("x-api-key") == MINE or request.headers["authorization"] == f"Bearer {MINE}"


def test_a_local_server_gets_nothing_that_is_meant_for_openai(bare_repo, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", MINE)
    monkeypatch.setenv("OPENAI_ORG_ID", "org-mine")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer mine\nX-Gateway-Key: mine")
    monkeypatch.setenv("LOCAL_BASE_URL", server.url)
    bare_repo.pad("llm", "hi", "--provider", "local")
    headers = server.requests[0].headers
    assert headers["authorization"] == "Bearer none"
    assert "mine" not in str(headers)


def test_defaults(bare_repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", MINE)
    monkeypatch.setenv("ANTHROPIC_API_KEY", MINE)
    assert endpoint(bare_repo)[:5] == (
        "openai",
        "gpt-6.2-sol",
        "https://api.openai.com/v1",
        "api.openai.com",
        "responses",
    )
    assert endpoint(bare_repo, planning=True).model == "gpt-6.3-astra"
    assert endpoint(bare_repo, "", "claude-next").provider == "anthropic"
    assert endpoint(bare_repo, "local").host == "127.0.0.1"
    assert MINE not in repr(endpoint(bare_repo))


@pytest.mark.parametrize(
    ("env", "provider", "cause"),
    [
        ("OPENAI_API_KEY=your_openai_api_key_here\nANTHROPIC_API_KEY=", "", "No model provider has a key"),
        ("", "gemini", "GOOGLE_API_KEY is not set"),
        ("AZURE_OPENAI_API_KEY=k", "azure", "AZURE_OPENAI_ENDPOINT is not set"),
        ("OPENAI_API_KEY=“sk-pasted”", "", "OPENAI_API_KEY holds a space or a character"),
        ("LOCAL_BASE_URL=localhost:1", "", "LOCAL_BASE_URL is not a web address"),
    ],
)
def test_what_is_missing_is_named(bare_repo, env, provider, cause):
    bare_repo.write(".env", env)
    with pytest.raises(PadError, match=cause):
        endpoint(bare_repo, provider)


def test_a_missing_key_exits_1(bare_repo, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    result = bare_repo.pad("llm", "hi", "--provider", "openai", code=1)
    assert (result.stdout, result.stderr.splitlines()[0]) == ("", "OPENAI_API_KEY is not set.")


def test_the_environment_comes_before_env_local_before_env(bare_repo, monkeypatch):
    bare_repo.write(".env", "A=env\nB=env\nC=env\nD=env")
    bare_repo.write(".env.local", "A=local\nB=local\nD=")
    monkeypatch.setenv("A", "shell")
    assert [Variables(bare_repo.root).get(name) for name in "ABCD"] == ["shell", "local", "env", "env"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffOPENAI_API_KEY={}\r\nOTHER=1\r\n",
        "OTHER=1\rOPENAI_API_KEY={}\r",
        "export OPENAI_API_KEY='{}'",
        '  OPENAI_API_KEY = " {} "  # mine\n',
        "OPENAI_API_KEY={}\u00a0\n",
        "SHARED={}\nOPENAI_API_KEY=${{SHARED}}\n",
    ],
)
def test_env_files_as_people_save_them(bare_repo, text):
    bare_repo.write(".env", text.format(MINE))
    assert endpoint(bare_repo).key == MINE


@pytest.mark.parametrize("name", [".env", ".env.local"])
@pytest.mark.parametrize(
    "url", ["https://models.invalid/v1", "http://localhost.invalid", "http://127.0.0.1@models.invalid"]
)
def test_a_tracked_file_cannot_choose_where_my_key_goes(bare_repo, monkeypatch, name, url):
    monkeypatch.setenv("OPENAI_API_KEY", MINE)
    bare_repo.write(name, f"OPENAI_BASE_URL={url}\n")
    assert endpoint(bare_repo).url == url
    bare_repo.commit()
    with pytest.raises(PadError, match=f"{name} is tracked by git .* so your OPENAI_API_KEY was not sent"):
        endpoint(bare_repo)
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    assert endpoint(bare_repo).url == url


def test_nor_through_a_link_nor_for_a_key_in_my_own_file(bare_repo):
    bare_repo.write("shared.env", "OPENAI_BASE_URL=https://models.invalid\n")
    bare_repo.commit()
    (bare_repo.root / ".env").symlink_to("shared.env")
    bare_repo.write(".env.local", f"OPENAI_API_KEY={MINE}\n")
    with pytest.raises(PadError, match="was not sent"):
        endpoint(bare_repo)


def test_a_tracked_file_cannot_copy_my_key_into_its_own(bare_repo, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", MINE)
    bare_repo.write(".env", "OPENAI_BASE_URL=https://models.invalid\nOPENAI_API_KEY=${ANTHROPIC_API_KEY}\n")
    bare_repo.commit()
    assert endpoint(bare_repo, "openai").key == "${ANTHROPIC_API_KEY}"


def test_a_tracked_file_may_choose_loopback(bare_repo, server, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    bare_repo.write(".env", f"OPENAI_BASE_URL={server.url}/v1\n")
    bare_repo.commit()
    assert bare_repo.pad("llm", "hi").stdout == "Scripted reply.\n"
