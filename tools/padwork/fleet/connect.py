"""From a project's settings and the user's keys to a connection."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import sleep

import httpx2

from padwork import __version__
from padwork.fleet import cursor, github
from padwork.fleet.service import Service, expected_shapes
from padwork.llm.variables import Variables
from padwork.workspace.errors import PadError
from padwork.workspace.network import host_of
from padwork.workspace.project import Project
from padwork.workspace.settings import FleetSettings

_SERVICES = {
    "GitHub": ("github_url", github.KEY_NAMES, github.KEY_HELP, 30),
    "Cursor": ("cursor_url", cursor.KEY_NAMES, cursor.KEY_HELP, 90),  # a launch can take that long
}


@contextmanager
def connect(project: Project, name: str) -> Iterator[Service]:
    setting, key_names, key_help, timeout = _SERVICES[name]
    variable = f"PADWORK_{setting.upper()}"
    variables = Variables(project.root, {variable: getattr(project.settings.fleet, setting)})
    key_name = next(filter(variables.get, key_names), "")
    key, address = variables.get(key_name), variables.get(variable).rstrip("/")
    if not key or not (key.isascii() and key.isprintable()):
        raise PadError(f"{key_name} is not a key." if key else f"There is no key for {name}.", key_help)
    if address != FleetSettings._field_defaults[setting]:
        if not (host := host_of(address)):
            cause = f"`{setting}` (or {variable}) is not an http or https address."
            raise PadError(cause, "correct it, or remove it to get the default.")
        variables.guard_address(variable, host, key_name)
    headers = {"Authorization": f"Bearer {key}", "User-Agent": f"padwork/{__version__}"}
    with httpx2.Client(base_url=address, headers=headers, timeout=timeout) as client:
        yield Service(name, client, key_help, sleep)


@contextmanager
def open_board(project: Project, settings: FleetSettings | None = None) -> Iterator[github.GitHub]:
    """For the commands that need GitHub alone."""
    with connect(project, "GitHub") as service, expected_shapes():
        yield github.GitHub(service, settings or project.settings.fleet)
