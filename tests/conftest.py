"""Every test runs with a scratch HOME, a PATH built here, and none of the machine's keys or agent CLIs."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from padwork.workspace import secrets
from tests.rig import Repo

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

_KEPT = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "TMPDIR", "PROGRAMFILES", "LOCALAPPDATA", "PYTEST_")
_AGENTS = {"agent", "cursor-agent", "claude", "codex", "copilot", "pad"}


@pytest.fixture(scope="session")
def system_path(tmp_path_factory):
    """The system's programs, less any agent CLI."""
    if os.name == "nt":
        return [str(Path(shutil.which("git")).parent), os.path.expandvars(r"%SYSTEMROOT%\System32")]
    folder = tmp_path_factory.mktemp("bin")
    programs = {program.name: program for place in ("/bin", "/usr/bin") for program in Path(place).iterdir()}
    programs |= {name: Path(found) for name in ("git", "node", "npm") if (found := shutil.which(name))}
    for name in programs.keys() - _AGENTS:
        (folder / name).symlink_to(programs[name])
    return [str(folder)]


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path_factory, system_path):
    for name in list(os.environ):
        if not name.upper().startswith(_KEPT):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text("[user]\nname = test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
    path = os.pathsep.join([str(Path(sys.executable).parent), *system_path])
    for name, value in {"HOME": home, "USERPROFILE": home, "PATH": path, "LANG": "C.UTF-8"}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    secrets._open_projects.clear()  # an earlier test's project lives on until Python collects it


@pytest.fixture
def bare_repo(tmp_path, monkeypatch):
    """A git repository with nothing in it, as the working directory. Its path holds a space."""
    repo = Repo(tmp_path / "my project")
    monkeypatch.chdir(repo.root)
    return repo


@pytest.fixture
def repo(bare_repo):
    """A repository with one commit and an empty scratchpad."""
    from padwork.scratchpad.outline import TEMPLATE

    bare_repo.write("scratchpad.md", TEMPLATE)
    bare_repo.write("README.md", "A project.\n")
    bare_repo.commit()
    return bare_repo
