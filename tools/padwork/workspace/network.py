"""Where a request goes, and what to tell someone whose request never arrived."""

import os


def in_cursor_sandbox() -> bool:
    return bool(os.environ.get("CURSOR_SANDBOX"))


def connection_fix(host: str) -> str:
    """Return the next step for a request that never reached `host`."""
    if in_cursor_sandbox():
        return (
            f"Cursor's sandbox blocks most hosts: add {host} to networkPolicy.allow in .cursor/sandbox.json, "
            "or run this command outside the sandbox."
        )
    return f"check that {host} is up and that this machine can reach it."


def host_of(address: str) -> str:
    """Return the host of an http or https address, and an empty string for anything else."""
    import httpx2  # the parser that will send the request, so that the two cannot disagree about the host

    try:
        url = httpx2.URL(address)
    except httpx2.InvalidURL:
        return ""
    return url.host if url.scheme in ("http", "https") else ""
