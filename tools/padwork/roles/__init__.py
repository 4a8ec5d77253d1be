"""The role prompts, one file each for every editor and scale. `.padwork/roles/NAME.md` overrides or adds one."""

import re
from pathlib import Path
from typing import NamedTuple

from padwork.workspace.errors import PadError
from padwork.workspace.files import read_text

MAIN_ROLES = ("planner", "executor", "judge")
_HERE = Path(__file__).parent
_CHAT_ONLY = re.compile(r"^## In chat\b.*?(?=^## |\Z)", re.MULTILINE | re.DOTALL | re.IGNORECASE)


class Role(NamedTuple):
    name: str
    description: str
    prompt: str


def find_role(root: Path, name: str) -> Role | None:
    import frontmatter
    import yaml

    paths = [path for folder in (root / ".padwork" / "roles", _HERE) for path in sorted(folder.glob("*.md"))]
    for path in paths:
        if path.stem.lower() == name:
            try:
                post = frontmatter.loads(read_text(path).removeprefix("\ufeff").replace("\r\n", "\n"))
            except (yaml.YAMLError, TypeError) as error:
                raise PadError(f"{path} has broken front matter: {error}", "quote the value, or remove it.") from None
            return Role(name, " ".join(str(post.get("description", name)).split()), post.content.strip())
    return None


def main_role(root: Path, name: str, *, chat: bool) -> Role:
    """A main role with the list of tools. Outside chat, its "In chat" sections, which teach the commands, are cut."""
    role = find_role(root, name)
    assert role  # the package holds each
    prompt = role.prompt if chat else _CHAT_ONLY.sub("", role.prompt).strip()
    return role._replace(prompt=f"{prompt}\n\n{shared_text('tools')}")


def shared_text(name: str) -> str:
    return (_HERE / "shared" / f"{name}.md").read_text(encoding="utf-8").strip()
