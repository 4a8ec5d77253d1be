"""What a ticket's merged pull requests changed, as the commits before and after each merge."""

from padwork.checkout.trees import Work
from padwork.fleet.block import salvage_block
from padwork.fleet.github import GitHub
from padwork.fleet.service import Json
from padwork.fleet.ticket import Ticket
from padwork.workspace.text import non_empty


def merged_work(github: GitHub, ticket: Ticket) -> list[Work]:
    """Return the work of the worker's pull request and of any other that closed the issue, oldest first."""
    data = github.query("merges", "Merges", number=ticket.number, pulls=non_empty(salvage_block(ticket).pr_id))
    closing = data["repository"]["issue"]["closedByPullRequestsReferences"]["nodes"]
    merged = {
        pull["id"]: pull
        for pull in [*closing, *data["nodes"]]
        if pull and pull["mergeCommit"] and pull["repository"]["id"] == ticket.repository_id
    }
    oldest_first = sorted(merged.values(), key=lambda pull: pull["mergedAt"])
    return [Work(_commit_before(pull), pull["mergeCommit"]["oid"]) for pull in oldest_first]


def _commit_before(pull: Json) -> str:
    """Return the base branch's commit before the merge, or nothing when it is too far back to be found."""
    parents = pull["mergeCommit"]["parents"]["nodes"]
    if len(parents) == 2:
        return str(parents[0]["oid"])
    # A squash added one commit, and a rebase may have added many.
    for commit in pull["mergeCommit"]["history"]["nodes"][1:]:
        if pull["id"] not in [other["id"] for other in commit["associatedPullRequests"]["nodes"] if other]:
            return str(commit["oid"])
    return ""
