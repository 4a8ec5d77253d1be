import pytest

from tests.rig import need
from tests.web.site import Site


@pytest.fixture
def site():
    with Site() as serving:
        yield serving


@pytest.fixture
def chromium():
    need("chromium")


@pytest.fixture
def no_browser(monkeypatch, tmp_path):
    monkeypatch.setattr("padwork.web.browser.BROWSERS", ())
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path / "no browsers"))
