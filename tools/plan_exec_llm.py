#!/usr/bin/env python3
"""Have a reasoning model plan: `python tools/plan_exec_llm.py --prompt "..."`. The same as `pad plan`; see --help."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec


def _pad() -> list[str]:
    """The padwork package, beside this file or installed, if this Python can run it; else `pad` on PATH."""
    package = PathFinder.find_spec("padwork", [os.path.dirname(os.path.abspath(__file__)), *sys.path])
    if sys.version_info >= (3, 11) and package and package.origin and find_spec("html_to_markdown"):
        return [sys.executable, os.path.dirname(package.origin)]
    return [shutil.which("pad") or sys.exit("Padwork is not installed.\nNext: install it, so that `pad` is on PATH.")]


if __name__ == "__main__":
    argv = [*_pad(), "plan", *sys.argv[1:]]
    sys.exit(subprocess.call(argv) if os.name == "nt" else os.execv(argv[0], argv))
