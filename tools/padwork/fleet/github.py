"""The board and its issues, through GitHub's GraphQL API."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from padwork.fleet.service import Refused, Service
from padwork.fleet.ticket import Column, Ticket
from padwork.workspace.errors import PadError
from padwork.workspace.settings import SETTINGS_FILE, FleetSettings

KEY_NAMES = ("PADWORK_GITHUB_TOKEN", "GITHUB_TOKEN", "GH_TOKEN")
KEY_HELP = (
    "set PADWORK_GITHUB_TOKEN to a classic token with the scopes `repo` and `project`, of an account with write access"
    " to the repository and the board. A GitHub App's token also serves for an organisation's board. An Action's own"
    " GITHUB_TOKEN cannot reach a board, and a fine-grained token cannot read checks or a user's board."
)
WRITE_ACCESS = ("WRITE", "MAINTAIN", "ADMIN")
_COLUMNS = {column.lower(): column for column in Column}

Json = dict[str, Any]


class Board(NamedTuple):
    id: str
    url: str
    field: str
    options: tuple[Json, ...]
    repository_id: str
    repository_url: str
    base: str
    writable: bool

    @property
    def missing(self) -> list[Column]:
        return [column for column in Column if not self.option(column)]

    def option(self, column: Column) -> str:
        return next((option["id"] for option in self.options if option["name"].lower() == column.lower()), "")


@cache
def _document(name: str) -> str:
    return Path(__file__).with_name(f"{name}.graphql").read_text(encoding="utf-8")


def address(settings: FleetSettings) -> tuple[str, str, str, int]:
    """The repository's owner and name, and the project's owner and number."""
    repository = re.fullmatch(r"([\w.-]+)/([\w.-]+)", settings.repository)
    project = re.fullmatch(
        r"(?:https://[^/]+/(?:orgs|users)/)?([\w.-]+)/(?:projects/)?(\d{1,9})([/?].*)?", settings.project
    )
    if not repository or not project:
        wanted = '`project` must be "OWNER/NUMBER" or its URL' if repository else '`repository` must be "OWNER/NAME"'
        fix = f"run `pad fleet init --repository OWNER/NAME --project URL`, or edit [fleet] in {SETTINGS_FILE}."
        raise PadError(f"The fleet's {wanted}.", fix)
    return repository[1], repository[2], project[1], int(project[2])


class GitHub:
    def __init__(self, service: Service, settings: FleetSettings) -> None:
        self._service = service
        self._owner, self._name, self._login, self._number = address(settings)
        self._board: Board | None = None
        self._has_written = False
        self.name = f"{self._login}/{self._number}"

    @property
    def board(self) -> Board:
        """Comes with the first column that is read."""
        if not self._board:
            self.count(Column.READY)
        assert self._board
        return self._board

    def require_columns(self) -> None:
        if self.board.missing:
            raise PadError(f"The board has no column {', '.join(self.board.missing)}.", "run `pad fleet init`.")

    def count(self, column: Column) -> int:
        return int(self._cards(column, 1, None)["totalCount"])

    def column(self, column: Column) -> Iterator[Ticket]:
        """From the top down, read as far as it is consumed. Each card's own status overrules the filter."""
        after = None
        while True:
            page = self._cards(column, 100, after)
            tickets = self._tickets([card["content"] for card in page["nodes"] if card])
            yield from (ticket for ticket in tickets if ticket.column == column)
            if not page["pageInfo"]["hasNextPage"]:
                return
            after = page["pageInfo"]["endCursor"]

    def ticket(self, number: int) -> Ticket:
        found = self._tickets([self.query("board", "Issue", number=number)["repository"]["issue"]])
        return found[0] if found else Ticket(self.board.repository_id, number)

    def search(self, words: Sequence[str], limit: int) -> list[Ticket]:
        data = self._request("board", "Search", {"words": self._terms(words), "first": limit})
        return self._tickets(data["search"]["nodes"])

    def titles(self, words: Sequence[str]) -> list[Ticket]:
        """The newest issues, and those with these words in their title: only number, title and state."""
        data = self.query("board", "Titles", words=f"in:title {self._terms(words)}")
        nodes = filter(None, [*data["repository"]["issues"]["nodes"], *data["search"]["nodes"]])
        return [Ticket("", node["number"], title=node["title"], closed=_closed(node)) for node in nodes]

    def create(self, title: str, body: str) -> Ticket:
        made = self.change("Create", repositoryId=self.board.repository_id, title=title, body=body)["issue"]
        return Ticket(self.board.repository_id, made["number"], made["id"], title, made["url"], body, ours=True)

    def move(self, ticket: Ticket, column: Column) -> Ticket:
        board = self.board
        card = ticket.card or self.change("Place", projectId=board.id, contentId=ticket.id)["item"]["id"]
        value = {"singleSelectOptionId": board.option(column)}
        self.change("Move", projectId=board.id, itemId=card, fieldId=board.field, value=value)
        return ticket._replace(card=card, column=column)

    def add_missing_columns(self) -> None:
        # The list replaces the old one: an option sent without its id would empty that column.
        new = [{"name": column, "color": "GRAY", "description": ""} for column in self.board.missing]
        self.change("SetColumns", fieldId=self.board.field, singleSelectOptions=[*self.board.options, *new])

    def query(self, document: str, operation: str, **variables: object) -> Json:
        return self._request(document, operation, {"owner": self._owner, "name": self._name, **variables})

    def change(self, operation: str, **fields: object) -> Json:
        if self._has_written:
            self._service.sleep(1)  # GitHub asks for a second between mutations
        self._has_written = True
        [payload] = self._request("changes", operation, {"input": fields}).values()
        return dict(payload)

    def _request(self, document: str, operation: str, variables: Json) -> Json:
        """A query's data, in which what does not exist is None. Data that came with any other error is not used."""
        reading = document != "changes"
        body = {"query": _document(document), "operationName": operation, "variables": variables}
        status, reply = self._service.send("POST", "/graphql", body, repeatable=reading)
        errors = [error for error in reply.get("errors") or () if not (reading and error.get("type") == "NOT_FOUND")]
        if errors or not reply.get("data"):
            error = errors[0] if errors else reply
            denied = status == 403 or error.get("type") in ("FORBIDDEN", "INSUFFICIENT_SCOPES")
            fix = KEY_HELP if denied else "try again; if it lasts, look at the issue and the board on GitHub."
            raise Refused(f"GitHub refused: {error.get('message', f'HTTP {status}')}", fix)
        return dict(reply["data"])

    def _cards(self, column: Column, first: int, after: str | None) -> Json:
        only = f'is:issue repo:{self._owner}/{self._name} status:"{column}"'
        data = self.query(
            "board", "Cards", login=self._login, number=self._number, filter=only, first=first, after=after
        )
        repository, project = data["repository"], (data["repositoryOwner"] or {}).get("projectV2")
        if not repository or not project:
            lost = f"project {self.name}" if repository else f"repository {self._owner}/{self._name}"
            raise PadError(f"GitHub shows this token no {lost}.", f"check [fleet] in {SETTINGS_FILE}, or {KEY_HELP}")
        if not project["field"]:
            raise PadError("The board has no single-select field named Status.", "give that name to its column field.")
        self._board = Board(
            *(project["id"], project["url"], project["field"]["id"], tuple(project["field"]["options"])),
            *(repository["id"], repository["url"], (repository["defaultBranchRef"] or {}).get("name", "")),
            writable=repository["viewerPermission"] in (None, *WRITE_ACCESS),  # None for an app
        )
        return dict(project["items"])

    def _tickets(self, nodes: Sequence[Json | None]) -> list[Ticket]:
        """Less drafts, pull requests, hidden items and other repositories' issues."""
        return [self._ticket(node) for node in nodes if node and node["repository"]["id"] == self.board.repository_id]

    def _ticket(self, node: Json) -> Ticket:
        cards = filter(None, (node["projectItems"] or {}).get("nodes") or ())
        card: Json = next((card for card in cards if card["project"]["id"] == self.board.id), {})
        status = card.get("fieldValueByName") or {}
        name = status.get("name") or ""
        column = _COLUMNS.get(name.lower(), name)
        return Ticket(
            *(self.board.repository_id, node["number"], node["id"], node["title"], node["url"], node["body"]),
            closed=_closed(node),
            card=card.get("id", ""),
            column=column,
            blockers=tuple(other["number"] for other in node["blockedBy"]["nodes"] if other and not _closed(other)),
            ours=node["viewerDidAuthor"],
            edited_by=_edited_by(node, column, status.get("updatedAt") or ""),
        )

    def _terms(self, words: Sequence[str]) -> str:
        """Each word in quotes, so that none is a qualifier, and within the 256 characters that a search allows."""
        terms = " ".join(f'"{word[:40]}"' for word in re.findall(r"\w+", " ".join(words)))
        return f"repo:{self._owner}/{self._name} is:issue {(terms + ' ')[:240].rpartition(' ')[0]}"


def _edited_by(node: Json, column: str, moved: str) -> str:
    """The author, if the title or the body is theirs and is newer than the card's last move."""
    author = _login(node["author"])
    if node["viewerDidAuthor"] or (node["author"] or {}).get("__typename") == "Bot":
        return ""
    renames = filter(None, node["timelineItems"]["nodes"])
    if any(_login(rename["actor"]) == author and rename["createdAt"] >= moved for rename in renames):
        return author
    if node["lastEditedAt"] and _login(node["editor"]) != author:
        return ""
    # A tick writes the body of each ticket that it starts, and a board's workflows can move anyone's to In Progress.
    return author if column == Column.IN_PROGRESS or (node["lastEditedAt"] or "") >= moved else ""


def _login(actor: Json | None) -> str:
    return str(actor["login"]).lower() if actor else "ghost"  # GitHub's name for a deleted account


def _closed(node: Json) -> str:
    return "" if node["state"] == "OPEN" else node.get("stateReason") or "COMPLETED"
