"""Trees of the whole repository, in an object store of Padwork's own that borrows from the user's.

The user's index, objects and refs are never written, so all of this works where `.git` is read-only.
"""

import json
import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from padwork.workspace.git import GitError, git, git_paths, git_settings
from padwork.workspace.project import Project

NOBODY = {
    "GIT_AUTHOR_NAME": "Padwork",
    "GIT_AUTHOR_EMAIL": "padwork@localhost",
    "GIT_COMMITTER_NAME": "Padwork",
    "GIT_COMMITTER_EMAIL": "padwork@localhost",
}
NO_FILE = "000000"
STAND_IN_MODE = "160000"
"""A huge file or a nested repository is entered as a link to a commit, which needs no object."""
_SETTINGS = {
    "core.splitIndex": "false",
    "core.safecrlf": "false",
    "core.quotePath": "false",
}
_BARE_CONFIG = """\
[core]
repositoryFormatVersion = 1
bare = true
attributesFile = {}
[extensions]
objectFormat = {}
[merge]
default = text
"""


class Layout(NamedTuple):
    top: Path
    objects: Path
    index_file: Path
    object_format: str
    prefix: str
    """The project's folder within the repository, with a final slash, or "" at the top."""


class Work(NamedTuple):
    """A change to the code, as two trees. A commit's id may stand for its tree."""

    before: str
    after: str


class TreeEntry(NamedTuple):
    mode: str
    """It is `NO_FILE` where the tree has no such path."""
    id: str


class Merged(NamedTuple):
    tree: str
    conflicts: list[str]
    """Paths from the repository's top. The tree holds conflict markers in them."""


