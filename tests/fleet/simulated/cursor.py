"""Cursor's Cloud Agents API v1, simulated from its documentation. A run lasts until the caller finishes it."""

import re
from collections.abc import Mapping
from typing import Any

from tests.fleet.simulated.github import URL, Json, SimulatedGitHub

RUNNING = ("CREATING", "RUNNING")
_ROUTE = re.compile(r"/v1/agents(?:/(?P<agent>[^/]+)(?:/runs/(?P<run>[^/]+))?(?:/(?P<verb>runs|cancel|archive))?)?")


class SimulatedCursor:
    """Keys that start with an underscore are the simulation's own."""

    def __init__(self, github: SimulatedGitHub) -> None:
        self.github = github
        self.agents: dict[str, Json] = {}

    def finish(self, agent: Json, result: str = "Done.", *, pull: str | None = None, status: str = "FINISHED") -> None:
        """End the run. With `pull`, the agent has pushed; that is the description if it had no pull request yet."""
        agent["_runs"][-1].update(status=status, result=result)
        if pull is None:
            return
        if agent["_pull"] and agent["_pull"]["state"] == "OPEN":
            self.github.push(agent["_pull"])
        else:
            agent["_pull"] = self.github.open_pull(f"cursor/work-{agent['id'][3:11]}", pull)
        pushed = {"branch": agent["_pull"]["headRefName"], "prUrl": agent["_pull"]["url"]}
        agent["_branches"] = [{"repoUrl": URL.removeprefix("https://"), **pushed}]

    def handle(self, method: str, path: str, query: Mapping[str, str], body: Any) -> tuple[int, Json]:
        route = _ROUTE.fullmatch(path)
        if not route or not 1 <= int(query.get("limit", 20)) <= 100:
            return _error(400, "validation_error")
        if not route["agent"]:
            everyone = query.get("includeArchived") != "false"
            listed = [_shown(agent) for agent in self.agents.values() if everyone or agent["status"] != "ARCHIVED"]
            return self._create(body) if method == "POST" else _page(listed, query)
        if not (agent := self.agents.get(route["agent"])):
            return _error(404, "agent_not_found")
        run = next((run for run in agent["_runs"] if run["id"] == route["run"]), None)
        git = {"git": {"branches": agent["_branches"]}} if agent["_branches"] else {}
        match method, route["verb"], run:
            case _, _, None if route["run"]:
                return _error(404, "run_not_found")
            case "GET", "runs", None:
                return _page([{"id": run["id"], "status": run["status"], **git} for run in agent["_runs"]], query)
            case "GET", None, _:
                return 200, _shown(run) | git if run else _shown(agent)
            case "POST", "runs", None:
                return self._start(agent, body)
            case "POST", "cancel", dict(run):
                if run["status"] not in RUNNING:
                    return _error(409, "run_not_cancellable")
                run["status"] = "CANCELLED"
                return 200, {"id": run["id"]}
            case "POST", "archive", None:
                agent["status"] = "ARCHIVED"
                return 200, {"id": agent["id"]}
        return _error(400, "validation_error")

    def _create(self, body: Json) -> tuple[int, Json]:
        well_formed = re.fullmatch(r"bc-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", body["agentId"])
        if not well_formed or len(body["name"]) > 100 or "envVars" in body or body["repos"][0]["url"] != URL:
            return _error(400, "validation_error")
        if body["agentId"] in self.agents:
            return _error(409, "agent_id_conflict")
        wanted = body.get("workOnCurrentBranch") and body["repos"][0].get("prUrl")
        pull = next((pull for pull in self.github.pulls if pull["url"] == wanted), None)
        agent = {"id": body["agentId"], "name": body["name"], "status": "ACTIVE", "_request": body, "_pull": pull}
        self.agents[agent["id"]] = agent = agent | {"_runs": [], "_branches": []}
        return 201, self._start(agent, body)[1] | {"agent": _shown(agent)}

    def _start(self, agent: Json, body: Json) -> tuple[int, Json]:
        if agent["status"] == "ARCHIVED":
            return _error(409, "agent_archived")
        if is_running(agent):
            return _error(409, "agent_busy")
        run = {"id": f"run-{agent['id'][3:-2]}{len(agent['_runs']):02x}", "agentId": agent["id"], "status": "CREATING"}
        agent["_runs"].append(run | {"_prompt": body["prompt"]["text"]})
        agent["latestRunId"] = run["id"]
        return 201, {"run": run}


def is_running(agent: Json) -> bool:
    return any(run["status"] in RUNNING for run in agent["_runs"])


def _shown(record: Json) -> Json:
    return {name: value for name, value in record.items() if not name.startswith("_")}


def _page(oldest_first: list[Json], query: Mapping[str, str]) -> tuple[int, Json]:
    start = int(query.get("cursor", 0))
    end = start + int(query.get("limit", 20))
    return 200, {"items": oldest_first[::-1][start:end]} | ({"nextCursor": str(end)} if end < len(oldest_first) else {})


def _error(status: int, code: str) -> tuple[int, Json]:
    return status, {"error": {"code": code, "message": code.replace("_", " ").capitalize() + "."}}
