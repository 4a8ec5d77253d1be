"""Sending the operations in this folder's `.graphql` files to GitHub."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from padwork.fleet.service import Json, Service, ServiceRefused
from padwork.workspace.errors import ErrorKind

KEY_NAMES = ("PADWORK_GITHUB_TOKEN", "GITHUB_TOKEN", "GH_TOKEN")
KEY_HELP = (
    "set PADWORK_GITHUB_TOKEN to a classic token with the scopes `repo` and `project`, of an account with write access"
    " to the repository and the board. A GitHub App's token also serves for an organisation's board. An Action's own"
    " GITHUB_TOKEN cannot reach a board, and a fine-grained token cannot read checks or a user's board."
)
CHANGES = "changes"


class GraphReply(NamedTuple):
    data: Json
    """What does not exist is None."""
    node_errors: list[Json]
    """The errors that spoil one node of a list, and leave the others sound."""

    def errors_in(self, *path: str | int) -> list[Json]:
        return [error for error in self.node_errors if tuple(error["path"][: len(path)]) == path]

    def whole(self) -> Json:
        """Return the data, or raise if any of it is spoiled."""
        if self.node_errors:
            raise _refusal(self.node_errors[0], 200)
        return self.data


def execute(service: Service, document: str, operation: str, variables: Json) -> GraphReply:
    is_query = document != CHANGES
    body = {"query": _source(document), "operationName": operation, "variables": variables}
    status, reply = service.send("POST", "/graphql", body, repeatable=is_query)
    errors = [error for error in reply.get("errors") or () if not (is_query and error.get("type") == "NOT_FOUND")]
    for error in errors:
        if not _is_in_a_node(error):
            raise _refusal(error, status)
    if not reply.get("data"):
        raise _refusal(errors[0] if errors else reply, status)
    return GraphReply(reply["data"], errors)


@cache
def _source(document: str) -> str:
    return Path(__file__).with_name(f"{document}.graphql").read_text(encoding="utf-8")


def _is_in_a_node(error: Json) -> bool:
    return any(isinstance(step, int) or step == "issue" for step in error.get("path") or ())


def _refusal(error: Json, status: int) -> ServiceRefused:
    cause = f"GitHub refused: {error.get('message', f'HTTP {status}')}"
    is_denied = status == 403 or error.get("type") in ("FORBIDDEN", "INSUFFICIENT_SCOPES")
    # One node's fault is not the token's, except that a fine-grained token can read no pull request's checks.
    if is_denied and (not _is_in_a_node(error) or "statusCheckRollup" in error["path"]):
        return ServiceRefused(cause, KEY_HELP, ErrorKind.BAD_KEY)
    return ServiceRefused(cause, "try again; if it lasts, look at the issue and the board on GitHub.")
