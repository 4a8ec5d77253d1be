"""Keeping out of the attempt that is going on whatever has changed around it."""

from typing import Any, NamedTuple

from padwork.checkout.snapshot import Snapshot
from padwork.checkout.surroundings import Surroundings, moves_since, newly_ignored, no_longer_ignored, surroundings_of
from padwork.checkout.working_files import WorkingFiles
from padwork.protocol import attempts
from padwork.protocol.attempts import Attempt
from padwork.workspace.git import GitError
from padwork.workspace.journal import Fact, Journal


class _Origin(NamedTuple):
    """How things stood when an attempt began."""

    attempt: Attempt
    """The attempt as it was last settled."""
    tree: str
    surroundings: Surroundings


def _origin_from_json(value: list[Any]) -> _Origin:
    return _Origin(Attempt._make(value[0]), value[1], Surroundings._make(value[2]))


NO_LONGER_IGNORED: Fact[list[str]] = Fact("no_longer_ignored:", [])
"""The files, from the project's root, that git stopped ignoring during a task."""
_SURROUNDINGS: Fact[Surroundings | None] = Fact("attempts:surroundings", None, Surroundings._make)
_ORIGIN: Fact[_Origin | None] = Fact("attempts:origin", None, _origin_from_json)


def settle(files: WorkingFiles, now: Snapshot) -> None:
    """Put those changes into the open attempt's tree before. Call it wherever an attempt may begin or end.

    It works from the attempt's origin each time, since a commit that the attempt made may leave and come back.
    """
    if not now.tree:
        return
    journal = files.project.journal
    present = surroundings_of(files.trees, now)
    origin = _origin(journal)
    before = _tree_before(files, origin, present, now) if origin else ""
    if origin and before != origin.attempt.before:
        attempts.keep_trees(journal, files.trees, [before])
    with journal.lock():
        journal.write(_SURROUNDINGS, present)
        if origin and origin.attempt == attempts.open_attempt(journal):
            attempts.move_start(journal, before)
            journal.write(_ORIGIN, origin._replace(attempt=origin.attempt._replace(before=before)))


def _origin(journal: Journal) -> _Origin | None:
    """Return the open attempt's origin. One that has not been settled yet began where things were last seen."""
    attempt = attempts.open_attempt(journal)
    known = journal.read(_ORIGIN)
    if known and known.attempt == attempt:
        return known
    last_seen = journal.read(_SURROUNDINGS)
    if not (last_seen and attempt and attempt.before and attempt.pin):
        return None
    if known and known.attempt.task == attempt.task:  # the ignored files that its earlier attempt made are its own
        from_the_first = set(known.surroundings.ignored).intersection(last_seen.ignored)
        last_seen = last_seen._replace(ignored=sorted(from_the_first))
    return _Origin(attempt, attempt.before, last_seen)


def _tree_before(files: WorkingFiles, origin: _Origin, present: Surroundings, now: Snapshot) -> str:
    """Return the origin's tree with what has changed around the attempt, or "" if that is unknown."""
    trees = files.trees
    earlier = origin.surroundings
    before = origin.tree
    if present.last_move != earlier.last_move:
        from padwork.checkout.incoming import with_incoming

        before = with_incoming(files, before, earlier.head, moves_since(trees, earlier), now)
    if not before:
        return ""
    try:
        uncovered = no_longer_ignored(trees, before, earlier, now)
        before = trees.overlay(before, now.tree, uncovered + newly_ignored(trees, before, earlier, now))
    except GitError:
        return ""
    if uncovered:
        journal = files.project.journal
        noted = NO_LONGER_IGNORED.of(origin.attempt.task)
        journal.write(noted, sorted({*journal.read(noted), *map(trees.in_project, uncovered)}))
    return before
