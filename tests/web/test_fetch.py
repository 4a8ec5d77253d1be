"""`pad fetch` against loopback pages, with real Chromium for those that need it."""

import itertools
import json
import shlex
import threading
import time

import pytest

from padwork.web.address import web_address
from tests.web.site import Served

ARTICLE = """<html><head><style>p { color: red }</style></head><body>
<nav><a href="/">Menu</a></nav><header><h1>Guide</h1></header>
<form><p>See <a href="../api.js">the API</a>. <img alt="A chart" src="data:image/png;base64,AAAA"></p></form>
<pre><code class="language-js">function f() {
  var a = {b: 1 &lt; 2};
}</code></pre>
<table><tr><th>Name</th><th>Default</th></tr><tr><td>a|b</td><td><code>{}</code></td></tr></table></body></html>"""
MARKDOWN = """# Guide

See [the API](%s/api.js). A chart

```js
function f() {
  var a = {b: 1 < 2};
}
```

| Name | Default |
| --- | --- |
| a\\|b | `{}` |
"""
FILL = "<script>fetch('/data').then(r => r.text()).then(t => document.querySelector('div').innerText = t)</script>"


def texts(repo, *args, code=0):
    return [page["text"] for page in repo.json("fetch", *args, code=code)["pages"]]


def test_code_tables_and_links_survive_and_links_follow_the_redirect(bare_repo, site):
    site.pages = {"/old": Served(status=301, headers={"location": "/v2/docs/guide"}), "/v2/docs/guide": ARTICLE}
    shown = bare_repo.pad("fetch", site.url + "/old", "--debug").stdout
    assert shown == f"=== Content from {site.url}/old ===\n" + MARKDOWN % f"{site.url}/v2"


@pytest.mark.parametrize(
    ("served", "text"),
    [
        (Served("<p>你好</p>".encode("gbk"), "text/html; charset=GBK"), "你好"),
        (Served('<meta charset="shift_jis"><p>日本</p>'.encode("shift_jis")), "日本"),
        (Served("<p>é</p>", "text/html; charset=nonsense"), "é"),
        (Served('{"a": "<b>"}', "application/json"), '{"a": "<b>"}'),
        (Served("if a <b:\n    pass\n", "text/plain"), "if a <b:\n    pass\n"),
    ],
)
def test_declared_charsets_are_obeyed_and_plain_text_is_left_alone(bare_repo, site, served, text):
    site.pages["/"] = served
    assert texts(bare_repo, site.url) == [text]


def test_pages_are_fetched_side_by_side_and_shown_in_order(bare_repo, site):
    together = threading.Barrier(3, timeout=15)
    site.pages = {f"/{n}": lambda n=n: (together.wait(), f"<p>{n}</p>")[1] for n in range(3)}
    assert texts(bare_repo, *(site.url + path for path in site.pages), "--max-concurrent", "3") == ["0", "1", "2"]


def test_one_bad_url_does_not_lose_the_others(bare_repo, site):
    site.pages = {"/": "<p>Good.</p>", "/pdf": Served(b"%PDF", "application/pdf"), "/blank": "<p></p>"}
    site.pages["/loop"] = Served(status=302, headers={"location": "/loop"})
    site.pages["/huge"] = Served(b"a" * 20_000_001, "text/plain")
    causes = {
        site.url + "/gone": "answered HTTP 404",
        site.url + "/pdf": "is application/pdf, not a page",
        site.url + "/blank": "has no readable text",
        site.url + "/loop": "could not be fetched",
        site.url + "/huge": "is over the limit",
        f"file://{bare_repo.write('page.html', 'Mine.')}": "is not a web address",
        "two words": "is not a web address",
        "http://[": "is not a web address",
    }
    result = bare_repo.pad("fetch", *causes, site.url, code=1)
    assert result.stdout == f"=== Content from {site.url} ===\nGood.\n"
    for url, cause in causes.items():
        assert f"{url} {cause}" in result.stderr


def test_when_all_fail_nothing_is_on_stdout(bare_repo, site):
    over = threading.Event()
    site.pages["/slow"] = lambda: over.wait() and "<p>Late.</p>"
    result = bare_repo.pad("fetch", site.url + "/slow", "--timeout", "0.1", code=1)
    over.set()
    assert result.stdout == ""
    assert result.stderr == f"{site.url}/slow did not arrive within 0.1 s.\nNext: raise --timeout.\n"


