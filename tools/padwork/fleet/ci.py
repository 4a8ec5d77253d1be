"""A commit's CI jobs, from GitHub's two kinds of record: check runs and commit statuses."""

from collections.abc import Iterable

from padwork.fleet.service import Json
from padwork.fleet.ticket import CiJob, CiState
from padwork.workspace.text import non_empty

_STATES = {
    **dict.fromkeys(["SUCCESS", "NEUTRAL", "SKIPPED"], CiState.PASSED),
    **dict.fromkeys(["FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE"], CiState.FAILED),
    **dict.fromkeys(["CANCELLED", "STALE"], CiState.CANCELLED),
}


def latest_jobs(nodes: Iterable[Json]) -> tuple[CiJob, ...]:
    """Return the newest run of each workflow and name. GitHub also lists the runs that these superseded."""
    oldest_first = sorted(nodes, key=lambda node: (node.get("databaseId") or 0, node.get("startedAt") or ""))
    latest = {}
    for node in oldest_first:
        job = _job(node)
        latest[_workflow(node), job.name] = job
    return tuple(latest.values())


def _job(node: Json) -> CiJob:
    result = node.get("conclusion") or node.get("state") or ""
    details = non_empty(*(node.get(field) for field in ("title", "description", "detailsUrl", "targetUrl")))
    return CiJob(node.get("name") or node["context"], _STATES.get(result, CiState.RUNNING), "\n".join(details))


def _workflow(node: Json) -> str:
    """Return the name of the job's workflow or, outside GitHub Actions, of its app."""
    suite = node.get("checkSuite") or {}
    if suite.get("workflowRun"):
        return str(suite["workflowRun"]["workflow"]["name"])
    return str((suite.get("app") or {}).get("slug", ""))
