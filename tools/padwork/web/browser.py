"""A headless browser: finding one, loading a page, and saying why that failed."""

import asyncio
import os
import shlex
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from playwright.async_api import Browser, Error, Page, Response, async_playwright
from playwright.async_api import TimeoutError as BrowserTimeout

from padwork.web.address import origin
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.network import connection_fix, in_cursor_sandbox
from padwork.workspace.secrets import without_keys

BROWSERS = (
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "chromium",
    "chromium-browser",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"%PROGRAMFILES%\Google\Chrome\Application\chrome.exe",
    r"%LOCALAPPDATA%\Google\Chrome\Application\chrome.exe",
    r"%PROGRAMFILES(X86)%\Microsoft\Edge\Application\msedge.exe",
)
_SETTLE_SECONDS = 4


def _installed_browser() -> str | None:
    """Return the browser's path, or None for the Chromium that Playwright downloads."""
    chosen = os.environ.get("PADWORK_BROWSER")
    for name in [chosen] if chosen else BROWSERS:
        if program := shutil.which(os.path.expandvars(name)):
            return program
    if chosen:
        cause = f"PADWORK_BROWSER names {chosen}, which is not a program."
        raise PadError(cause, "correct or remove it.", ErrorKind.BAD_SETTING)
    return None


@asynccontextmanager
async def launched(timeout: float) -> AsyncIterator[Browser]:
    """Start a browser with an empty profile and none of our keys."""
    program = _installed_browser()
    async with async_playwright() as playwright:
        try:
            browser = await playwright.chromium.launch(
                executable_path=program, env={**without_keys(os.environ)}, timeout=_milliseconds(timeout)
            )
        except BrowserTimeout:
            raise PadError("The browser did not start in time.", "raise --timeout.", ErrorKind.TIMEOUT) from None
        except Error as error:
            raise _launch_failure(program, error) from None
        async with browser:
            yield browser


def _launch_failure(program: str | None, error: Error) -> PadError:
    python = shlex.quote(sys.executable)
    install = f"run `{python} -m playwright install chromium`, or name a browser in PADWORK_BROWSER."
    if "Executable doesn't exist" in error.message:
        return PadError("No Chrome, Edge or Chromium was found.", install, ErrorKind.MISSING_PROGRAM)
    cause = f"{program or 'Chromium'} did not start: {first_line(error)}"
    if in_cursor_sandbox():
        fix = "run this command outside Cursor's sandbox. On macOS no browser can start inside it."
        return PadError(cause, fix, ErrorKind.SANDBOX)
    return PadError(cause, install, ErrorKind.MISSING_PROGRAM)


async def load(page: Page, url: str, timeout: float) -> Response | None:
    """Open `url`, and give its scripts a moment to fill the page in."""
    page.set_default_timeout(_milliseconds(timeout))
    try:
        response = await page.goto(url, wait_until="domcontentloaded")
    except BrowserTimeout:
        raise too_slow(url) from None
    except Error as error:
        cause = f"{url} did not load: {first_line(error)}"
        raise PadError(cause, connection_fix(origin(url).host), ErrorKind.SERVICE) from None
    with suppress(BrowserTimeout):  # a page that polls is never idle
        await page.wait_for_load_state("networkidle", timeout=_milliseconds(min(_SETTLE_SECONDS, timeout / 4)))
    return response


def _milliseconds(seconds: float) -> float:
    return max(seconds * 1000, 1)  # to Playwright, 0 means no limit


def too_slow(url: str) -> PadError:
    cause = f"{url} was not ready in time. It is slow, or has a script that never ends."
    return PadError(cause, "raise --timeout.", ErrorKind.TIMEOUT)


def first_line(error: Error) -> str:
    return error.message.partition("\n")[0].split(": ", 1)[-1]


async def render(browser: Browser, url: str, timeout: float) -> tuple[str, str]:
    """Return a page's final address, and its HTML once its scripts have run."""
    try:
        async with await browser.new_page() as page, asyncio.timeout(timeout):
            response = await load(page, url, timeout)
            if response and not response.ok:
                cause = f"{url} answered HTTP {response.status}."
                raise PadError(cause, "check the address, or try later.", ErrorKind.SERVICE)
            return page.url, await page.content()
    except Error as error:
        raise PadError(f"{url} could not be read: {first_line(error)}", "try again.", ErrorKind.SERVICE) from None
    except TimeoutError:
        raise too_slow(url) from None
