import pytest
from playwright.sync_api import sync_playwright

from tests.rig import need


@pytest.fixture
def browse(repo):
    """Write the page and open it in Chromium. A console message, a dialog or a request fails the test."""
    program = need("chromium")
    heard = []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:

        def open_page(**options):
            url = repo.root.joinpath(repo.json("report")["path"]).as_uri()
            page = browser.new_page(**options)
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda what: heard.append(what))
            page.on(
                "request",
                lambda request: request.url == url or request.url.startswith("data:") or heard.append(request.url),
            )
            page.goto(url)
            return page

        yield open_page
    assert heard == []


@pytest.fixture
def firefox(repo):
    """Write the page and open it in Firefox."""
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = str(need("desktop/bin/FirefoxApp/firefox"))
    options.add_argument("--headless")
    service = webdriver.FirefoxService(executable_path=str(need("desktop/bin/geckodriver")))
    with webdriver.Firefox(options=options, service=service) as browser:

        def open_page():
            browser.get(repo.root.joinpath(repo.json("report")["path"]).as_uri())
            return browser

        yield open_page
