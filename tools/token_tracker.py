"""Show tokens and money: `python tools/token_tracker.py`.

The same as `pad cost`; see --help.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec


def _pad() -> list[str]:
    """Find padwork beside this file or installed; else `pad` on PATH."""
    here = os.path.dirname(os.path.abspath(__file__))
    package = PathFinder.find_spec("padwork", [here, *sys.path])
    can_run = sys.version_info >= (3, 11) and find_spec("html_to_markdown")
    if can_run and package and package.origin:
        return [sys.executable, os.path.dirname(package.origin)]
    missing = "Padwork is not installed.\nNext: put `pad` on your PATH."
    return [shutil.which("pad") or sys.exit(missing)]


if __name__ == "__main__":
    argv = [*_pad(), "cost", *sys.argv[1:]]
    if os.name == "nt":
        sys.exit(subprocess.call(argv))
    os.execv(argv[0], argv)
