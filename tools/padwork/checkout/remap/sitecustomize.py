"""Makes a Python that starts in a worktree import the worktree's code, where an editable install names the checkout.

This folder is put on PYTHONPATH, so it runs in the project's interpreter, whichever that is, after its .pth files.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any

_CHECKOUTS, _WORKTREE = getattr(sys, "padwork_remap", ("", ""))  # a shadow virtualenv's .pth file sets it
if "PADWORK_WORKTREE" in os.environ:
    _CHECKOUTS = os.environ["PADWORK_CHECKOUT"]
    _WORKTREE = os.environ["PADWORK_WORKTREE"]


def _inside(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def _moved(path: str) -> str:
    """Return the path's twin in the worktree. An environment kept inside the checkout stays where it is."""
    real = os.path.realpath(path)
    holders = [top for top in _CHECKOUTS.split(os.pathsep) if top and _inside(real, top)]
    if not holders or _inside(real, _WORKTREE) or "site-packages" in real.split(os.sep):
        return path
    checkout = max(holders, key=len)  # one checkout may lie inside another
    for prefix in (sys.prefix, sys.base_prefix):
        home = os.path.realpath(prefix)
        if _inside(real, home) and _inside(home, checkout) and home != checkout:
            return path
    return _WORKTREE + real[len(checkout) :]


def _redirect(finder: Any) -> None:
    """Some editable installs add a finder with the checkout's paths in it, and nothing to `sys.path`."""
    find = finder.find_spec

    def find_spec(name: str, *args: Any, **options: Any) -> ModuleSpec | None:
        spec: ModuleSpec | None = find(name, *args, **options)
        if not (spec and spec.origin and spec.has_location):
            return spec
        twin = _moved(spec.origin)
        if twin == spec.origin:
            return spec
        if not os.path.exists(twin):
            return None
        return importlib.util.spec_from_file_location(name, twin)

    finder.find_spec = find_spec


def _start() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [_moved(path) for path in sys.path if os.path.abspath(path) != here]
    for finder in sys.meta_path:
        if not getattr(finder, "__module__", "").startswith("_frozen_importlib") and hasattr(finder, "find_spec"):
            _redirect(finder)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools keeps namespace packages in tables of its own
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(_moved, paths)
            mapping = getattr(module, "MAPPING", {})
            mapping.update({package: _moved(path) for package, path in mapping.items()})
    hidden = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if hidden and hidden.loader:
        hidden.loader.exec_module(importlib.util.module_from_spec(hidden))


if _WORKTREE:
    _start()
