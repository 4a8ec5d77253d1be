"""Which commits of a branch have reached the checkout, by merge, squash, rebase or cherry-pick."""

from pathlib import Path

from padwork.workspace.git import GitError, git

TASK_TRAILER = "Padwork-Task"
_PATCH = ("--patch", "--unified=0", "--no-renames", "--no-color", "--no-ext-diff", "--no-textconv", "--full-index")
_SAME_PREFIXES = ("--src-prefix=a/", "--dst-prefix=b/")

Edit = tuple[str, str]
"""A file's header in a patch, and one line that was added to that file or removed from it."""


def unmerged_tasks(root: Path, branch: str) -> list[str]:
    """Return the tasks whose work is on the branch and has not reached this checkout.

    Git knows only of true merges. Other work counts as merged once all its edits have been made here as well, in a
    commit or in the working files. Edits that later work on the branch undid are not looked for.
    """
    ref = f"refs/heads/{branch}"
    commit_format = f"--format=%x00%(trailers:key={TASK_TRAILER},valueonly,separator=%x20)"
    try:
        commits = _patch(root, "log", commit_format, f"HEAD..{ref}").split("\0")[1:]
        if not commits:
            return []
        lasting = _edits(_patch(root, "diff", f"HEAD...{ref}"))
        made_here = _edits(_patch(root, "log", "--format=", f"{ref}..HEAD")) | _edits(_patch(root, "diff", "HEAD"))
    except GitError:
        return []  # the branch was deleted, so nothing excuses its guards
    missing = lasting - made_here
    unmerged = []
    for commit in commits:
        task_ids, _, patch = commit.partition("\n")
        own = _edits(patch)
        left_no_trace = not own & lasting and not (own and own <= made_here)
        if own & missing or (left_no_trace and (missing or not lasting)):
            unmerged += task_ids.split()
    return unmerged


def _patch(root: Path, command: str, *args: str) -> str:
    return git(root, command, *_PATCH, *_SAME_PREFIXES, *args, "--")


def _edits(patch: str) -> set[Edit]:
    edits = set()
    header = ""
    new_blob = ""
    in_hunk = False
    for line in patch.split("\n"):
        if line.startswith("diff --git "):
            header = line
            in_hunk = False
        elif line.startswith("@@"):
            in_hunk = True
        elif line.startswith("index "):
            new_blob = line.split()[1].partition("..")[2]
        elif line.startswith("Binary files "):
            edits.add((header, new_blob))
        elif line.startswith(("new file mode", "deleted file mode", "new mode")) or (
            in_hunk and line[:1] in ("+", "-")
        ):
            edits.add((header, line))
    return edits
