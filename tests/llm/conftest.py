import pytest

from tests.model_server import ModelServer


@pytest.fixture
def server(bare_repo, monkeypatch):
    """A scripted model, with dummy keys and its address in the environment."""
    with ModelServer() as scripted:
        for name, value in scripted.env.items():
            monkeypatch.setenv(name, value)
        yield scripted


@pytest.fixture(params=["chat", "responses", "messages"])
def wire(request, server, monkeypatch):
    """Each API in turn, as the only one that has a key."""
    monkeypatch.delenv("OPENAI_API_KEY" if request.param == "messages" else "ANTHROPIC_API_KEY")
    if request.param == "responses":
        monkeypatch.setenv("PADWORK_OPENAI_API", "responses")
    return request.param
