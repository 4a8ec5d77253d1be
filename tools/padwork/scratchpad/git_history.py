"""What git has done since the latest version of the scratchpad was seen."""

import re
from itertools import pairwise
from typing import NamedTuple

from padwork.scratchpad.clone import Clone
from padwork.scratchpad.versions import Seen
from padwork.workspace.errors import PadError
from padwork.workspace.project import Project

_REFLOG_LINE = re.compile(r"^(\w{40,}) (\w{40,}) [^\t\n]*\t(.*)", re.MULTILINE)
_OWN_COMMIT = ("commit:", "commit (amend):", "commit (initial):")
_AUTOSTASHES = ("rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH")
_MOST_MOVES = 200


class HeadMove(NamedTuple):
    """HEAD went from one commit to another."""

    old: str
    new: str
    why: str


class GitHistory(NamedTuple):
    since: Seen
    put_there: str | None = None
    """What a checkout, pull, reset or stash has made of the file, if one has changed it."""
    kept: list[str] = []
    """The file as git still has it, in the commits that HEAD has been at and in new stashes."""
    may_have_merged: bool = False
    """A squash leaves no other trace than a commit."""


def logged_moves(project: Project, since: Seen) -> list[HeadMove]:
    """Return the moves in HEAD's reflog, without starting git."""
    reflog = Clone(project.root).reflog
    if not reflog.is_file():
        return []
    with reflog.open("rb") as file:
        file.seek(since.reflog)
        return [HeadMove._make(found) for found in _REFLOG_LINE.findall(file.read().decode(errors="replace"))]


def read_history(project: Project, since: Seen) -> GitHistory:
    """Ask git, so call it without the journal's lock. Outside a repository, git has done nothing."""
    try:
        return _read_history(project, since)
    except PadError:
        return GitHistory(since)


def _read_history(project: Project, since: Seen) -> GitHistory:
    from padwork.scratchpad.merging.commits import blob_ids, blob_text

    clone = Clone(project.root)
    moves = logged_moves(project, since) if clone.reflog.is_file() else _moves_by_time(project, since)
    stashes = _new_stashes(project, clone, since)
    commits = ["HEAD", *stashes, *(commit for move in moves for commit in (move.old, move.new))]
    blobs = blob_ids(project.root, commits, project.scratchpad_name)
    arrivals = []  # the commits whose scratchpad git has put in the working files
    for move in moves:
        if not move.why.startswith(_OWN_COMMIT) and blobs[move.old] != blobs[move.new]:
            arrivals.append(move.new)
    if stashes and not arrivals:
        arrivals = ["HEAD"]
    may_have_merged = clone.is_mid_merge() or any(move.why.startswith(_OWN_COMMIT) for move in moves)
    if not arrivals:
        return GitHistory(since, may_have_merged=may_have_merged)
    distinct_blobs = list(dict.fromkeys(blobs.values()))
    kept = [blob_text(project.root, blob) for blob in distinct_blobs[:_MOST_MOVES]]
    put_there = blob_text(project.root, blobs[arrivals[-1]])
    return GitHistory(since, put_there, kept, may_have_merged)


def _moves_by_time(project: Project, since: Seen) -> list[HeadMove]:
    """A repository in the reftable format has no reflog file. Its moves are known only to the second."""
    entries = _reflog(project, "HEAD")
    pairs = pairwise(entries)
    moves = [HeadMove(before[0], commit, why) for (commit, at, why), before in pairs if at >= int(since.at)]
    return moves[::-1]


def _new_stashes(project: Project, clone: Clone, since: Seen) -> list[str]:
    paths = [clone.git_folder / name for name in _AUTOSTASHES]
    automatic = [path.read_text().strip() for path in paths if path.is_file()]
    return automatic + [commit for commit, at, _ in _reflog(project, "refs/stash") if at >= int(since.at)]


def _reflog(project: Project, ref: str) -> list[tuple[str, int, str]]:
    """Return each entry's commit, time and reason, latest first. A ref that is not there has none."""
    from padwork.workspace.git import git

    options = (f"-{_MOST_MOVES}", "--no-show-signature", "--date=unix", "--format=%H %gd %gs")
    log = git(project.root, "log", "--walk-reflogs", *options, ref, "--", ok=(0, 128))
    return [(commit, int(at), why) for commit, at, why in re.findall(r"(?m)^(\w+) \S*@\{(\d+)\} (.*)", log)]