class Trees:
    def __init__(self, folder: Path, store: Path) -> None:
        self.folder = folder
        self.store = store

    @classmethod
    def of(cls, project: Project) -> "Trees":
        return cls(project.root, project.state / "objects")

    @cached_property
    def layout(self) -> Layout:
        asked = "--show-toplevel --git-path objects --git-path index --show-object-format --show-prefix"
        answer = git(self.folder, "rev-parse", "--path-format=absolute", *asked.split())
        top, objects, index, object_format, prefix = answer.split("\n")
        return Layout(Path(top), Path(objects), Path(index), object_format, prefix)

    @cached_property
    def env(self) -> dict[str, str]:
        """The variables under which git sees these trees. Where our store is read-only, new objects go elsewhere."""
        sources = [self.layout.objects]
        target = self.store
        if not can_write_in(self.store):
            target = self._stand_in_store()
            sources += [self.store] if self.store.is_dir() else []
        quoted = (json.dumps(str(source), ensure_ascii=False) for source in sources)  # a path may hold the separator
        return {
            "GIT_OBJECT_DIRECTORY": str(target),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(quoted),
            **git_settings(_SETTINGS),
        }

    def _stand_in_store(self) -> Path:
        """Where nothing at all can be written, git is given its own objects, so that kept trees can still be read."""
        try:
            self._temporary_store = tempfile.TemporaryDirectory(prefix="padwork-")
        except OSError:
            return self.layout.objects
        return Path(self._temporary_store.name)

    def git(self, *args: str, stdin: str = "", env: Mapping[str, str] = {}, ok: tuple[int, ...] = (0,)) -> str:
        """Run git at the repository's top, with these trees in its sight."""
        return git(self.layout.top, *args, stdin=stdin, env={**self.env, **env}, ok=ok)

    @contextmanager
    def scratch_index(self, *, like_the_users: bool = False) -> Iterator[dict[str, str]]:
        """Yield the variables under which git uses an index that is thrown away: an empty one, or a copy of theirs."""
        with tempfile.TemporaryDirectory(prefix="padwork-") as folder:
            index = os.path.join(folder, "index")
            if like_the_users and self.layout.index_file.is_file():
                shutil.copy2(self.layout.index_file, index)
            yield {**self.env, "GIT_INDEX_FILE": index}

    def in_project(self, path: str) -> str:
        """Turn a path from the repository's top into one from the project's root."""
        prefix = self.layout.prefix
        if path.startswith(prefix):
            return path.removeprefix(prefix)
        return Path(os.path.relpath(path, prefix)).as_posix()

    def in_repository(self, path: str) -> str:
        """Turn a path from the project's root into one from the repository's top."""
        return Path(os.path.normpath(self.layout.prefix + path)).as_posix()

    def trees_of(self, names: Iterable[str]) -> dict[str, str]:
        """Return the tree that each commit or tree stands for. Those that are lost are left out."""
        names = list(dict.fromkeys(names))
        asked = "".join(f"{name}^{{tree}}\n" for name in names)
        lines = self.git("cat-file", "--batch-check=%(objectname)", stdin=asked).splitlines()
        return {name: line for name, line in zip(names, lines, strict=True) if " " not in line}

    def differences(self, work: Work) -> dict[str, tuple[TreeEntry, TreeEntry]]:
        """Return each path, from the repository's top, that the work changed, with its entry before and after."""
        records = git_paths(self.layout.top, "diff-tree", "-r", work.before, work.after, env=self.env)
        found = {}
        for header, path in zip(records[::2], records[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, _ = header.removeprefix(":").split()
            found[path] = (TreeEntry(old_mode, old_id), TreeEntry(new_mode, new_id))
        return found

    def ignored_among(self, paths: Iterable[str]) -> list[str]:
        """Return those of the paths, from the repository's top, that git ignores and does not track."""
        asked = "".join(f"./{path}\0" for path in paths)
        answer = self.git("check-ignore", "-z", "--stdin", stdin=asked, ok=(0, 1))
        return [path.removeprefix("./") for path in answer.split("\0") if path]

    def ignored_in(self, work: Work) -> list[str]:
        """Return the files that the work wrote and that git now ignores. They are the user's, and may hold a token."""
        return self.ignored_among(path for path, (_, new) in self.differences(work).items() if new.mode != NO_FILE)

    def leaving_out(self, work: Work, paths: Collection[str]) -> Work:
        return Work(work.before, self.overlay(work.after, work.before, paths))

    def overlay(self, base: str, source: str, paths: Collection[str]) -> str:
        """Return `base` with these paths, from the repository's top, as they are in `source`, or gone if they are."""
        different = self.differences(Work(base, source)) if paths else {}
        entries = {path: different[path][1] for path in paths if path in different}
        if not entries:
            return base
        return self._edited(base, entries) or self.git("mktree")

    def _edited(self, tree: str, entries: Mapping[str, TreeEntry]) -> str:
        """Return the tree with these entries set, or "" if it is then empty. Only the folders on their way are read."""
        records = git_paths(self.layout.top, "ls-tree", tree, env=self.env) if tree else []
        listing = {name: header for header, _, name in (record.partition("\t") for record in records)}
        below: dict[str, dict[str, TreeEntry]] = {}
        for path, entry in entries.items():
            name, _, rest = path.partition("/")
            if rest:
                below.setdefault(name, {})[rest] = entry
        for name, inner in below.items():
            _, kind, earlier = listing.get(name, "0 none 0").split()
            if folder := self._edited(earlier if kind == "tree" else "", inner):
                listing[name] = f"040000 tree {folder}"
            elif kind == "tree":
                del listing[name]
        for name, entry in entries.items():
            if "/" in name:
                continue
            if entry.mode != NO_FILE:
                listing[name] = f"{entry.mode} {'commit' if entry.mode == STAND_IN_MODE else 'blob'} {entry.id}"
            elif " tree " not in listing.get(name, " tree "):
                del listing[name]
        lines = "".join(f"{header}\t{name}\0" for name, header in listing.items())
        return self.git("mktree", "-z", "--missing", stdin=lines) if lines else ""

    def with_project(self, base: str, project_tree: str) -> str:
        """Return `base` with another tree in the place of the project's folder."""
        with self.scratch_index() as env:
            self.git("read-tree", base, env=env)
            self.git("rm", "-rqf", "--cached", "--ignore-unmatch", "--", f":(literal){self.layout.prefix}", env=env)
            self.git("read-tree", f"--prefix={self.layout.prefix}", project_tree, env=env)
            return self.git("write-tree", env=env)

    def apply(self, work: Work, onto: str) -> Merged:
        """Make the work's changes in another tree, by three-way merge. To take them out, swap `before` and `after`.

        No merge driver has a say, since one such as `union` would settle a conflict by keeping both sides.
        """
        return self._merge(work, onto, self._without_attributes())

    def holds(self, tree: str, work: Work) -> bool:
        """Tell whether the tree has the work already, as the user's own merge would have put it there."""
        return self._merge(work, tree, nullcontext({})).tree == tree

    def _merge(self, work: Work, onto: str, setting: AbstractContextManager[dict[str, str]]) -> Merged:
        if onto == work.before:
            return Merged(work.after, [])
        base = self._commit(work.before)
        sides = (self._commit(onto, base), self._commit(work.after, base))
        with setting as env:
            flags = ("--write-tree", "-z", "--name-only", "--no-messages")
            answer = self.git("merge-tree", *flags, *sides, env=env, ok=(0, 1))
        tree, *conflicts = answer.split("\0")
        if not tree:
            raise GitError("git cannot merge these trees.")
        return Merged(tree, [path for path in conflicts if path])

    @contextmanager
    def _without_attributes(self) -> Iterator[dict[str, str]]:
        """Yield the variables under which git works in a bare repository that has nothing but these trees."""
        with tempfile.TemporaryDirectory(prefix="padwork-") as folder:
            Path(folder, "refs").mkdir()
            Path(folder, "HEAD").write_bytes(b"ref: refs/heads/none\n")
            Path(folder, "config").write_text(_BARE_CONFIG.format(os.devnull, self.layout.object_format), "ascii")
            yield {"GIT_DIR": folder, "GIT_ATTR_NOSYSTEM": "1"}

    def _commit(self, tree: str, *parents: str) -> str:
        flags = [flag for parent in parents for flag in ("-p", parent)]
        return self.git("commit-tree", "--no-gpg-sign", "-m", "tree", f"{tree}^{{tree}}", *flags, env=NOBODY)


def can_write_in(folder: Path) -> bool:
    """Find out by trying, since the permissions do not show a sandbox."""
    try:
        folder.mkdir(exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True
