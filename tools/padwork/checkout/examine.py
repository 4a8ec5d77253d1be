"""Examining work whose checks have passed. Chat, a run and a pull request's gate all come here."""

from typing import NamedTuple, Protocol

from padwork.checkout.checks import Runner
from padwork.checkout.diff import changed_files
from padwork.checkout.findings import Findings, Flag, FlagKind, Proof, ProofKind
from padwork.checkout.protected import is_protected, named_in
from padwork.checkout.results import Result
from padwork.checkout.trees import Trees, Work
from padwork.workspace.project import Project
from padwork.workspace.text import join_some


class Subject(NamedTuple):
    work: Work
    results: tuple[Result, ...]
    """The task's own checks, as they passed on the tree after."""
    guards: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()
    """The task's `Files`."""
    ignored: tuple[str, ...] = ()
    """Files that git ignores and that were made or changed during the work, from the repository's top."""
    rewritten: tuple[str, ...] = ()
    """Tracked files that changed while the checks ran, from the project's root."""
    shrunk: tuple[tuple[Result, int], ...] = ()
    """Checks and guards that pass fewer tests than they once did, maybe on another branch, each with that number."""


class Place(Protocol):
    """A folder outside the user's checkout, whose files may be replaced."""

    def switch_to(self, tree: str) -> Runner:
        """Make its files those of the tree, and return what runs checks there."""
        ...


def examine(project: Project, trees: Trees, subject: Subject, place: Place | None = None) -> Findings:
    """Find the proof and the flags. A run passes its worktree as `place`; otherwise a scratch folder is used."""
    named = named_in([*(result.command for result in subject.results), *subject.guards])
    touched = [
        str(change)
        for change in changed_files(trees, subject.work)
        if is_protected(
            change.old_path or change.path,
            existed=change.status != "A",
            named=named,
            patterns=project.settings.protected,
        )
    ]
    flags = [Flag(FlagKind.PROTECTED_CHANGED, f"protected files changed: {join_some(touched)}")] if touched else []
    return Findings(Proof(ProofKind.UNKNOWN, "the checks were not run without the change"), flags)
