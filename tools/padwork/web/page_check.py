"""Using a page as a person would, and telling whether it is right."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from playwright.async_api import ConsoleMessage, Error, Page, Request, Response
from playwright.async_api import TimeoutError as BrowserTimeout

from padwork.web.address import Origin, origin
from padwork.web.browser import first_line
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.secrets import redact
from padwork.workspace.text import one_line

_POLL_SECONDS = 0.05
_QUIET_SECONDS = 0.3

# `innerText` leaves out web components. A development server's error overlay is one, and stays left out:
# it quotes the source, where the expected text would be found.
_VISIBLE_TEXT = """() => {
  const textOf = (element) => (element?.checkVisibility() && element.innerText) || "";
  const inComponents = (root) => [...root.querySelectorAll(":not(vite-error-overlay, nextjs-portal)")]
    .flatMap(({shadowRoot: inner}) => inner ? [...[...inner.children].map(textOf), ...inComponents(inner)] : []);
  return [textOf(document.body), ...inComponents(document)].join(" ");
}"""


class Step(NamedTuple):
    selector: str
    text: str | None = None
    """What to fill the element with. With None, the element is clicked."""


class PageCheck(NamedTuple):
    steps: Sequence[Step] = ()
    expected: Sequence[str] = ()
    strict: bool = False
    wait: float = 5
    """Seconds for each element, and for the expected texts, to appear."""


class PageLog:
    """What goes wrong on a page, from the moment that this is made."""

    def __init__(self, page: Page, url: str) -> None:
        self.console_errors: list[str] = []
        self.failed_requests: list[str] = []
        self.own_request_failed = False
        self._page = page
        self._origin = origin(url)
        self._pending: set[Request] = set()
        self._last_activity = time.monotonic()
        page.on("console", self._on_console)
        page.on("pageerror", self._on_exception)
        page.on("request", self._on_request)
        page.on("response", self._on_response)
        page.on("requestfinished", self._on_request_end)
        page.on("requestfailed", self._on_request_failure)

    async def wait_for_quiet(self, seconds: float) -> None:
        """Wait for the requests that a step set off, so that their failures are seen too."""
        self._last_activity = time.monotonic()
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if not self._pending and time.monotonic() > self._last_activity + _QUIET_SECONDS:
                return
            await asyncio.sleep(_POLL_SECONDS)

    def _on_console(self, message: ConsoleMessage) -> None:
        # The browser also logs each failed request, without its address.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            _add_once(self.console_errors, message.text)

    def _on_exception(self, error: Error) -> None:
        _add_once(self.console_errors, f"Uncaught {error.name or 'error'}: {error.message}")

    def _on_request(self, request: Request) -> None:
        if request.resource_type != "eventsource":
            self._pending.add(request)

    def _on_request_end(self, request: Request) -> None:
        self._pending.discard(request)
        self._last_activity = time.monotonic()

    def _on_response(self, response: Response) -> None:
        if response.status >= 400 and not response.url.endswith("/favicon.ico"):
            self._add_failed_request(response.url, f"HTTP {response.status}")

    def _on_request_failure(self, request: Request) -> None:
        self._on_request_end(request)
        if request.failure != "net::ERR_ABORTED":  # the page itself cancelled it, or moved on
            self._add_failed_request(request.url, str(request.failure))

    def _add_failed_request(self, url: str, reason: str) -> None:
        _add_once(self.failed_requests, f"{url} ({reason})")
        if origin(url) in self._own_origins():
            self.own_request_failed = True

    def _own_origins(self) -> tuple[Origin, Origin]:
        """Return the origin that was asked for, and the one that a redirect may have led to."""
        return self._origin, origin(self._page.url)


def _add_once(found: list[str], text: str) -> None:
    line = one_line(redact(text))[:300]
    if line not in found:
        found.append(line)


async def find_faults(page: Page, check: PageCheck, log: PageLog) -> list[str]:
    """Take the steps, and return a sentence for each thing that is then wrong with the page."""
    for step in check.steps:
        try:
            await _take_step(page, step, check.wait)
        except BrowserTimeout:
            action = "clicked" if step.text is None else "filled"
            return [f"Nothing that matches {step.selector} could be {action}."]
    if check.steps:
        await log.wait_for_quiet(check.wait)
    faults = [f'The page does not show "{text}".' for text in await _missing_texts(page, check)]
    if check.strict and log.console_errors:
        faults.append("The page has an uncaught exception or a console error.")
    if check.strict and log.own_request_failed:
        faults.append("A request to the page's own origin failed.")
    return faults


async def _take_step(page: Page, step: Step, wait: float) -> None:
    element = page.locator(step.selector).filter(visible=True).first
    try:
        if step.text is None:
            await element.click(timeout=wait * 1000)
        else:
            await element.fill(step.text, timeout=wait * 1000)
    except BrowserTimeout:
        raise
    except Error as error:
        cause = f"The step on {step.selector} failed: {first_line(error)}"
        raise PadError(cause, "give a CSS selector, or `text=WORDS`.", ErrorKind.BAD_INPUT) from None


async def _missing_texts(page: Page, check: PageCheck) -> list[str]:
    deadline = time.monotonic() + check.wait
    missing = list(check.expected)
    while missing:
        shown = await visible_text(page)
        missing = [text for text in check.expected if one_line(text) not in shown]
        if time.monotonic() > deadline:
            break
        await asyncio.sleep(_POLL_SECONDS)
    return missing


async def visible_text(page: Page) -> str:
    """Return what the page says, on one line. It says nothing while it moves to another address."""
    with suppress(Error):
        return one_line(await page.evaluate(_VISIBLE_TEXT))
    return ""
