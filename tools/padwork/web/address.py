"""Web addresses as people type them."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from padwork.workspace.errors import ErrorKind, PadError

_SCHEME = re.compile(r"[\w+.-]+://")
_THIS_MACHINE = re.compile(r"(localhost|127\.[\d.]+|\[::1])([:/]|$)")
_HOST = re.compile(r"[\w:][\w.:-]*")
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int


def web_address(typed: str) -> str:
    """Return a full http or https URL. Without a scheme it is https, or http for this machine."""
    url = typed.strip()
    if not _SCHEME.match(url):
        scheme = "http" if _THIS_MACHINE.match(url) else "https"
        url = f"{scheme}://{url}"
    if not _is_web_address(url):
        raise PadError(f"{typed} is not a web address.", "give an http:// or https:// URL.", ErrorKind.BAD_INPUT)
    return url


def _is_web_address(url: str) -> bool:
    try:
        scheme, host, port = origin(url)
    except ValueError:
        return False
    return scheme in _DEFAULT_PORTS and bool(_HOST.fullmatch(host)) and port != 0


def origin(url: str) -> Origin:
    parts = urlsplit(url)
    port = parts.port
    if port is None:
        port = _DEFAULT_PORTS.get(parts.scheme, 0)
    return Origin(parts.scheme, parts.hostname or "", port)
