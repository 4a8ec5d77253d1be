"""Cursor's Cloud Agents API, v1."""

import re
from itertools import takewhile
from typing import Any
from urllib.parse import quote

from padwork.fleet.github import Board
from padwork.fleet.service import Refused, Service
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

    def __init__(self, service: Service, board: str) -> None:
        self._service = service
        self._board = board.lower()
        self._unarchived: set[str] = set()

    def attempts(self, repository_id: str) -> dict[int, int]:
        """The attempt in play for each ticket that has one. This finds a card that was dragged out, wherever to."""
        found: dict[int, int] = {}
        after = ""
        for _ in range(MAX_PAGES):
            page = self._call("GET", f"?limit=100&includeArchived=false{after}")
            for agent in page["items"]:
                named = re.match(rf"#(\d+) try (\d+) on {re.escape(self._board)}:", agent.get("name") or "")
                if named and agent["id"] == Ticket(repository_id, int(named[1])).worker_id(int(named[2])):
                    found.setdefault(int(named[1]), int(named[2]))
                    if agent.get("status") != "ARCHIVED":  # as one that expired is shown
                        self._unarchived.add(agent["id"])
            if not page.get("nextCursor"):
                break
            after = f"&cursor={quote(page['nextCursor'], safe='')}"
        return found

    def worker(self, ticket: Ticket, attempt: int) -> Worker | None:
        agent = ticket.worker_id(attempt)
        try:
            # In this order: no run can start after archiving, so "archived and not busy" is final.
            archived = agent not in self._unarchived and self._call("GET", f"/{agent}")["status"] == "ARCHIVED"
            runs = self._runs(agent)
        except Refused as error:
            if error.code == "agent_not_found":
                return None
            raise
        pushed = [entry for entry in (runs[0].get("git") or {}).get("branches") or () if entry.get("branch")]
        branch = sorted(pushed, key=lambda entry: bool(entry.get("prUrl")))[-1]["branch"] if pushed else ""
        return Worker(
            agent, attempt, archived, runs[0]["id"], runs[0]["status"], branch, tuple(run["id"] for run in runs)
        )

    def results(self, worker: Worker, since: str) -> tuple[str, ...]:
        """The final replies of the runs that ended after the run `since`."""
        runs = list(takewhile(lambda run: run != since, worker.runs))[worker.busy :]
        return tuple(str(self._call("GET", f"/{worker.id}/runs/{run}").get("result") or "") for run in runs)

    def launch(self, ticket: Ticket, attempt: int, prompt: str, board: Board, pull_url: str, model: str) -> str:
        """The id of the first run, or nothing if this attempt was launched before."""
        # Left to itself, Cursor can fail to find the default branch, and only a merge into that one closes the issue.
        start = {"prUrl": pull_url} if pull_url else {"startingRef": board.base}
        body = {
            "agentId": ticket.worker_id(attempt),
            "name": _cut(f"#{ticket.number} try {attempt} on {self._board}: {ticket.title}", 100),
            "prompt": {"text": prompt},
            "repos": [{"url": board.repository_url, **start}],
            "workOnCurrentBranch": bool(pull_url),
            "autoCreatePR": not pull_url,
        } | ({"model": {"id": model}} if model else {})
        return self._start_run("", body, unless=("agent_id_conflict",))

    def nudge(self, agent: str, prompt: str) -> str:
        """The id of the new run, or nothing if someone else has just started or stopped the worker."""
        return self._start_run(f"/{agent}/runs", {"prompt": {"text": prompt}}, unless=("agent_busy", "agent_archived"))

    def stop(self, worker: Worker) -> bool:
        """False if its run ended, or another began, since it was read."""
        if worker.busy and not self._cancel(worker):
            return False
        self._call("POST", f"/{worker.id}/archive")
        self._unarchived.discard(worker.id)
        latest = self._runs(worker.id)[0]["id"]
        if latest != worker.run:
            self._cancel(worker._replace(run=latest))
        return bool(latest == worker.run)

    def _cancel(self, worker: Worker) -> bool:
        return bool(self._call("POST", f"/{worker.id}/runs/{worker.run}/cancel", unless=("run_not_cancellable",)))

    def _runs(self, agent: str) -> list[dict[str, Any]]:
        """Newest first. An agent whose first run is not listed yet counts as busy."""
        return self._call("GET", f"/{agent}/runs?limit=20")["items"] or [{"id": "", "status": "CREATING"}]

    def _start_run(self, path: str, body: object, unless: tuple[str, ...]) -> str:
        reply = self._call("POST", path, body, unless)
        return str(reply["run"]["id"]) if reply else ""

    def _call(self, method: str, path: str, body: object = None, unless: tuple[str, ...] = ()) -> dict[str, Any]:
        """The reply, which is empty for the error codes in `unless`."""
        status, data = self._service.send(method, f"/v1/agents{path}", body, repeatable=body is None)
        if status < 400:
            return data
        error = data["error"] if isinstance(data.get("error"), dict) else data
        code, said = str(error.get("code") or status), error.get("message") or data.get("error")
        if code in unless:
            return {}
        # A repository that Cursor's app cannot see is reported as a fault in the branch.
        kind = "repository_access" if "verify existence of branch" in str(said) else code
        raise Refused(f"Cursor refused ({code}): {said}", _FIXES.get(kind, "look in Cursor's dashboard."), code)


def _cut(text: str, units: int) -> str:
    """At most so many UTF-16 units, the strictest way to count characters."""
    return text.encode("utf-16-le", "replace")[: 2 * units].decode("utf-16-le", "ignore")
