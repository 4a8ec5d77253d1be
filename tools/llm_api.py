#!/usr/bin/env python3
"""Ask a model: `python tools/llm_api.py --prompt "..."`. The same as `pad llm`; see --help."""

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


def query_llm(
    prompt: str,
    client: None = None,
    model: str | None = None,
    provider: str | None = None,
    image_path: str | None = None,
) -> str | None:
    """The model's reply; or None, with the cause on stderr."""
    if client is not None:
        raise TypeError("query_llm takes no client: pass provider= and model=.")
    flags = {"model": model, "provider": provider, "image": image_path}
    argv = [*_pad(), "llm", *(f"--{name}={value}" for name, value in flags.items() if value)]
    done = subprocess.run(argv, input=prompt, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    return None if done.returncode else done.stdout[:-1]


if __name__ == "__main__":
    argv = [*_pad(), "llm", *sys.argv[1:]]
    sys.exit(subprocess.call(argv) if os.name == "nt" else os.execv(argv[0], argv))
