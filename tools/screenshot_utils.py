#!/usr/bin/env python3
"""Take a picture of a page: `python tools/screenshot_utils.py URL`. The same as `pad screenshot`; see --help."""

from __future__ import annotations

import json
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


def take_screenshot_sync(url: str, output_path: str | None = None, width: int = 1280, height: int = 720) -> str:
    """The path of the saved picture. A failure is a RuntimeError."""
    flags = [f"--width={width}", f"--height={height}", *([f"--output={output_path}"] if output_path else [])]
    argv = [*_pad(), "screenshot", "--json", *flags, "--", url]
    done = subprocess.run(argv, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        raise RuntimeError(done.stderr.strip())
    return str(output_path or json.loads(done.stdout)["path"])


if __name__ == "__main__":
    argv = [*_pad(), "screenshot", *sys.argv[1:]]
    sys.exit(subprocess.call(argv) if os.name == "nt" else os.execv(argv[0], argv))
