"""A headless browser: finding one, loading a page, and saying why that failed."""

import asyncio
import os
import shlex
import shutil
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from playwright.async_api import Browser, Error, Page, Response, async_playwright
from playwright.async_api import TimeoutError as BrowserTimeout

from padwork.web.address import host
from padwork.workspace.errors import PadError
from padwork.workspace.network import connection_fix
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
_SETTLE_MS = 4000


def _installed() -> str | None:
    """None stands for the Chromium that Playwright downloads."""
    chosen = os.environ.get("PADWORK_BROWSER")
    found = next(
        filter(None, (shutil.which(os.path.expandvars(name)) for name in ([chosen] if chosen else BROWSERS))), None
    )
    if chosen and not found:
        raise PadError(f"PADWORK_BROWSER names {chosen}, which is not a program.", "correct or remove it.")
    return found


@asynccontextmanager
async def launched() -> AsyncIterator[Browser]:
    """A browser with an empty profile and none of our keys."""
    program = _installed()
    install = (
        f"run `{shlex.quote(sys.executable)} -m playwright install chromium`, or name a browser in PADWORK_BROWSER."
    )
    async with async_playwright() as playwright:
        try:
            browser = await playwright.chromium.launch(executable_path=program, env={**without_keys(os.environ)})
        except Error as error:
            if "Executable doesn't exist" in error.message:
                raise PadError("No Chrome, Edge or Chromium was found.", install) from None
            raise PadError(f"{program or 'Chromium'} did not start: {first_line(error)}", install) from None
        async with browser:
            yield browser


async def load(page: Page, url: str, timeout: float) -> Response | None:
    page.set_default_timeout(timeout * 1000)
    try:
        response = await page.goto(url, wait_until="domcontentloaded")
    except BrowserTimeout:
        raise PadError(f"{url} did not load within {timeout:g} s.", "raise --timeout.") from None
    except Error as error:
        raise PadError(f"{url} did not load: {first_line(error)}", connection_fix(host(url))) from None
    with suppress(BrowserTimeout):  # a page that polls is never idle
        await page.wait_for_load_state("networkidle", timeout=_SETTLE_MS)
    return response


def first_line(error: Error) -> str:
    return error.message.partition("\n")[0].split(": ", 1)[-1]


def render(urls: Sequence[str], at_once: int, timeout: float) -> list[tuple[str, str] | PadError]:
    """Each page's final address and its HTML once its scripts have run, or what went wrong with it."""

    async def one(browser: Browser, turn: asyncio.Semaphore, url: str) -> tuple[str, str] | PadError:
        try:
            async with turn, await browser.new_page() as page, asyncio.timeout(timeout + _SETTLE_MS / 1000 + 5):
                response = await load(page, url, timeout)
                if response and not response.ok:
                    return PadError(f"{url} answered HTTP {response.status}.", "check the address, or try later.")
                return page.url, await page.content()
        except PadError as error:
            return error
        except Error as error:
            return PadError(f"{url} could not be read: {first_line(error)}", "try again.")
        except TimeoutError:
            return PadError(f"{url} has a script that never ends.", "use another source.")

    async def every() -> list[tuple[str, str] | PadError]:
        async with launched() as browser:
            turn = asyncio.Semaphore(at_once)
            return await asyncio.gather(*(one(browser, turn, url) for url in urls))

    try:
        return asyncio.run(every())
    except PadError as error:
        return [PadError(f"{url} needs a browser. {error.cause}", error.fix) for url in urls]
