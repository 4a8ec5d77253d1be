"""The conversations on issues and pull requests, read whole, and who may steer a worker."""

from collections.abc import Iterable, Iterator, Sequence

from padwork.fleet.ci import latest_jobs
from padwork.fleet.github import WRITE_ACCESS, GitHub
from padwork.fleet.marks import Notice, notices
from padwork.fleet.service import Json, Unavailable
from padwork.fleet.ticket import Comment, Pull, Ticket
from padwork.workspace.errors import ErrorKind, PadError

BATCH = 50


class Conversations:
    """It remembers what it has read, so it lives for one tick or one command."""

    def __init__(self, github: GitHub) -> None:
        self._github = github
        self._nodes: dict[str, Json] = {}
        self._may_write: dict[str, bool] = {}
        self._knows_everyone = False

    def prefetch(self, ids: Iterable[str]) -> None:
        """Read many at once. If that fails, each is read alone when asked for, and only the broken one fails again."""
        wanted = [node_id for node_id in ids if node_id]
        for start in range(0, len(wanted), BATCH):
            batch = wanted[start : start + BATCH]
            try:
                self._nodes.update(zip(batch, self._read(batch), strict=False))
            except Unavailable:
                raise
            except PadError:
                continue

    def comments(self, ticket: Ticket) -> tuple[Comment, ...]:
        return tuple(_comments(self._all_pages(self._node(ticket.id), "comments"), "on the issue"))

    def trusted_comments(self, ticket: Ticket) -> list[Comment]:
        """Return the issue's comments by the token's own account and by people with write access."""
        return [comment for comment in self.comments(ticket) if self.is_trusted(comment)]

    def notices(self, ticket: Ticket) -> list[Notice]:
        """Return what ticks have said on the issue. They may run under another account, such as an app's."""
        return notices(comment for comment in self.comments(ticket) if comment.by_a_bot or self.is_trusted(comment))

    def pull(self, pull_id: str, branch: str) -> Pull | None:
        """Return the pull request with this id, if it is indeed this branch's."""
        node = self._node(pull_id) if pull_id else {}
        if node.get("headRefName") != branch or node["isCrossRepository"]:
            return None
        if node["repository"]["id"] != self._github.board.repository_id:
            return None
        jobs = self._all_pages(node, "statusCheckRollup", "contexts") if node["statusCheckRollup"] else []
        return Pull(
            id=node["id"],
            url=node["url"],
            state=node["state"],
            body=node["body"],
            base=node["baseRefName"],
            head=node["headRefOid"],
            is_draft=node["isDraft"],
            is_behind=self._is_behind(node),
            mergeable=node["mergeable"],
            jobs=latest_jobs(jobs),
            comments=tuple(self._pull_comments(node)),
        )

    def find_pull(self, branch: str) -> Pull | None:
        """Return the branch's open pull request, or else its latest."""
        nodes = self._github.query("conversations", "Pulls", branch=branch)["repository"]["pullRequests"]["nodes"]
        newest_first = [node for node in nodes if node and not node["isCrossRepository"]]
        if not newest_first:
            return None
        still_open = [node for node in newest_first if node["state"] == "OPEN"]
        return self.pull((still_open or newest_first)[0]["id"], branch)

    def is_trusted(self, comment: Comment, bots: Iterable[str] = ()) -> bool:
        """Tell whether a comment may reach a worker. `bots` names the bots that are admitted."""
        if comment.ours:
            return True
        if comment.by_a_bot:
            return comment.author.removesuffix("[bot]") in {bot.lower().removesuffix("[bot]") for bot in bots}
        return self.may_write(comment.author)

    def may_write(self, login: str) -> bool:
        """Being a member or a collaborator is not enough: either may have only read access."""
        if login not in self._may_write and not self._knows_everyone:
            self._note_access(self._github.query("conversations", "Collaborator", login=login))
        return self._may_write.setdefault(login, False)

    def require_approved(self, ticket: Ticket) -> None:
        """Call it before saving or moving a ticket too: either would make the author's change look approved."""
        if ticket.edited_by and not self.may_write(ticket.edited_by):
            cause = f"{ticket.edited_by} has no write access, and nobody has approved their latest change to the issue."
            fix = "read its title, body and block. To approve them, drag the card to another column and then to Ready."
            raise PadError(cause, fix, ErrorKind.NOT_READY)

    def _is_behind(self, pull: Json) -> bool:
        if pull["baseRefName"] != self._github.board.base:
            return bool(pull["mergeStateStatus"] == "BEHIND")
        comparison = (pull["headRef"] or {}).get("compare") or {}
        return bool(comparison.get("aheadBy"))

    def _pull_comments(self, pull: Json) -> Iterator[Comment]:
        yield from _comments(self._all_pages(pull, "comments"), "on the pull request")
        for review in _comments(self._all_pages(pull, "reviews"), "in a review"):
            yield review._replace(is_review=True)
        for thread in self._all_pages(pull, "reviewThreads"):
            if thread["isResolved"]:
                continue
            place = f"on {thread['path']!r}"
            if thread["line"]:
                place += f", line {thread['line']}"
            nodes = self._all_pages(thread, "comments")
            for comment in _comments(nodes, place):
                yield comment._replace(is_review=comment.id == nodes[0]["id"])

    def _all_pages(self, node: Json, *path: str) -> list[Json]:
        """Return every item of a connection. The variable for its cursor has the connection's name."""
        found: list[Json] = []
        while True:
            page = node
            for step in path:
                page = page[step]
            found += filter(None, page["nodes"])
            if not page["pageInfo"]["hasNextPage"]:
                return found
            [node] = self._read([node["id"]], **{path[-1]: page["pageInfo"]["endCursor"]})

    def _node(self, node_id: str) -> Json:
        if node_id not in self._nodes:
            [self._nodes[node_id]] = self._read([node_id])
        return self._nodes[node_id]

    def _read(self, ids: Sequence[str], **cursors: str) -> list[Json]:
        data = self._github.query("conversations", "Threads", ids=ids, base=self._github.board.base, **cursors)
        self._note_access(data)
        collaborators = data["repository"]["collaborators"]
        self._knows_everyone = bool(collaborators) and not collaborators["pageInfo"]["hasNextPage"]
        return [node or {} for node in data["nodes"]]

    def _note_access(self, data: Json) -> None:
        collaborators = data["repository"]["collaborators"] or {"edges": []}
        for edge in collaborators["edges"]:
            self._may_write[edge["node"]["login"].lower()] = edge["permission"] in WRITE_ACCESS


def _comments(nodes: Iterable[Json], place: str) -> Iterator[Comment]:
    """Leave out what is hidden, what is still a draft, and what a deleted account wrote."""
    for node in nodes:
        if not node["author"] or node["isMinimized"] or node.get("state") == "PENDING":
            continue
        author = node["author"]["login"].lower()
        if node["author"]["__typename"] == "Bot":
            author += "[bot]"
        yield Comment(
            node["id"], author, node["body"], node["url"], place, node["createdAt"], ours=node["viewerDidAuthor"]
        )
