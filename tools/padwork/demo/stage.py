"""A scratch repository in which a demo types real commands."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from padwork.demo.shop import PRICES
from padwork.scratchpad.outline import TEMPLATE
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.git import REDIRECTS, git

PYTHON = Path(sys.executable).name.removesuffix(".exe")
_PACKAGE = str(Path(__file__).parent.parent)


class Stage:
    def __init__(self, root: Path, say: Callable[[str], None]) -> None:
        self.root = root
        self.say = say
        self._env = {name: value for name, value in os.environ.items() if name not in (*REDIRECTS, "PADWORK_ROLE")}
        self._env["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", "")])

    def write(self, name: str, text: str) -> None:
        (self.root / name).parent.mkdir(exist_ok=True)
        (self.root / name).write_bytes(text.encode())

    def pad(self, *args: str, code: int = 0, stdin: str = "") -> None:
        """Show the command and all that it prints. The story stops if it does not end as the script says."""
        self.say(f"  $ pad {shlex.join(args)}")
        for line in stdin.splitlines():
            self.say(f"  > {line}".rstrip())
        pad = subprocess.Popen(
            [sys.executable, _PACKAGE, *args],
            cwd=self.root,
            env=self._env,
            encoding="utf-8",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        with pad:
            assert pad.stdin and pad.stdout
            pad.stdin.write(stdin)
            pad.stdin.close()
            for line in pad.stdout:
                self.say(f"    {line}".rstrip())
        if pad.returncode != code:
            raise PadError(f"The demo went off its script: `pad {args[0]}` exited with {pad.returncode}.", "see above.")


@contextmanager
def open_stage(say: Callable[[str], None], keep: Path | None) -> Iterator[Stage]:
    if keep and keep.exists() and any(keep.iterdir()):
        raise PadError(f"{keep} is not empty.", "name a new folder.", ErrorKind.BAD_INPUT)
    stage = Stage((keep or Path(tempfile.mkdtemp(prefix="padwork-demo-"))).resolve(), say)
    stage.root.mkdir(parents=True, exist_ok=True)
    try:
        for name, text in {"prices.py": PRICES, "README.md": "# Prices\n", "scratchpad.md": TEMPLATE}.items():
            stage.write(name, text)
        git(stage.root, "init", "-q")
        for key, value in {"user.name": "Demo", "user.email": "demo@localhost", "commit.gpgSign": "false"}.items():
            git(stage.root, "config", key, value)
        git(stage.root, "add", "--force", ".")
        git(stage.root, "commit", "-q", "--no-verify", "-m", "Parse prices")
        yield stage
    finally:
        if not keep:
            shutil.rmtree(stage.root, ignore_errors=True)
