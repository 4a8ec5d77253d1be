"""The role prompts, one file each for every editor and scale. `.padwork/roles/NAME.md` overrides or adds one."""

import re
from pathlib import Path
from typing import NamedTuple

from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.files import read_text
from padwork.workspace.project import Project

MAIN_ROLES = ("planner", "executor", "judge")
_HERE = Path(__file__).parent
_CHAT_ONLY = re.compile(r"^## In chat\b.*?(?=^## |\Z)", re.MULTILINE | re.DOTALL | re.IGNORECASE)


class Role(NamedTuple):
    name: str
    description: str
    prompt: str


def role_files(root: Path) -> dict[str, Path]:
    paths = (path for folder in (_HERE, root / ".padwork" / "roles") for path in sorted(folder.glob("*.[mM][dD]")))
    return {path.stem.lower(): path for path in paths}


def _read_role(root: Path, path: Path) -> str:
    """Return the file's text with clean line endings. A project's own role may not be a link that leads outside it."""
    if path.parent != _HERE:
        path = Project(root).file(path.relative_to(root).as_posix())
    return "\n".join(line.rstrip() for line in read_text(path).lstrip("\ufeff").splitlines())


def find_role(root: Path, name: str) -> Role | None:
    import frontmatter
    import yaml

    if not (path := role_files(root).get(name)):
        return None
    try:
        post = frontmatter.loads(_read_role(root, path))
    except (yaml.YAMLError, TypeError) as error:
        raise PadError(
            f"{path} has broken front matter: {error}", "quote the value, or remove it.", ErrorKind.BAD_INPUT
        ) from None
    if not post.content.strip():
        raise PadError(f"{path} holds no prompt.", "write one, or delete the file.", ErrorKind.BAD_INPUT)
    return Role(name, " ".join(str(post.get("description", name)).split()), post.content.strip())


def main_role(root: Path, name: str, *, chat: bool) -> Role:
    """A main role with the list of tools. Outside chat, its "In chat" sections, which teach the commands, are cut."""
    role = find_role(root, name)
    assert role  # the package holds each
    prompt = role.prompt if chat else _CHAT_ONLY.sub("", role.prompt).strip()
    return role._replace(prompt=f"{prompt}\n\n{shared_text('tools')}")


def shared_text(name: str) -> str:
    return (_HERE / "shared" / f"{name}.md").read_text(encoding="utf-8").strip()
