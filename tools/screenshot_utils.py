"""Take a picture of a page: `python tools/screenshot_utils.py URL`.

The same as `pad screenshot`; see --help.
"""

from __future__ import annotations

import json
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


def take_screenshot_sync(
    url: str,
    output_path: str | None = None,
    width: int = 1280,
    height: int = 720,
) -> str:
    """Return the path of the saved picture. A failure is a RuntimeError."""
    flags = [f"--width={width}", f"--height={height}"]
    if output_path:
        flags.append(f"--output={output_path}")
    done = subprocess.run(
        [*_pad(), "screenshot", "--json", *flags, "--", url],
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if done.returncode:
        raise RuntimeError(done.stderr.strip())
    return str(json.loads(done.stdout)["path"])


if __name__ == "__main__":
    argv = [*_pad(), "screenshot", *sys.argv[1:]]
    if os.name == "nt":
        sys.exit(subprocess.call(argv))
    os.execv(argv[0], argv)
