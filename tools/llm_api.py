"""Ask a model: `python tools/llm_api.py --prompt "..."`.

The same as `pad llm`; see --help.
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


def query_llm(
    prompt: str,
    client: None = None,
    model: str | None = None,
    provider: str | None = None,
    image_path: str | None = None,
) -> str | None:
    """Return the model's reply; or None, with the cause on stderr."""
    if client is not None:
        message = "query_llm takes no client: pass provider= and model=."
        raise TypeError(message)
    given = {"model": model, "provider": provider, "image": image_path}
    flags = [f"--{name}={value}" for name, value in given.items() if value]
    done = subprocess.run(
        [*_pad(), "llm", *flags],
        input=prompt,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=False,
    )
    return None if done.returncode else done.stdout[:-1]


if __name__ == "__main__":
    argv = [*_pad(), "llm", *sys.argv[1:]]
    if os.name == "nt":
        sys.exit(subprocess.call(argv))
    os.execv(argv[0], argv)
