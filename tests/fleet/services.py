"""The simulated GitHub, Cursor and Slack behind one loopback server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import httpx2

from padwork.fleet.service import Service
from padwork.fleet.slack.client import Slack
from padwork.fleet.tick import tick
from padwork.workspace.settings import FleetSettings
from tests.fleet.simulated.cursor import SimulatedCursor
from tests.fleet.simulated.github import SimulatedGitHub
from tests.fleet.simulated.queries import execute
from tests.fleet.simulated.slack import SimulatedSlack

GITHUB_KEY = "dummy-github-token"
CURSOR_KEY = "dummy-cursor-key"
SLACK_KEY = "xoxb-dummy-slack-token"
QUIET = ["Nothing to do."]
DROP = "drop the connection before the request is handled"
LOSE = "handle the request and lose the reply"
LIMITED_AS_200 = (200, {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded for user ID 1."}]})
SECONDARY_LIMIT = (403, {"message": "You have exceeded a secondary rate limit."})
TOO_MANY = (429, {"error": {"code": "rate_limit_exceeded", "message": "Too many requests"}})
BAD_GATEWAY = (502, "<html>Bad gateway</html>")


def report(**fields):
    """A worker's final reply."""
    return f"All done.\n```padwork\n{json.dumps(fields)}\n```"


class Request(NamedTuple):
    method: str
    path: str
    body: dict | None

    @property
    def name(self):
        """A GraphQL operation's, a Slack method's, or for Cursor such as "POST runs"."""
        last = self.path.rpartition("/")[2]
        if self.to_slack:
            return last
        return self.body["operationName"] if self.to_github else f"{self.method} {last.split('-')[0]}"

    @property
    def to_github(self):
        return self.path == "/graphql"

    @property
    def to_slack(self):
        return self.path.startswith("/api/")

    @property
    def writes(self):
        if self.to_slack:
            return self.name == "chat.postMessage"
        return "input" in self.body["variables"] if self.to_github else self.method == "POST"


class _WatchedSlack(Slack):
    def _call(self, *args, **arguments):
        reply = super()._call(*args, **arguments)
        self.after_request()
        return reply


class Services:
    def __init__(self):
        self.github = SimulatedGitHub()
        self.cursor = SimulatedCursor(self.github)
        self.slack = SimulatedSlack()
        self.slack_key = SLACK_KEY
        self.use_schema = True
        self.role = "Work on the ticket."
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

    def run_tick(self, after_request=lambda: None, dry_run=False, **settings):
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
            settings = self.settings._replace(**settings)
            slack = None
            if settings.slack_channel:
                slack = _WatchedSlack(self.slack_key, f"{self.url}/api", settings.slack_channel, 30, self.sleeps.append)
                slack.after_request = after_request
            return tick(*both, settings, self.role, slack=slack, dry_run=dry_run)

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
        if request.to_slack:
            if key != f"Bearer {self.slack_key}":
                return 200, {"ok": False, "error": "invalid_auth"}
            return 200, self.slack.handle(request.name, query | request.body)
        if key != f"Bearer {GITHUB_KEY if request.to_github else CURSOR_KEY}":
            return 401, {"message": "Bad credentials"}
        if not request.to_github:
            return self.cursor.handle(request.method, request.path, query, request.body)
        return 200, execute(self.github.root, request.body, self.use_schema)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        services, url = self.server.services, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_a_form = self.headers.get_content_type() == "application/x-www-form-urlencoded"
        data = dict(parse_qsl(body.decode())) if is_a_form else json.loads(body or "null")
        request = Request(self.command, url.path, data)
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
