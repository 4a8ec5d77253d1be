"""Web addresses as people type them."""

import re
from urllib.parse import urlsplit

from padwork.workspace.errors import PadError


def web_address(typed: str) -> str:
    """A full http or https URL. Without a scheme it is https, or http for this machine."""
    url = typed.strip()
    if not re.match(r"[\w+.-]+://", url):
        url = ("http://" if re.match(r"(localhost|127\.[\d.]+|\[::1])([:/]|$)", url) else "https://") + url
    try:
        parts = urlsplit(url)
        if (
            parts.scheme in ("http", "https")
            and re.fullmatch(r"[\w:][\w.:-]*", parts.hostname or "")
            and parts.port != 0
        ):
            return url
    except ValueError:
        pass
    raise PadError(f"{typed} is not a web address.", "give an http:// or https:// URL.")


def host(url: str) -> str:
    return urlsplit(url).hostname or url
