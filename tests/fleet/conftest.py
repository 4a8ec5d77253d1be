import pytest

from tests.fleet.services import CURSOR_KEY, GITHUB_KEY, Services
from tests.fleet.simulated.slack import CHANNEL, LISTED


@pytest.fixture
def world():
    services = Services()
    yield services
    services.close()


@pytest.fixture
def slack(world):
    world.settings = world.settings._replace(slack_channel=CHANNEL, slack_users=(LISTED,))
    return world.slack


@pytest.fixture
def project(repo, world, monkeypatch):
    """A repository whose settings name the simulated board, with dummy keys. Pauses are noted and not slept."""
    lines = [
        'repository = "demo/shop"',
        'project = "demo/1"',
        f'github_url = "{world.url}"',
        f'cursor_url = "{world.url}"',
    ]
    repo.write(".padwork/config.toml", "\n".join(["[fleet]", *lines, ""]))
    repo.commit()
    monkeypatch.setenv("PADWORK_GITHUB_TOKEN", GITHUB_KEY)
    monkeypatch.setenv("CURSOR_API_KEY", CURSOR_KEY)
    monkeypatch.setattr("padwork.fleet.connect.sleep", world.sleeps.append)
    return repo


@pytest.fixture
def plan(project):
    project.pad("set", "goal", "Invoices match the ledger.")
    project.pad("guard", "test -f README.md")
    project.pad("lesson", "Build a Decimal from the string.")
    project.pad("add", "Parse amounts", "--done-when", "1,234.10 parses exactly", "--check", "test -f parse.py")
    project.pad("add", "Round totals", "--needs", "T1", "--check", "test -f totals.py")
    return project
