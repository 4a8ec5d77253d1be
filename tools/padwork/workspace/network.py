"""What to tell someone whose request never arrived."""

import os


def connection_fix(host: str) -> str:
    if os.environ.get("CURSOR_SANDBOX"):
        return (
            f"Cursor's sandbox blocks most hosts: add {host} to networkPolicy.allow in .cursor/sandbox.json, "
            "or run this command outside the sandbox."
        )
    return f"check that {host} is up and that this machine can reach it."
