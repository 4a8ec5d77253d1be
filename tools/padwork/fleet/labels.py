"""Repository labels that are put on no issue: their descriptions hold the little that belongs to no ticket."""

from typing import NamedTuple

from padwork.fleet.github import GitHub

_GREY = "ededed"


class Label(NamedTuple):
    id: str
    description: str


def read_label(github: GitHub, name: str) -> Label | None:
    node = github.query("labels", "Label", label=name)["repository"]["label"]
    if not node:
        return None
    return Label(node["id"], node["description"] or "")


def create_label(github: GitHub, name: str, description: str) -> None:
    """GitHub refuses a name that is taken, and a description of more than 100 characters."""
    github.change(
        "CreateLabel", repositoryId=github.board.repository_id, name=name, color=_GREY, description=description
    )


def rewrite_label(github: GitHub, label: Label, description: str) -> None:
    github.change("EditLabel", id=label.id, description=description)
