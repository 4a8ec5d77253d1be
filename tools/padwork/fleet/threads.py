"""The conversation on issues and pull requests, read whole, and who may steer a worker."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

from padwork.fleet.github import WRITE_ACCESS, GitHub, Json
from padwork.fleet.service import Unavailable
from padwork.fleet.ticket import Comment, Pull, Ticket
from padwork.workspace.errors import PadError

BATCH = 50
_FAILED = ("FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE")


class Threads:
    """Remembers what it has read, so it lives for one tick."""

    def __init__(self, github: GitHub) -> None:
        self._github = github
        self._nodes: dict[str, Json] = {}
        self._may_write: dict[str, bool] = {}
        self._knows_everyone = False

    def prefetch(self, ids: Sequence[str]) -> None:
        """Read many at once. If that fails, each is read alone when asked for, and only the broken one fails again."""
        for start in range(0, len(ids), BATCH):
            batch = ids[start : start + BATCH]
            try:
                self._nodes.update(zip(batch, self._read(batch), strict=False))
            except Unavailable:
                raise
            except PadError:
                continue

    def comments(self, ticket: Ticket) -> tuple[Comment, ...]:
        return tuple(_comments(self._all(self._node(ticket.id), "comments"), "on the issue"))

    def pull(self, pull_id: str, branch: str) -> Pull | None:
        """The pull request with this id, if it is indeed this branch's."""
        node = self._node(pull_id) if pull_id else {}
        if node.get("headRefName") != branch or node["isCrossRepository"]:
            return None
        if node["repository"]["id"] != self._github.board.repository_id:
            return None
        lead = ((node["headRef"] or {}).get("compare") or {}).get("aheadBy")
        behind = lead if node["baseRefName"] == self._github.board.base else node["mergeStateStatus"] == "BEHIND"
        return Pull(
            *(node["id"], node["url"], node["state"], node["body"], branch, node["baseRefName"], node["headRefOid"]),
            behind=bool(behind),
            conflict=node["mergeable"] == "CONFLICTING",
            failed_checks=tuple(self._failed_checks(node)),
            comments=tuple(self._reviews(node)),
        )

    def find_pull(self, branch: str) -> Pull | None:
        """The branch's open pull request, else its latest."""
        nodes = self._github.query("threads", "Pulls", branch=branch)["repository"]["pullRequests"]["nodes"]
        own = [node for node in nodes if node and not node["isCrossRepository"]]
        return self.pull(min(own, key=lambda node: node["state"] != "OPEN")["id"], branch) if own else None

    def writers(self, authors: Iterable[str]) -> frozenset[str]:
        """Those with write access. Being a member or a collaborator is not enough: either may have only read access."""
        people = sorted({author for author in authors if author and not author.endswith("[bot]")})
        for login in people:
            if login not in self._may_write and not self._knows_everyone:
                self._note_access(self._github.query("threads", "Collaborator", login=login))
                self._may_write.setdefault(login, False)
        return frozenset(login for login in people if self._may_write.get(login))

    def require_approved(self, ticket: Ticket) -> None:
        """Call it before saving or moving a ticket too: either would make the author's change look approved."""
        if ticket.edited_by and not self.writers([ticket.edited_by]):
            cause = (
                f"{ticket.edited_by} has no write access, and wrote in the issue what no drag to Ready has approved."
            )
            raise PadError(cause, "read its title, body and block; to approve them, drag the card to Ready afresh.")

    def _failed_checks(self, pull: Json) -> Iterator[tuple[str, str]]:
        for check in self._all(pull, "statusCheckRollup", "contexts") if pull["statusCheckRollup"] else ():
            if (check.get("conclusion") or check.get("state")) in _FAILED:
                said = filter(None, map(check.get, ("title", "description", "detailsUrl", "targetUrl")))
                yield check.get("name") or check["context"], "\n".join(said)

    def _reviews(self, pull: Json) -> Iterator[Comment]:
        yield from _comments(self._all(pull, "comments"), "on the pull request")
        yield from (comment._replace(review=True) for comment in _comments(self._all(pull, "reviews"), "in a review"))
        for thread in self._all(pull, "reviewThreads"):
            if not thread["isResolved"]:
                place = f"on {thread['path']!r}" + (f", line {thread['line']}" if thread["line"] else "")
                nodes = self._all(thread, "comments")
                yield from (said._replace(review=said.id == nodes[0]["id"]) for said in _comments(nodes, place))

    def _all(self, node: Json, *path: str) -> list[Json]:
        """Every page of a connection. The variable for its cursor has the connection's name."""
        found: list[Json] = []
        while True:
            page = reduce(dict.__getitem__, path, node)
            found += filter(None, page["nodes"])
            if not page["pageInfo"]["hasNextPage"]:
                return found
            [node] = self._read([node["id"]], **{path[-1]: page["pageInfo"]["endCursor"]})

    def _node(self, node_id: str) -> Json:
        if node_id not in self._nodes:
            [self._nodes[node_id]] = self._read([node_id])
        return self._nodes[node_id]

    def _read(self, ids: Sequence[str], **cursors: str) -> list[Json]:
        data = self._github.query("threads", "Threads", ids=ids, base=self._github.board.base, **cursors)
        self._knows_everyone = not self._note_access(data)
        return [node or {} for node in data["nodes"]]

    def _note_access(self, data: Json) -> bool:
        """True if there are more collaborators than these."""
        page = data["repository"]["collaborators"] or {"edges": [], "pageInfo": {"hasNextPage": True}}
        self._may_write |= {edge["node"]["login"].lower(): edge["permission"] in WRITE_ACCESS for edge in page["edges"]}
        return bool(page["pageInfo"]["hasNextPage"])


def _comments(nodes: Iterable[Json], place: str) -> Iterator[Comment]:
    """Less what is hidden, what is still a draft, and what a deleted account wrote."""
    for node in nodes:
        if node["author"] and not node["isMinimized"] and node.get("state") != "PENDING":
            author = node["author"]["login"].lower() + ("[bot]" if node["author"]["__typename"] == "Bot" else "")
            yield Comment(node["id"], author, node["body"], node["url"], place, ours=node["viewerDidAuthor"])
