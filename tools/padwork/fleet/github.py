"""The board and its issues on GitHub."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from padwork.fleet.graphql import CHANGES, KEY_HELP, GraphReply, execute
from padwork.fleet.issues import closed_reason, read_ticket
from padwork.fleet.service import Json, Service
from padwork.fleet.ticket import Column, Ticket
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.secrets import redact
from padwork.workspace.settings import SETTINGS_FILE, FleetSettings

WRITE_ACCESS = ("WRITE", "MAINTAIN", "ADMIN")
_CARDS = ("repositoryOwner", "projectV2", "items", "nodes")


class Address(NamedTuple):
    owner: str
    repository: str
    board_owner: str
    board_number: int


def address_of(settings: FleetSettings) -> Address:
    """Return where the repository and the board are, or refuse the settings."""
    fix = f"run `pad fleet init --repository OWNER/NAME --project URL`, or edit [fleet] in {SETTINGS_FILE}."
    repository = re.fullmatch(r"([\w.-]+)/([\w.-]+)", settings.repository)
    if not repository:
        raise PadError('The fleet\'s `repository` must be "OWNER/NAME".', fix, ErrorKind.BAD_SETTING)
    board = re.fullmatch(
        r"(?:https://[^/]+/(?:orgs|users)/)?([\w.-]+)/(?:projects/)?(\d{1,9})([/?].*)?", settings.project
    )
    if not board:
        raise PadError('The fleet\'s `project` must be "OWNER/NUMBER" or its URL.', fix, ErrorKind.BAD_SETTING)
    return Address(repository[1], repository[2], board[1], int(board[2]))


class Board(NamedTuple):
    id: str
    url: str
    status_field: str
    options: tuple[Json, ...]
    repository_id: str
    repository_url: str
    base: str
    writable: bool

    @property
    def missing_columns(self) -> list[Column]:
        return [column for column in Column if not self.option_id(column)]

    def option_id(self, column: Column) -> str:
        return next((option["id"] for option in self.options if option["name"].lower() == column.lower()), "")


class GitHub:
    def __init__(self, service: Service, settings: FleetSettings) -> None:
        self._service = service
        self._address = address_of(settings)
        self._board: Board | None = None
        self._has_written = False
        self.board_name = f"{self._address.board_owner}/{self._address.board_number}"
        self.repository_name = f"{self._address.owner}/{self._address.repository}"

    @property
    def board(self) -> Board:
        """It comes with the first column that is read."""
        if not self._board:
            self.count(Column.READY)
        assert self._board
        return self._board

    def require_columns(self) -> None:
        if self.board.missing_columns:
            cause = f"The board has no column {', '.join(self.board.missing_columns)}."
            raise PadError(cause, "run `pad fleet init`.", ErrorKind.BAD_SETTING)

    def count(self, column: Column) -> int:
        items, _ = self._cards(column, 1, None)
        return int(items["totalCount"])

    def listed_under(self, column: Column) -> Iterator[Ticket]:
        """Yield the cards that GitHub lists for a column, from the top down, reading only as far as is consumed.

        The list lags, so a ticket's own `column` may be another.
        """
        after = None
        while True:
            items, reply = self._cards(column, 100, after)
            for index, card in enumerate(items["nodes"]):
                card = card or {}
                ticket = self._read(card.get("content"), reply.errors_in(*_CARDS, index))
                if ticket and ticket.unreadable:
                    place = f"Card {card.get('id', index + 1)} in {column}: " if not ticket.number else ""
                    yield ticket._replace(column=column, unreadable=place + ticket.unreadable)
                elif ticket:
                    yield ticket
            if not items["pageInfo"]["hasNextPage"]:
                return
            after = items["pageInfo"]["endCursor"]

    def column(self, column: Column) -> Iterator[Ticket]:
        """As `listed_under`, less the cards that have left the column."""
        return (ticket for ticket in self.listed_under(column) if ticket.column == column)

    def ticket(self, number: int) -> Ticket:
        """Read one issue afresh. Raise if it cannot be read."""
        reply = self._query("board", "Issue", number=number)
        ticket = self._read(reply.data["repository"]["issue"], reply.node_errors)
        ticket = ticket or Ticket(self.board.repository_id, number)
        ticket.require_readable()
        return ticket

    def recently_changed(self) -> list[Ticket]:
        """Return the 100 issues that changed last. Unlike a search and a column's list, this does not lag."""
        return self._read_all(self._query("board", "Recent"), "repository", "issues")

    def search(self, words: Sequence[str], qualifiers: str = "", page_size: int = 100) -> Iterator[Ticket]:
        """Yield the issues that hold all the words, reading only as far as is consumed."""
        terms = f"{qualifiers} {self._terms(words)}".strip()
        after = None
        while True:
            reply = execute(self._service, "board", "Search", {"words": terms, "first": page_size, "after": after})
            yield from self._read_all(reply, "search")
            page = reply.data["search"]["pageInfo"]
            if not page["hasNextPage"]:
                return
            after = page["endCursor"]

    def titles(self, words: Sequence[str]) -> list[Ticket]:
        """Return the newest issues, and those with these words in their title: only number, title and state."""
        data = self._query("board", "Titles", words=f"in:title {self._terms(words)}").data
        nodes = filter(None, [*data["repository"]["issues"]["nodes"], *data["search"]["nodes"]])
        return [Ticket("", node["number"], title=node["title"], closed=closed_reason(node)) for node in nodes]

    def create(self, title: str, body: str) -> Ticket:
        made = self.change("Create", repositoryId=self.board.repository_id, title=title, body=body)["issue"]
        return Ticket(self.board.repository_id, made["number"], made["id"], title, made["url"], body, ours=True)

    def comment(self, ticket: Ticket, body: str) -> None:
        self.change("Say", subjectId=ticket.id, body=redact(body))

    def move(self, ticket: Ticket, column: Column) -> Ticket:
        board = self.board
        card = ticket.card or self.change("Place", projectId=board.id, contentId=ticket.id)["item"]["id"]
        value = {"singleSelectOptionId": board.option_id(column)}
        self.change("Move", projectId=board.id, itemId=card, fieldId=board.status_field, value=value)
        return ticket._replace(card=card, column=column)

    def add_missing_columns(self) -> None:
        # The list replaces the old one: an option sent without its id would empty that column.
        new = [{"name": column, "color": "GRAY", "description": ""} for column in self.board.missing_columns]
        self.change("SetColumns", fieldId=self.board.status_field, singleSelectOptions=[*self.board.options, *new])

    def query(self, document: str, operation: str, **variables: object) -> Json:
        """Return the data of a query about the repository. Raise if any of it is spoiled."""
        return self._query(document, operation, **variables).whole()

    def change(self, operation: str, **fields: object) -> Json:
        if self._has_written:
            self._service.sleep(1)  # GitHub asks for a second between mutations
        self._has_written = True
        [payload] = execute(self._service, CHANGES, operation, {"input": fields}).whole().values()
        return dict(payload)

    def _query(self, document: str, operation: str, **variables: object) -> GraphReply:
        repository = {"owner": self._address.owner, "name": self._address.repository}
        return execute(self._service, document, operation, repository | variables)

    def _cards(self, column: Column, first: int, after: str | None) -> tuple[Json, GraphReply]:
        """Return a page of a column's cards, and the reply that holds it."""
        reply = self._query(
            "board",
            "Cards",
            login=self._address.board_owner,
            number=self._address.board_number,
            filter=f'is:issue repo:{self.repository_name} status:"{column}"',
            first=first,
            after=after,
        )
        project = (reply.data["repositoryOwner"] or {}).get("projectV2")
        self._board = self._read_board(reply.data["repository"], project)
        assert project
        return project["items"], reply

    def _read_board(self, repository: Json | None, project: Json | None) -> Board:
        if not repository or not project:
            missing = f"project {self.board_name}" if repository else f"repository {self.repository_name}"
            fix = f"check [fleet] in {SETTINGS_FILE}, or {KEY_HELP}"
            raise PadError(f"GitHub shows this token no {missing}.", fix, ErrorKind.NOT_FOUND)
        if not project["field"]:
            cause = "The board has no single-select field named Status."
            raise PadError(cause, "give that name to its column field.", ErrorKind.BAD_SETTING)
        return Board(
            id=project["id"],
            url=project["url"],
            status_field=project["field"]["id"],
            options=tuple(project["field"]["options"]),
            repository_id=repository["id"],
            repository_url=repository["url"],
            base=(repository["defaultBranchRef"] or {}).get("name", ""),
            writable=repository["viewerPermission"] in (None, *WRITE_ACCESS),  # None for an app
        )

    def _read(self, node: Json | None, errors: Sequence[Json]) -> Ticket | None:
        return read_ticket(node, errors, self.board.repository_id, self.board.id)

    def _read_all(self, reply: GraphReply, *path: str) -> list[Ticket]:
        """Return the tickets that can be read in the list at `path`."""
        connection = reply.data
        for step in path:
            connection = connection[step]
        nodes = enumerate(connection["nodes"])
        tickets = [self._read(node, reply.errors_in(*path, "nodes", index)) for index, node in nodes]
        return [ticket for ticket in tickets if ticket and not ticket.unreadable]

    def _terms(self, words: Sequence[str]) -> str:
        """Put each word in quotes, so that none is a qualifier, within the 256 characters that a search allows."""
        terms = ""
        for word in re.findall(r"\w+", " ".join(words)):
            longer = f'{terms} "{word[:40]}"'
            if len(longer) > 240:
                break
            terms = longer
        return f"repo:{self.repository_name} is:issue{terms}"
