"""Finding the files that would put one of the project's secrets into git."""

import io
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from padwork.checkout.trees import NO_FILE, Trees, Work
from padwork.workspace.env_files import ENV_FILES, find_env_files, is_template
from padwork.workspace.git import git
from padwork.workspace.secrets import secrets_shown


class Leaks:
    def __init__(self, root: Path) -> None:
        self._root = root
        private = [path for path in find_env_files(root) if not is_template(path) and not _is_tracked(path)]
        self._private_settings = {_settings_in(_text_of(path.resolve())) for path in private} - {frozenset()}

    def among(self, top: Path, paths: Iterable[str], base: str) -> list[str]:
        """Return the files under `top` that have gained a known secret since `base`, or a copy of a `.env` file.

        What the user has already committed in a file is no task's fault.
        """
        return self.among_texts(((path, _text_of(top / path)) for path in paths), base)

    def in_commit(self, trees: Trees, commit: Work) -> list[str]:
        """Return the same for a commit that is about to be made, and also each `.env` or `.env.local` that it adds."""
        written = {path: pair for path, pair in trees.differences(commit).items() if pair[1].mode != NO_FILE}
        added = [path for path, (old, _) in written.items() if old.mode == NO_FILE]
        dotenvs = [path for path in added if path.rpartition("/")[2] in ENV_FILES]
        texts = _blob_texts(trees, [new.id for _, new in written.values()])
        return sorted({*dotenvs, *self.among_texts(zip(written, texts, strict=True), "HEAD")})

    def among_texts(self, files: Iterable[tuple[str, str]], base: str) -> list[str]:
        """Do as `among` does, for files that are given as path and text."""
        leaking = []
        for path, text in files:
            found = self._found_in(f"{path}\n{text}")
            if found and found - self._found_in(self._text_at(base, path)):
                leaking.append(path)
        return leaking

    def _found_in(self, text: str) -> set[str | frozenset[str]]:
        """Return the secrets that the text holds, and the `.env` files whose every setting it holds."""
        lines = _settings_in(text) if self._private_settings else frozenset()
        copied = [settings for settings in self._private_settings if settings <= lines]
        return {*copied, *secrets_shown(text)}

    def _text_at(self, commit: str, path: str) -> str:
        return git(self._root, "cat-file", "blob", f"{commit}:{path}", ok=(0, 128))


def _blob_texts(trees: Trees, ids: list[str]) -> Iterator[str]:
    printed = trees.git("cat-file", "--batch=%(objectsize)", stdin="".join(f"{name}\n" for name in ids))
    stream = io.BytesIO(printed.encode(errors="surrogateescape"))
    for _ in ids:
        yield stream.read(int(stream.readline())).decode(errors="surrogateescape")
        stream.readline()


def _is_tracked(path: Path) -> bool:
    return bool(git(path.parent, "ls-files", "--", f":(literal){path.name}"))


def _text_of(path: Path) -> str:
    """Return what git would store for the path."""
    if path.is_symlink():
        return os.readlink(path)
    return path.read_bytes().decode(errors="surrogateescape") if path.is_file() else ""


def _settings_in(dotenv: str) -> frozenset[str]:
    lines = (line.strip() for line in dotenv.splitlines())
    return frozenset(line for line in lines if line.partition("=")[2] and not line.startswith("#"))
