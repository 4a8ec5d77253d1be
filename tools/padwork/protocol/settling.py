"""Keeping out of the attempt that is going on whatever has changed around it."""

from padwork.checkout.snapshot import Snapshot
from padwork.checkout.surroundings import Surroundings, newly_ignored, no_longer_ignored, surroundings_of, with_incoming
from padwork.checkout.working_files import WorkingFiles
from padwork.protocol import attempts
from padwork.workspace.journal import Fact

NO_LONGER_IGNORED: Fact[list[str]] = Fact("no_longer_ignored:", [])
"""The files, from the project's root, that git stopped ignoring during a task."""
_SURROUNDINGS: Fact[Surroundings | None] = Fact("attempts:surroundings", None, Surroundings._make)


def settle(files: WorkingFiles, now: Snapshot) -> None:
    """Put those changes into the open attempt's tree before. Call it wherever an attempt may begin or end."""
    if not now.tree:
        return
    journal = files.project.journal
    trees = files.trees
    earlier = journal.read(_SURROUNDINGS)
    present = surroundings_of(trees, now)
    attempt = attempts.open_attempt(journal)
    if earlier and attempt and attempt.before and attempt.pin:
        before = with_incoming(files, attempt.before, earlier, present.head, now)
        if before:
            uncovered = no_longer_ignored(trees, before, earlier, now)
            before = trees.overlay(before, now.tree, uncovered + newly_ignored(trees, before, earlier, now))
            if uncovered:
                noted = NO_LONGER_IGNORED.of(attempt.task)
                journal.write(noted, [*journal.read(noted), *map(trees.in_project, uncovered)])
        if before != attempt.before:
            attempts.keep_trees(journal, trees, [before])
            attempts.move_start(journal, before)
    journal.write(_SURROUNDINGS, present)
