"""From a project's settings and the user's keys to a connection."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import sleep
from typing import NamedTuple

import httpx2

from padwork import __version__
from padwork.fleet import cursor, graphql
from padwork.fleet.github import GitHub
from padwork.fleet.service import Service, expected_shapes
from padwork.fleet.slack import client as slack
from padwork.llm.variables import Variables
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.network import host_of
from padwork.workspace.project import Project
from padwork.workspace.settings import FleetSettings


class ServiceAddress(NamedTuple):
    name: str
    default_address: str
    key_names: tuple[str, ...]
    key_help: str
    timeout: int


GITHUB = ServiceAddress("GitHub", FleetSettings().github_url, graphql.KEY_NAMES, graphql.KEY_HELP, 30)
CURSOR = ServiceAddress("Cursor", FleetSettings().cursor_url, cursor.KEY_NAMES, cursor.KEY_HELP, 90)  # a launch is slow
SLACK = ServiceAddress("Slack", "https://slack.com/api", slack.KEY_NAMES, slack.KEY_HELP, 15)


def key_and_address(project: Project, endpoint: ServiceAddress) -> tuple[str, str]:
    """Return the user's key and where to send it. Refuse an address that came with the repository."""
    settings = project.settings.fleet
    from_settings = {"PADWORK_GITHUB_URL": settings.github_url, "PADWORK_CURSOR_URL": settings.cursor_url}
    variables = Variables(project.root, from_settings)
    key_name = next(filter(variables.get, endpoint.key_names), "")
    key = variables.get(key_name)
    if not key:
        raise PadError(f"There is no key for {endpoint.name}.", endpoint.key_help, ErrorKind.BAD_KEY)
    if not (key.isascii() and key.isprintable()):
        raise PadError(f"{key_name} is not a key.", endpoint.key_help, ErrorKind.BAD_KEY)
    variable = f"PADWORK_{endpoint.name.upper()}_URL"
    address = variables.get(variable).rstrip("/") or endpoint.default_address
    if address != endpoint.default_address:
        host = host_of(address)
        if not host:
            cause = f"The address given for {endpoint.name} is not an http or https address."
            fix = f"correct or remove {variable}, or the address under [fleet] in the settings."
            raise PadError(cause, fix, ErrorKind.BAD_SETTING)
        variables.guard_address(variable, host, key_name)
    return key, address


@contextmanager
def connect(project: Project, endpoint: ServiceAddress) -> Iterator[Service]:
    key, address = key_and_address(project, endpoint)
    headers = {"Authorization": f"Bearer {key}", "User-Agent": f"padwork/{__version__}"}
    with httpx2.Client(base_url=address, headers=headers, timeout=endpoint.timeout) as client:
        yield Service(endpoint.name, client, endpoint.key_help, sleep)


def connect_to_slack(project: Project) -> slack.Slack:
    key, address = key_and_address(project, SLACK)
    return slack.Slack(key, address, project.settings.fleet.slack_channel, SLACK.timeout, sleep)


@contextmanager
def open_board(project: Project, settings: FleetSettings | None = None) -> Iterator[GitHub]:
    """For the commands that need GitHub alone."""
    with connect(project, GITHUB) as service, expected_shapes():
        yield GitHub(service, settings or project.settings.fleet)
