"""Whether checks that pass here would also pass for someone who has only what is committed."""

from typing import NamedTuple

from padwork.checkout.batch import run_checks
from padwork.checkout.snapshot import Snapshot
from padwork.checkout.trees import Work
from padwork.checkout.working_files import WorkingFiles
from padwork.workspace.errors import PadError


class Uncommitted(NamedTuple):
    paths: list[str]
    """From the project's root. It is empty when the checks were seen to pass without them."""
    are_needed: bool
    """Whether a check was seen to fail without them."""


def find_uncommitted(files: WorkingFiles, now: Snapshot, commands: list[str]) -> Uncommitted:
    """Name what differs from HEAD. When that is only untracked files, which are easy to forget, try without them."""
    try:
        head = files.like_a_snapshot("HEAD", now)
        different = files.trees.differences(Work(head, now.tree))
    except PadError:
        return Uncommitted([], are_needed=False)  # there is no commit yet, or no snapshot
    paths = [files.trees.in_project(path) for path in different]
    if not different or different.keys() - now.untracked:
        return Uncommitted(paths, are_needed=False)
    from padwork.checkout.scratch import scratch_folder

    try:
        with scratch_folder(files.project, files.trees) as folder:
            failure = run_checks([], commands, folder.switch_to(head)).failure
            if not failure:
                return Uncommitted([], are_needed=False)
            return Uncommitted(paths, are_needed=folder.switch_to(now.tree).run(failure.command).passed)
    except PadError:
        return Uncommitted(paths, are_needed=False)
