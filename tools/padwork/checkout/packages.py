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
_LONGEST_LAUNCHER = 1000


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


def package_folders(prefix: Path) -> list[Path]:
    """Return where a Python environment keeps its packages."""
    return [*prefix.glob("lib/*/site-packages"), *prefix.glob("Lib/site-packages")]


def shadow_virtualenv(source: Path, target: Path, checkouts: Sequence[Path], target_top: Path) -> None:
    """Make an empty virtualenv that sees the original's packages. Whatever a check installs goes into the empty one.

    An editable install of one of the `checkouts` leads to `target_top`. The original may be a whole Python, as conda's.
    """
    target.mkdir()
    programs = [program for program in (*source.glob("bin/*"), *source.glob("Scripts/*")) if program.is_file()]
    if is_virtualenv(source):
        shutil.copy2(source / "pyvenv.cfg", target)
    else:
        (target / "pyvenv.cfg").write_bytes(os.fsencode(f"home = {source}/bin\ninclude-system-site-packages = true\n"))
        programs = [program for program in programs if _starts_python(program, source)]
    # The remap is named here too, for a Python that starts with another PYTHONPATH, with `-I`, or with no variables.
    remap = (os.pathsep.join(map(str, checkouts)), str(target_top))
    for packages in package_folders(source):
        own = target / packages.relative_to(source)
        own.mkdir(parents=True, exist_ok=True)
        steps = f"site.addsitedir({str(packages)!a}); sys.path.insert(0, {REMAP!a}); sys.padwork_remap = {remap!a}"
        (own / "padwork.pth").write_bytes(f"import site, sys; {steps}\n".encode())
    if (source / "lib64").is_symlink():
        (target / "lib64").symlink_to("lib")
    for program in programs:
        _shadow_program(program, source, target)


def _starts_python(program: Path, prefix: Path) -> bool:
    if program.name.startswith("python"):
        return True
    with program.open("rb") as file:
        return os.fsencode(prefix.resolve() / "bin" / "python") in file.read(_LONGEST_LAUNCHER)


def _shadow_program(program: Path, source: Path, target: Path) -> None:
    own = target / program.relative_to(source)
    own.parent.mkdir(exist_ok=True)
    if program.name.startswith("python") and (program.is_symlink() or not is_virtualenv(source)):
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