def drip(opening):
    yield opening
    while True:
        time.sleep(0.02)
        yield b"a"


def slow_redirect():
    time.sleep(0.1)
    return Served(status=302, headers={"location": "/"})


@pytest.mark.parametrize(
    "page", [lambda: drip(b"HTTP/1.0 200 OK\r\nX: "), lambda: drip(b"HTTP/1.0 200 OK\r\n\r\n"), slow_redirect]
)
def test_the_time_limit_bounds_the_whole_fetch(bare_repo, site, page):
    site.pages["/"] = page
    said = bare_repo.pad("fetch", site.url, "--timeout", "0.5", "--json", code=1).stderr
    assert json.loads(said)["kind"] == "timeout"


def test_the_body_of_a_redirect_is_never_read(bare_repo, site):
    endless = itertools.chain([b"HTTP/1.0 302 Found\r\nLocation: /new\r\n\r\n"], itertools.repeat(b"a" * 1000))
    site.pages = {"/": endless, "/new": "<p>Moved.</p>"}
    assert texts(bare_repo, site.url, "--timeout", "5") == ["Moved."]


def test_output_is_capped_and_the_printed_command_gets_the_rest(bare_repo, site):
    lines = [f"line {n}" for n in range(5000)]
    site.pages["/long"] = Served("\n".join(lines), "text/plain")
    command, seen = ["fetch", site.url + "/long?a=1&b=2"], []
    while command:
        shown, _, rest = bare_repo.pad(*command).stdout.partition("\n\n[Cut at character")
        assert len(shown) < 20_100
        seen += shown.splitlines()[1:]
        command = shlex.split(rest.partition("For the rest: pad ")[2].removesuffix("]\n"))
    assert seen == lines
    assert texts(bare_repo, site.url + "/long", "--max-chars", "0") == ["\n".join(lines)]
    assert "The page ends at" in bare_repo.pad("fetch", site.url + "/long", "--start", "999999").stdout


def test_an_address_may_leave_out_its_scheme():
    assert web_address(" example.invalid/a ") == "https://example.invalid/a"
    assert web_address("archive.invalid/2020/http://a.invalid") == "https://archive.invalid/2020/http://a.invalid"
    assert web_address("localhost:3000") == "http://localhost:3000"


def test_the_browser_is_used_only_where_needed_or_asked_for(bare_repo, site, chromium):
    prose = "Enough words to stand alone. " * 10
    site.pages = {"/app": f"<div></div>{FILL}", "/prose": f"<p>{prose}</p><div></div>{FILL}", "/data": "Filled in."}
    assert texts(bare_repo, site.url + "/app", site.url + "/prose") == ["Filled in.", prose.strip()]
    rendered = bare_repo.json("fetch", "--render", site.url + "/gone", site.url + "/prose", code=1)
    assert rendered["pages"][0]["text"] == f"{prose.strip()}\n\nFilled in."
    assert rendered["errors"][0]["error"] == f"{site.url}/gone answered HTTP 404."


def test_without_a_browser_what_plain_http_gave_is_kept(bare_repo, site, no_browser):
    site.pages = {"/app": f"<div></div>{FILL}", "/short": f"<p>Short.</p>{FILL}"}
    result = bare_repo.pad("fetch", site.url + "/app", site.url + "/short", code=1)
    assert "Short.\n\n[This may be incomplete." in result.stdout
    assert "-m playwright install chromium" in result.stderr


@pytest.mark.parametrize(
    ("body", "kind", "text"),
    [
        ("“5 €”".encode("cp1252"), "text/html; charset=ISO-8859-1", "“5 €”"),
        ("镕".encode("gbk"), "text/html; charset=gb2312", "镕"),
        ("é".encode("utf-16"), "text/html", "é"),
        ("é".encode("utf-8-sig"), "text/plain; charset=latin1", "é"),
        ("<meta charset=utf-16>é", "text/html", "é"),
        ("<meta charset=latin1>é", "text/plain", "<meta charset=latin1>é"),
        ("é", "text/html; charset=idna", "é"),
        ("a+2AA-", "text/html; charset=utf-7", "a+2AA-"),
    ],
)
def test_a_charset_means_what_it_does_in_a_browser(bare_repo, site, body, kind, text):
    site.pages = {"/": Served(body, kind)}
    assert texts(bare_repo, site.url) == [text]
