"""Pages on loopback."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

from tests.model_server import Loopback


class Served(NamedTuple):
    body: str | bytes = ""
    kind: str = "text/html"
    status: int = 200
    headers: Mapping[str, str] = {}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        self.server.asked.append(self.path)
        page = self.server.pages.get(self.path.partition("?")[0], Served("Not here.", status=404))
        page = page() if callable(page) else page
        page = Served(page) if isinstance(page, str) else page
        if isinstance(page, Iterator):
            with suppress(ConnectionError):
                self.wfile.writelines(page)
            return
        body = page.body.encode() if isinstance(page.body, str) else page.body
        self.send_response(page.status)
        for name, value in {"content-type": page.kind, "content-length": len(body), **page.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.do_GET()


class Site(Loopback):
    """`pages` maps a path to HTML, a `Served`, or a function that gives one or yields the raw reply."""

    def __init__(self, pages=()):
        super().__init__(_Handler)
        self.pages, self.asked = dict(pages), []
