"""Running one check."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from padwork.checkout.results import Result
from padwork.workspace.secrets import redact
from padwork.workspace.settings import Settings
from padwork.workspace.text import non_empty

if TYPE_CHECKING:
    from padwork.workspace.process import Group

TIMED_OUT = 124
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_READ_BYTES = 16_000_000
_KEPT_LINES = 40
_KEPT_CHARACTERS = 3000
_PROGRAMS = (".venv/bin", ".venv/Scripts", "node_modules/.bin")
_VENV_PROGRAM = re.compile(r"(?<![^\s(;&|])(?:\./)?\.venv(?=/(?:bin|Scripts)/)")

# After a `cd` within the project, the programs of each folder on the way come first on PATH. `_lender` is the folder
# whose programs stand in for those that are missing. It is one line, so that bash numbers the check's own lines truly.
_CD_INTO_PACKAGES = (
    '_root=$PWD _added=; cd() { builtin cd "$@" || return; PATH=${PATH/"$_added"}; _added=; local at=$PWD top kind;'
    ' while [[ $at == "$_root"/* ]]; do for top in "$_root" "$_lender"; do'
    f' for kind in {" ".join(_PROGRAMS)}; do kind=$top${{at#"$_root"}}/$kind; [[ -d $kind ]] && _added+=$kind:; done;'
    " done; at=${at%/*}; done; PATH=$_added$PATH; }; "
)


class Runner(NamedTuple):
    """Runs checks in one folder."""

    root: Path
    settings: Settings
    env: Mapping[str, str]
    group: "Group | None" = None
    pictures: Path | None = None
    """Where to keep the pictures that checks take. Without it they are thrown away."""
    lender: Path | None = None
    """A folder laid out like the project, whose programs stand in for those that the project lacks."""

    def run(self, command: str) -> Result:
        from padwork.checkout.pictures import keep_pictures
        from padwork.checkout.tallies import read_tally
        from padwork.workspace.process import run

        limit = self.settings.check_timeout
        with fresh_path() as taken:
            env = _with_pad(self.env) | {"PADWORK_PICTURES": str(taken)}
            done = run(self._argv(command), self.root, env, limit, keep=_READ_BYTES, group=self.group)
            pictures = keep_pictures(taken, self.pictures) if self.pictures else ()
        output = _COLOUR.sub("", done.stdout)
        lines = non_empty(_end_of(output), done.killed and f"Stopped at the time limit of {limit:g} s.")
        code = TIMED_OUT if done.killed else done.code
        return Result(command, code, done.seconds, "\n".join(lines), read_tally(output), pictures)

    def _argv(self, command: str) -> list[str]:
        if self.settings.shell:
            return [*self.settings.shell, command]
        lender = shlex.quote((self.lender or self.root).as_posix())
        changes_folder = re.search(r"\bcd\s", command)
        if self.lender and not changes_folder and not (self.root / ".venv").exists():
            command = _naming_lenders_venv(command, lender)
        if changes_folder:
            command = f"_lender={lender} {_CD_INTO_PACKAGES}{command}"
        return [_bash(self.root), "-o", "pipefail", "-c", command]


def run_check(
    command: str, root: Path, settings: Settings, env: Mapping[str, str], group: "Group | None" = None
) -> Result:
    return Runner(root, settings, env, group).run(command)


def project_env(root: Path, base: Mapping[str, str]) -> dict[str, str]:
    """Return `base`, with the project's own programs first on PATH."""
    folders = filter(os.path.isdir, (os.path.join(root, os.path.normpath(name)) for name in _PROGRAMS))
    path = os.pathsep.join([*folders, base.get("PATH", os.defpath)])
    # Python tells a stale .pyc by size and whole seconds, which a quick edit or checkout leaves the same.
    return {**base, "PATH": path, "CI": "1", "PYTHONDONTWRITEBYTECODE": "1"}


def main_checkout(root: Path) -> Path:
    """Return the same folder in the clone's main checkout. That is `root` itself, unless it is in a linked worktree."""
    top = top_of(root)
    try:
        own = top / os.fsdecode((top / ".git").read_bytes()).removeprefix("gitdir:").strip()
        common = (own / os.fsdecode((own / "commondir").read_bytes()).strip()).resolve()
    except OSError:  # `.git` is a folder, or belongs to a submodule
        return root
    twin = common.parent / root.relative_to(top)
    return twin if common.name == ".git" and twin.is_dir() else root


def top_of(root: Path) -> Path:
    """Return the top folder of the checkout that holds `root`."""
    return next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)


@contextmanager
def fresh_path() -> Iterator[Path]:
    """Yield an unused path among the temporary files. A folder that is made there is removed afterwards."""
    import tempfile

    folder = "/tmp"
    with suppress(OSError):  # where nothing can be written, a check that writes nothing must still run
        folder = tempfile.gettempdir()
    path = Path(folder, f"padwork-check-{os.urandom(8).hex()}")
    try:
        yield path
    finally:
        if os.path.lexists(path):
            shutil.rmtree(path, ignore_errors=True)


def _with_pad(env: Mapping[str, str]) -> dict[str, str]:
    path = os.pathsep.join([env.get("PATH", os.defpath), str(Path(__file__).with_name("bin"))])
    return {**env, "PATH": path, "PADWORK_PYTHON": sys.executable}


def _naming_lenders_venv(command: str, lender: str) -> str:
    """Point `.venv/bin/PROGRAM` at the lender's. A command that does more with `.venv` may make it, and is kept."""
    changed, count = _VENV_PROGRAM.subn(lambda match: f"{lender}/.venv", command)
    return changed if count == command.count(".venv") else command


def _end_of(output: str) -> str:
    """Return the last lines of the output, with secrets hidden."""
    output = redact(output).replace("\r\n", "\n").rstrip()
    end = "\n".join(output[-_KEPT_CHARACTERS:].splitlines()[-_KEPT_LINES:])
    if len(end) < len(output):
        return f"(Only the end is shown; run it for the rest.)\n{end}"
    return end.strip("\n")


def _bash(root: Path) -> str:
    if sys.platform == "win32":  # the `bash` on PATH is usually WSL's, which sees another system
        from padwork.workspace.git import git

        return str(Path(git(root, "--exec-path")).parents[2] / "bin" / "bash.exe")
    return "bash"
