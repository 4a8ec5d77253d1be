"""What a piece of work changed: its files, and its diff as a reviewer should read it."""

import fnmatch
import re
from collections.abc import Callable
from typing import NamedTuple

from padwork.checkout.trees import Trees, Work
from padwork.workspace.git import git_paths
from padwork.workspace.secrets import redact

_GENERATED = (
    "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pylock*.toml go.sum *.lock *.lockb *.min.js *.min.css"
    " *.js.map *.css.map *_pb2.py *_pb2.pyi *_pb2_grpc.py *.pb.go *.generated.*"
).split()
_PRIVATE = (".env*", ".npmrc")
_SUMMARISED = "|".join(map(fnmatch.translate, [*_GENERATED, *_PRIVATE]))
_NOT_SUMMARISED = [f":(exclude,glob,icase)**/{pattern}" for pattern in (*_GENERATED, *_PRIVATE)]
_TWO_TREES = r"(?m)^([0-9a-f]{40,64}) ([0-9a-f]{40,64})(?:\n|\Z)"
_MOST_EXCLUDED = 200  # they go on git's command line
_FILE_HEADER = r'(?m)^(diff --git "?a/(.*?)"? "?b/(.*?)"?)$'

IsIgnored = Callable[[str], bool]
"""Tells whether git ignores a path from the repository's top, as `Snapshot.ignores` does."""


class Change(NamedTuple):
    path: str
    """From the project's root."""
    status: str
    """A for added, M for modified, D for deleted, R for renamed, T for a change of type."""
    added: int
    removed: int
    old_path: str = ""
    """The name that a renamed file had."""

    def __str__(self) -> str:
        remarks = {"A": "new, ", "D": "deleted, ", "R": f"was {self.old_path}, "}
        return f"{self.path} ({remarks.get(self.status, '')}+{self.added} -{self.removed})"


def changed_files(trees: Trees, work: Work) -> list[Change]:
    """Return what differs between the two trees, with lock files and generated files last."""
    flags = ("-r", "--find-renames", "--raw", "--numstat")
    records = iter(git_paths(trees.layout.top, "diff-tree", *flags, work.before, work.after, env=trees.env))
    named = []
    counts = []
    for record in records:
        if record.startswith(":"):
            status = record.split()[-1][0]
            old_path = trees.in_project(next(records)) if status == "R" else ""
            named.append((trees.in_project(next(records)), status, old_path))
            continue
        added, removed, path = record.split("\t", 2)
        counts.append((int(added.replace("-", "0")), int(removed.replace("-", "0"))))
        if not path:  # a rename's two names follow
            next(records)
            next(records)
    changes = [
        Change(path, status, added, removed, old_path)
        for (path, status, old_path), (added, removed) in zip(named, counts, strict=True)
    ]
    return sorted(changes, key=lambda change: _is_summarised(change.path))


def diff_text(trees: Trees, work: Work, is_ignored: IsIgnored) -> str:
    """Return the diff, fit to show a model or to share.

    Secrets are hidden. Lock files, generated files, ignored files, `.env*` and `.npmrc` are only named, at the end.
    """
    changes = changed_files(trees, work)
    summarised = _summarised(trees, changes, is_ignored)
    hidden = [change.path for change in summarised] + [change.old_path for change in summarised if change.old_path]
    excluded = [f":(exclude,literal){trees.in_repository(path)}" for path in hidden[:_MOST_EXCLUDED]]
    excluded += _NOT_SUMMARISED
    patch = trees.git("diff-tree", "-r", "-p", "--find-renames", work.before, work.after, "--", *excluded)
    lines = [_without_ignored(patch, is_ignored), *(f"Not shown: {change}" for change in summarised)]
    return redact("\n".join(lines).strip("\n"))


def diff_texts(trees: Trees, works: list[Work], is_ignored: IsIgnored) -> dict[Work, str]:
    """Return many diffs from one call of git, without the files that `diff_text` only names. Lost ones are left out."""
    if not works:
        return {}
    tree_of = trees.trees_of(name for work in works for name in work)
    pairs = {work: (tree_of[work.before], tree_of[work.after]) for work in works if tree_of.keys() >= set(work)}
    asked = "".join(f"{old} {new}\n" for old, new in pairs.values())
    printed = trees.git("diff-tree", "--stdin", "-r", "-p", "-M", "--", *_NOT_SUMMARISED, stdin=asked)
    _, *parts = re.split(_TWO_TREES, printed)
    patches = {
        (old, new): _without_ignored(patch, is_ignored)
        for old, new, patch in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    }
    return {work: redact(patches[pair].rstrip("\n")) for work, pair in pairs.items() if pair in patches}


def _without_ignored(patch: str, is_ignored: IsIgnored) -> str:
    _, *parts = re.split(_FILE_HEADER, patch)
    files = zip(parts[::4], parts[1::4], parts[2::4], parts[3::4], strict=True)
    return "".join(header + body for header, old, new, body in files if not (is_ignored(old) or is_ignored(new)))


def _is_summarised(path: str) -> bool:
    return bool(re.match(_SUMMARISED, path.rpartition("/")[2], re.IGNORECASE))


def _summarised(trees: Trees, changes: list[Change], is_ignored: IsIgnored) -> list[Change]:
    """Return the changes to files that are generated, by their name or by `.gitattributes`, or may be private."""
    paths = "".join(f"{trees.in_repository(change.path)}\0" for change in changes)
    values = trees.git("check-attr", "-z", "--stdin", "linguist-generated", stdin=paths).split("\0")[2::3]
    return [
        change
        for change, value in zip(changes, values, strict=True)
        if value in ("set", "true")
        or _is_summarised(change.path)
        or any(is_ignored(trees.in_repository(path)) for path in (change.path, change.old_path) if path)
    ]
