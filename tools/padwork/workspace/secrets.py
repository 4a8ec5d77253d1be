"""Keeping model and GitHub keys out of what is printed, stored or handed to a check."""

import os
import re
from collections.abc import Mapping

_KEY_NAME = re.compile(
    r"(OPENAI|ANTHROPIC|AZURE_OPENAI|DEEPSEEK|GOOGLE|GEMINI|SILICONFLOW|LOCAL|CURSOR|CODEX|CLAUDE|TEMPORAL"
    r"|GITHUB|GH|PADWORK)_(\w+_)?(KEY|TOKEN|PAT)",
    re.IGNORECASE,
)
_SHORTEST = 8  # hiding a placeholder such as "x" would only mangle the text
_from_files: set[str] = set()


def conceal(key: str) -> None:
    """Have `redact` also hide a key that came from a file and not from the environment."""
    _from_files.add(key)


def redact(text: str) -> str:
    keys = _from_files | {os.environ[name] for name in os.environ if _KEY_NAME.fullmatch(name)}
    for key in sorted((key.strip() for key in keys), key=len, reverse=True):
        if len(key) >= _SHORTEST:
            text = text.replace(key, "[key hidden]")
    return text


def without_keys(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if not _KEY_NAME.fullmatch(name)}
