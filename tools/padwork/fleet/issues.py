"""From an issue in GitHub's reply to a `Ticket`."""

from collections.abc import Sequence

from padwork.fleet.service import WRONG_SHAPE, Json
from padwork.fleet.ticket import COMPLETED, Blocker, Column, Ticket

_COLUMNS = {column.lower(): column for column in Column}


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
    )


def _edited_by(node: Json, column: str, moved_at: str) -> str:
    """Return the author, if the title or the body is theirs and is newer than the card's last move."""
    author = _login(node["author"])
    if node["viewerDidAuthor"] or (node["author"] or {}).get("__typename") == "Bot":
        return ""
    renames = filter(None, node["timelineItems"]["nodes"])
    if any(_login(rename["actor"]) == author and rename["createdAt"] >= moved_at for rename in renames):
        return author
    if node["lastEditedAt"] and _login(node["editor"]) != author:
        return ""
    # A tick writes the body of each ticket that it starts, and a board's workflows can move anyone's to In Progress.
    if column == Column.IN_PROGRESS or (node["lastEditedAt"] or "") >= moved_at:
        return author
    return ""


def _login(actor: Json | None) -> str:
    return str(actor["login"]).lower() if actor else "ghost"  # GitHub's name for a deleted account


def closed_reason(node: Json) -> str:
    if node["state"] == "OPEN":
        return ""
    return node.get("stateReason") or COMPLETED
