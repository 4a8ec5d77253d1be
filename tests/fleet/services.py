"""The simulated GitHub and Cursor behind a loopback server. GitHub's own schema checks and executes every operation."""

import json
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import graphql
import httpx2

from padwork.demo.simulated.cursor import SimulatedCursor
from padwork.demo.simulated.github import ApiError, SimulatedGitHub
from padwork.fleet.service import Service
from padwork.fleet.tick import tick
from padwork.workspace.settings import FleetSettings
from tests.rig import need

GITHUB_KEY, CURSOR_KEY = "dummy-github-token", "dummy-cursor-key"
DROP = "drop the connection before the request is handled"
LOSE = "handle the request and lose the reply"
LIMITED_AS_200 = (200, {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded for user ID 1."}]})
SECONDARY_LIMIT = (403, {"message": "You have exceeded a secondary rate limit."})
TOO_MANY = (429, {"error": {"code": "rate_limit_exceeded", "message": "Too many requests"}})
BAD_GATEWAY = (502, "<html>Bad gateway</html>")


@cache
def schema():
    source = need("node_modules/@octokit/graphql-schema/schema.graphql").read_text(encoding="utf-8")
    # Checking the schema itself fails on GitHub's own deprecations.
    return graphql.build_schema(source, assume_valid=True, no_location=True)


@cache
def checked(source):
    """The document, and what GitHub would hold against it."""
    document = graphql.parse(source)
    errors = graphql.validate(schema(), document)
    types = graphql.TypeInfo(schema())

    class PageSizes(graphql.Visitor):
        def enter_field(self, node, *_):
            sizes = [argument.value for argument in node.arguments or () if argument.name.value in ("first", "last")]
            allowed = sizes and (sizes[0].kind == "variable" or 1 <= int(sizes[0].value) <= 100)
            if types.get_field_def() and "first" in types.get_field_def().args and not allowed:
                errors.append(graphql.GraphQLError(f"`{node.name.value}` needs a page size from 1 to 100."))

    graphql.visit(document, graphql.TypeInfoVisitor(types, PageSizes()))
    return document, errors


def _resolve(source, info, **arguments):
    field = source[info.field_name] if info.field_name != "clientMutationId" else None
    return field(**arguments) if callable(field) else field


class Request(NamedTuple):
    method: str
    path: str
    body: dict | None

    @property
    def name(self):
        """A GraphQL operation's, or for Cursor such as "POST runs"."""
        last = self.path.rpartition("/")[2]
        return self.body["operationName"] if self.to_github else f"{self.method} {last.split('-')[0]}"

    @property
    def to_github(self):
        return self.path == "/graphql"

    @property
    def writes(self):
        return "input" in self.body["variables"] if self.to_github else self.method == "POST"


class Services:
    def __init__(self):
        schema()
        self.github = SimulatedGitHub()
        self.cursor = SimulatedCursor(self.github)
        self.settings = FleetSettings(repository="demo/shop", project="demo/1")
        self.requests, self.sleeps = [], []
        self.fault = lambda request: None
        """May return DROP, LOSE, or a reply as (status, body) or (status, body, headers)."""
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.services = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def fail(self, name, fault, times=1):
        """Meet the next requests of that name with a fault."""
        left = [fault] * times
        self.fault = lambda request: left.pop() if left and request.name == name else None

    def run_tick(self, after_request=lambda: None, **settings):
        """A tick, with no process or project around it. `after_request` may kill it or hold it up."""

        def hook(response):
            response.read()
            after_request()

        def client(key):
            headers = {"Authorization": f"Bearer {key}"}
            return httpx2.Client(base_url=self.url, headers=headers, event_hooks={"response": [hook]}, verify=False)

        with client(GITHUB_KEY) as github, client(CURSOR_KEY) as cursor:
            both = [
                Service(name, link, "", self.sleeps.append) for name, link in (("GitHub", github), ("Cursor", cursor))
            ]
            return tick(*both, self.settings._replace(**settings), "Work on the ticket.")

    def tick(self, **settings):
        """The lines of a tick that met no problem."""
        outcome = self.run_tick(**settings)
        assert outcome.problems == []
        return outcome.lines()

    def workers(self, issue):
        return [agent for agent in self.cursor.agents.values() if agent["name"].startswith(f"#{issue['number']} ")]

    def worker(self, issue):
        return self.workers(issue)[-1]

    def prompts(self, issue):
        return [run["_prompt"] for agent in self.workers(issue) for run in agent["_runs"]]

    def block(self, issue):
        return json.loads(issue["body"].rpartition("```json")[2].partition("```")[0])

    def started(self, title="Round totals", body=""):
        issue = self.github.open_issue(title, body)
        self.tick()
        return issue

    def push(self, issue):
        """The worker ends its run with a push, and has a pull request."""
        self.cursor.finish(self.worker(issue), pull=f"Closes #{issue['number']}")
        return self.worker(issue)["_pull"]

    def in_review(self, title="Round totals"):
        issue = self.started(title)
        pull = self.push(issue)
        self.tick()
        return issue, pull

    def answer(self, request, query, key):
        if key != f"Bearer {GITHUB_KEY if request.to_github else CURSOR_KEY}":
            return 401, {"message": "Bad credentials"}
        if not request.to_github:
            return self.cursor.handle(request.method, request.path, query, request.body)
        document, errors = checked(request.body["query"])
        if errors:
            return 200, {"errors": [{"message": error.message} for error in errors]}
        given = {"variable_values": request.body["variables"], "operation_name": request.body["operationName"]}
        result = graphql.execute_sync(schema(), document, self.github.root, field_resolver=_resolve, **given)
        errors = [
            {"message": error.message, "path": error.path}
            | ({"type": error.original_error.kind} if isinstance(error.original_error, ApiError) else {})
            for error in result.errors or ()
        ]
        return 200, {"data": result.data} | ({"errors": errors} if errors else {})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        services, url = self.server.services, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, url.path, json.loads(body or "null"))
        services.requests.append(request)
        reply = fault = services.fault(request)
        if fault in (None, LOSE):
            reply = services.answer(request, dict(parse_qsl(url.query)), self.headers["Authorization"])
        if fault in (DROP, LOSE):
            self.close_connection = True
            return
        status, data, headers = (*reply, {})[:3]
        content = (data if isinstance(data, str) else json.dumps(data)).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = serve

    def log_message(self, *_):
        pass
