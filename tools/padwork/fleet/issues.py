"""From an issue in GitHub's reply to a `Ticket`."""

from collections.abc import Sequence

from padwork.fleet.service import WRONG_SHAPE, Json
from padwork.fleet.ticket import COMPLETED, Blocker, Column, Ticket

_COLUMNS = {column.lower(): column for column in Column}
_MOST_EDITS = 100  # as many as `board.graphql` asks for


def read_ticket(node: Json | None, errors: Sequence[Json], repository_id: str, board_id: str) -> Ticket | None:
    """Return the issue as a ticket, which may be `unreadable`. `errors` are those that GitHub gave within the node.

    Return None for a draft, a pull request, a hidden item and another repository's issue.
    """
    ticket = None
    faults = [str(error.get("message")) for error in errors]
    try:
        if node and node["repository"]["id"] != repository_id:
            return None
        if node:
            ticket = _ticket(node, board_id)
    except WRONG_SHAPE as error:
        faults.append(f"its shape was unexpected ({error!r})")
    # An issue may also be on a board that the token cannot see.
    if ticket and ticket.card and all("projectItems" in error["path"] for error in errors):
        return ticket
    if not faults:
        return ticket
    number = node.get("number") if isinstance(node, dict) else 0
    return Ticket(repository_id, number or 0, unreadable=f"GitHub's reply for it cannot be read: {faults[0]}")


def _ticket(node: Json, board_id: str) -> Ticket:
    cards = [card for card in node["projectItems"]["nodes"] if card and card["project"]["id"] == board_id]
    card = cards[0] if cards else {}
    status = card.get("fieldValueByName") or {}
    column_name = status.get("name") or ""
    column = _COLUMNS.get(column_name.lower(), column_name)
    blockers = filter(None, node["blockedBy"]["nodes"])
    return Ticket(
        repository_id=node["repository"]["id"],
        number=node["number"],
        id=node["id"],
        title=node["title"],
        url=node["url"],
        body=node["body"],
        closed=closed_reason(node),
        closed_at=node["closedAt"] or "",
        card=card.get("id", ""),
        column=column,
        blockers=tuple(Blocker(other["id"], other["number"], closed_reason(other)) for other in blockers),
        author=_login(node["author"]),
        ours=node["viewerDidAuthor"],
        edited_by=_edited_by(node, column, status.get("updatedAt") or ""),
        author_wrote_last=_needs_approval(node) and _author_wrote_last(node, _edits(node)),
    )


def _edited_by(node: Json, column: str, moved_at: str) -> str:
    """Return the author, if no drag to Ready covers all that they wrote. Someone else's later edit covers nothing."""
    if not _needs_approval(node):
        return ""
    author = _login(node["author"])
    renames = filter(None, node["timelineItems"]["nodes"])
    if any(_login(rename["actor"]) == author and rename["createdAt"] >= moved_at for rename in renames):
        return author
    edits = _edits(node)
    if any(_login(edit["editor"]) == author and edit["editedAt"] >= moved_at for edit in edits):
        return author
    # A board's workflows can move anyone's ticket to In Progress. A tick writes the body first, and they do not.
    before_the_move = [edit for edit in edits if edit["editedAt"] < moved_at]
    if column == Column.IN_PROGRESS and _author_wrote_last(node, before_the_move):
        return author
    return ""


def _needs_approval(node: Json) -> bool:
    return not node["viewerDidAuthor"] and (node["author"] or {}).get("__typename") != "Bot"


def _edits(node: Json) -> list[Json]:
    """Return the body's latest revisions, newest first."""
    revisions = (node["userContentEdits"] or {}).get("nodes") or []
    return [revision for revision in revisions if revision]


def _author_wrote_last(node: Json, edits: list[Json]) -> bool:
    """Tell whether the newest of these revisions is the author's. With none, the body was as the author opened it."""
    if not edits:
        return len(_edits(node)) < _MOST_EDITS
    return _login(edits[0]["editor"]) == _login(node["author"])


def _login(actor: Json | None) -> str:
    return str(actor["login"]).lower() if actor else "ghost"  # GitHub's name for a deleted account


def closed_reason(node: Json) -> str:
    if node["state"] == "OPEN":
        return ""
    return node.get("stateReason") or COMPLETED
