"""Cursor's Cloud Agents API, v1."""

import re
from collections.abc import Iterator
from itertools import takewhile
from urllib.parse import quote

from padwork.fleet.github import Board
from padwork.fleet.service import Json, Service, ServiceRefused
from padwork.fleet.ticket import Ticket, Worker

KEY_NAMES = ("PADWORK_CURSOR_KEY", "CURSOR_API_KEY")
KEY_HELP = "set CURSOR_API_KEY to a key from Cursor's dashboard, of an account that is connected to the repository."
MAX_PAGES = 5
_FIXES = {
    "invalid_model": "correct `model` under [fleet] in .padwork/config.toml.",
    "usage_limit_exceeded": "raise the spending limit in Cursor's dashboard.",
    "repository_access": "give Cursor's GitHub app access to the repository.",
    "integration_not_connected": "connect GitHub in Cursor's dashboard.",
}


class Cursor:
    """One board's workers. A worker that is stopped is archived, so the unarchived ones are those still in play."""

    def __init__(self, service: Service, board_name: str) -> None:
        self._service = service
        self._board_name = board_name.lower()
        self._unarchived: set[str] = set()
        self.has_listed_all = True
        """False if `attempts` read only the newest of the account's agents."""

    def attempts(self, repository_id: str) -> dict[int, int]:
        """Return the attempt in play for each ticket that has one. This finds a card that was dragged out."""
        found: dict[int, int] = {}
        agents = list(self._pages("?limit=100&includeArchived=false"))
        self.has_listed_all = len(agents) < MAX_PAGES * 100
        for agent in agents:
            name = re.match(rf"#(\d+) try (\d+) on {re.escape(self._board_name)}:", agent.get("name") or "")
            if not name:
                continue
            number = int(name[1])
            attempt = int(name[2])
            if agent.get("id") != Ticket(repository_id, number).worker_id(attempt):
                continue
            found.setdefault(number, attempt)
            if agent.get("status") != "ARCHIVED":  # as one that expired is shown
                self._unarchived.add(agent["id"])
        return found

    def worker(self, ticket: Ticket, attempt: int) -> Worker | None:
        agent = ticket.worker_id(attempt)
        try:
            # In this order: no run can start after archiving, so "archived and not busy" is final.
            archived = agent not in self._unarchived and self._call("GET", f"/{agent}")["status"] == "ARCHIVED"
            runs = self._latest_runs(agent)
        except ServiceRefused as error:
            if error.code == "agent_not_found":
                return None
            raise
        latest = runs[0]
        run_ids = tuple(run["id"] for run in runs)
        return Worker(agent, attempt, archived, latest["id"], latest["status"], _branch(latest), run_ids)

    def results(self, worker: Worker, since: str) -> tuple[str, ...]:
        """Return the final replies of the runs that ended after the run `since`."""
        runs = list(takewhile(lambda run: run != since, worker.runs))
        ended = runs[1:] if worker.busy else runs
        return tuple(str(self._call("GET", f"/{worker.id}/runs/{run}").get("result") or "") for run in ended)

    def all_runs(self, agent: str) -> list[Json]:
        """Return the agent's runs with their replies, oldest first. A deleted agent has none."""
        newest_first = list(self._pages(f"/{agent}/runs?limit=100", unless=("agent_not_found",)))
        return [self._call("GET", f"/{agent}/runs/{run['id']}") for run in reversed(newest_first)]

    def launch(self, ticket: Ticket, attempt: int, prompt: str, board: Board, pull_url: str, model: str) -> str:
        """Return the id of the first run, or nothing if this attempt was launched before."""
        # Left to itself, Cursor can fail to find the default branch, and only a merge into that one closes the issue.
        start = {"prUrl": pull_url} if pull_url else {"startingRef": board.base}
        body = {
            "agentId": ticket.worker_id(attempt),
            "name": _cut(f"#{ticket.number} try {attempt} on {self._board_name}: {ticket.title}", 100),
            "prompt": {"text": prompt},
            "repos": [{"url": board.repository_url, **start}],
            "workOnCurrentBranch": bool(pull_url),
            "autoCreatePR": not pull_url,
        }
        if model:
            body["model"] = {"id": model}
        return self._start_run("", body, unless=("agent_id_conflict",))

    def follow_up(self, agent: str, prompt: str) -> str:
        """Return the id of the new run, or nothing if someone else has just started or stopped the worker."""
        return self._start_run(f"/{agent}/runs", {"prompt": {"text": prompt}}, unless=("agent_busy", "agent_archived"))

    def stop(self, worker: Worker) -> bool:
        """Cancel and archive the worker. Return False if its run ended, or another began, since it was read."""
        if worker.busy and not self._cancel(worker.id, worker.run):
            return False
        self._call("POST", f"/{worker.id}/archive")
        self._unarchived.discard(worker.id)
        latest = self._latest_runs(worker.id)[0]["id"]
        if latest == worker.run:
            return True
        self._cancel(worker.id, latest)
        return False

    def _cancel(self, agent: str, run: str) -> bool:
        return bool(self._call("POST", f"/{agent}/runs/{run}/cancel", unless=("run_not_cancellable",)))

    def _latest_runs(self, agent: str) -> list[Json]:
        """Return them newest first. An agent whose first run is not listed yet counts as busy."""
        return self._call("GET", f"/{agent}/runs?limit=20")["items"] or [{"id": "", "status": "CREATING"}]

    def _pages(self, path: str, unless: tuple[str, ...] = ()) -> Iterator[Json]:
        after = ""
        for _ in range(MAX_PAGES):
            page = self._call("GET", path + after, unless=unless)
            if page:
                yield from (item for item in page["items"] if isinstance(item, dict))
            if not page.get("nextCursor"):
                return
            after = f"&cursor={quote(page['nextCursor'], safe='')}"

    def _start_run(self, path: str, body: object, unless: tuple[str, ...]) -> str:
        reply = self._call("POST", path, body, unless)
        return str(reply["run"]["id"]) if reply else ""

    def _call(self, method: str, path: str, body: object = None, unless: tuple[str, ...] = ()) -> Json:
        """Return the reply, which is empty for the error codes in `unless`."""
        status, data = self._service.send(method, f"/v1/agents{path}", body, repeatable=body is None)
        if status < 400:
            return data
        error = data["error"] if isinstance(data.get("error"), dict) else data
        code = str(error.get("code") or status)
        if code in unless:
            return {}
        message = error.get("message") or data.get("error")
        fix = _FIXES.get(code, "look in Cursor's dashboard.")
        if "verify existence of branch" in str(message):  # so it reports a repository that its app cannot see
            fix = _FIXES["repository_access"]
        raise ServiceRefused(f"Cursor refused ({code}): {message}", fix, code=code)


def _branch(run: Json) -> str:
    """Return the last branch that the agent pushed, preferring one that has a pull request."""
    pushed = [entry for entry in (run.get("git") or {}).get("branches") or () if entry.get("branch")]
    if not pushed:
        return ""
    with_a_pull = [entry for entry in pushed if entry.get("prUrl")]
    return str((with_a_pull or pushed)[-1]["branch"])


def _cut(text: str, units: int) -> str:
    """Return at most so many UTF-16 units, the strictest way to count characters."""
    return text.encode("utf-16-le", "replace")[: 2 * units].decode("utf-16-le", "ignore")
