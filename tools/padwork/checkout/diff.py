"""What a piece of work changed: its files, and its diff as a reviewer should read it."""

import re
from typing import NamedTuple

from padwork.checkout.trees import Trees, Work
from padwork.workspace.git import git_paths
from padwork.workspace.secrets import redact

_GENERATED = re.compile(
    r"(?:^|/)(?:package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|pylock(?:\.\w+)?\.toml|go\.sum|[^/]*\.lockb?"
    r"|[^/]*\.min\.(?:js|css)|[^/]*\.(?:js|css)\.map|[^/]*_pb2(?:_grpc)?\.pyi?|[^/]*\.pb\.go|[^/]*\.generated\.\w+)$"
)
_DOTENV = re.compile(r"(?:^|/)\.env[^/]*$", re.IGNORECASE)
_MOST_EXCLUDED = 200  # they go on git's command line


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
    return sorted(changes, key=lambda change: bool(_GENERATED.search(change.path)))


def diff_text(trees: Trees, work: Work) -> str:
    """Return the diff, fit to show a model or to share.

    Secrets are hidden. Lock files, generated files and `.env` files are only named, at the end.
    """
    changes = changed_files(trees, work)
    summarised = _summarised(trees, changes)
    hidden = [change.path for change in summarised] + [change.old_path for change in summarised if change.old_path]
    excluded = [f":(exclude,literal){trees.in_repository(path)}" for path in hidden[:_MOST_EXCLUDED]]
    excluded.append(":(exclude,glob,icase)**/.env*")
    patch = trees.git("diff-tree", "-r", "-p", "--find-renames", work.before, work.after, "--", *excluded)
    lines = [patch, *(f"Not shown: {change}" for change in summarised)]
    return redact("\n".join(lines).strip("\n"))


def _summarised(trees: Trees, changes: list[Change]) -> list[Change]:
    """Return the changes to files that are generated, by their name or by `.gitattributes`, and to `.env` files."""
    paths = "".join(f"{trees.in_repository(change.path)}\0" for change in changes)
    values = trees.git("check-attr", "-z", "--stdin", "linguist-generated", stdin=paths).split("\0")[2::3]
    return [
        change
        for change, value in zip(changes, values, strict=True)
        if value in ("set", "true") or _GENERATED.search(change.path) or _DOTENV.search(change.path)
    ]
