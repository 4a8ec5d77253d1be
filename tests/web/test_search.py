"""`pad search`, through the real ddgs to a loopback page in DuckDuckGo's markup."""

import socket
import time

import pytest
from ddgs.engines.duckduckgo import Duckduckgo

from tests.web.site import Served

RESULTS = "".join(
    f'<div class="result__body"><h2>Café {n}</h2><a href="https://example.invalid/{n}">About\n {{{n}}}</a></div>'
    for n in (1, 2, 3)
)


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


@pytest.fixture
def search(bare_repo, site, waits, monkeypatch):
    monkeypatch.setattr(Duckduckgo, "search_url", site.url + "/html")
    site.pages["/html"] = RESULTS
    return lambda *args, code=0: bare_repo.pad("search", "--backend", "duckduckgo", *args, code=code)


def test_results_come_as_blocks(search, site):
    assert search("two", "words", "--max-results", "2").stdout == (
        "URL: https://example.invalid/1\nTitle: Café 1\nSnippet: About {1}\n\n"
        "URL: https://example.invalid/2\nTitle: Café 2\nSnippet: About {2}\n"
    )
    assert "q=two+words" in site.asked[0]


def test_or_as_json(search):
    expected = '{"results": [{"url": "https://example.invalid/1", "title": "Café 1", "snippet": "About {1}"}]}\n'
    assert search("x", "--max-results", "1", "--json").stdout == expected


def test_a_rate_limit_is_retried_with_back_off(search, site, waits):
    site.pages["/html"] = iter([Served(status=429), Served(status=202), RESULTS]).__next__
    assert search("x").stdout.count("URL: ") == 3
    assert waits == [1, 2]


@pytest.mark.parametrize("answer", [Served(status=429), "<p>Nothing.</p>"])
def test_no_results_is_never_presented_as_certain(search, site, answer):
    site.pages["/html"] = answer
    result = search("x", "--max-retries", "2", code=1)
    assert (result.stdout, len(site.asked)) == ("", 2)
    assert "may be rate-limiting us" in result.stderr


def test_a_network_failure_in_the_sandbox_says_how_to_allow_the_host(search, monkeypatch):
    monkeypatch.setenv("CURSOR_SANDBOX", "seatbelt")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setattr(Duckduckgo, "search_url", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert ".cursor/sandbox.json" in search("x", code=1).stderr


def test_bad_input_is_refused_before_searching(search, site):
    assert "The query is empty" in search(" ", code=1).stderr
    assert "No search engine is called 'bong'" in search("x", "--backend", "duckduckgo,bong", code=1).stderr
    assert site.asked == []
