"""Giving another folder a checkout's installed packages, so that it tests its own code and leaves theirs alone."""

import os
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from padwork.checkout.environment import REMAP

NODE_CACHES = (".cache", ".tmp", ".vite", ".vite-temp", ".vitest", ".package-lock.json")
_LARGEST_SCRIPT = 100_000


def is_virtualenv(path: Path) -> bool:
    return os.path.isfile(path / "pyvenv.cfg")


def is_node_modules(path: Path) -> bool:
    return path.name == "node_modules" and path.is_dir()


def link_node_modules(source: Path, target: Path, checkouts: Sequence[Path], target_top: Path) -> None:
    """Make a `node_modules` of links to the original's entries.

    A workspace's package, which leads into one of the `checkouts`, leads to its twin below `target_top` instead.
    """
    target.mkdir()
    for entry in source.iterdir():
        if entry.name in NODE_CACHES:
            continue
        if entry.name == ".bin":
            shutil.copytree(entry, target / entry.name, symlinks=True)
        elif entry.name.startswith("@") and entry.is_dir():
            link_node_modules(entry, target / entry.name, checkouts, target_top)
        elif entry.is_file():
            shutil.copy2(entry, target / entry.name)
        else:
            link_folder(_twin(entry.resolve(), checkouts, target_top), target / entry.name)


def _twin(package: Path, checkouts: Sequence[Path], target_top: Path) -> Path:
    for top in sorted(checkouts, reverse=True):  # one checkout may lie inside another
        if package.is_relative_to(top) and "node_modules" not in package.relative_to(top).parts:
            return target_top / package.relative_to(top)
    return package


def link_folder(source: Path, target: Path) -> None:
    if sys.platform == "win32":  # a symbolic link takes a privilege there, and a junction does not
        import _winapi

        with suppress(FileNotFoundError):
            _winapi.CreateJunction(str(source), str(target))
    else:
        target.symlink_to(source)


def shadow_virtualenv(source: Path, target: Path) -> None:
    """Make an empty virtualenv that sees the original's packages. Whatever a check installs goes into the empty one."""
    target.mkdir()
    shutil.copy2(source / "pyvenv.cfg", target)
    for packages in [*source.glob("lib/*/site-packages"), *source.glob("Lib/site-packages")]:
        own = target / packages.relative_to(source)
        own.mkdir(parents=True, exist_ok=True)
        # The remap is named here too, for a check that sets PYTHONPATH itself or runs `python -I`.
        line = f"import site, sys; site.addsitedir({str(packages)!a}); sys.path.insert(0, {REMAP!a})\n"
        (own / "padwork.pth").write_bytes(line.encode())
    if (source / "lib64").is_symlink():
        (target / "lib64").symlink_to("lib")
    for program in [*source.glob("bin/*"), *source.glob("Scripts/*")]:
        own = target / program.relative_to(source)
        own.parent.mkdir(exist_ok=True)
        if not program.is_file():
            continue
        if program.name.startswith("python") and program.is_symlink():
            own.symlink_to(program.resolve())
        elif program.name.startswith("python") or sys.platform == "win32":
            shutil.copy2(program, own)
        elif program.is_symlink() or program.stat().st_size > _LARGEST_SCRIPT:
            own.symlink_to(program)
        else:
            own.write_bytes(_repointed(program.read_bytes(), source, target))
            shutil.copymode(program, own)


def _repointed(script: bytes, source: Path, target: Path) -> bytes:
    if b"\0" in script:  # a compiled program
        return script
    return script.replace(os.fsencode(source.resolve()), os.fsencode(target))
