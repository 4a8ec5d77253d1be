import pytest

from tests.run.night import Night


@pytest.fixture
def night(repo):
    return Night(repo)
