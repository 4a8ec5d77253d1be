"""A picture of a page, with what went wrong while it loaded."""

import asyncio
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from playwright.async_api import ConsoleMessage, Error, Page, Response
from playwright.async_api import TimeoutError as BrowserTimeout

from padwork.web.address import web_address
from padwork.web.browser import first_line, launched, load
from padwork.workspace.errors import PadError
from padwork.workspace.reply import Reply
from padwork.workspace.secrets import redact

_MOST_SHOWN = 10


class View(NamedTuple):
    width: int = 1280
    height: int = 720
    full_page: bool = True
    selector: str = ""
    timeout: float = 20


class Shot(NamedTuple):
    path: Path
    console_errors: list[str]
    failed_requests: list[str]

    def reply(self, answer: str = "") -> Reply:
        lines = [f"Screenshot saved to: {self.path}"]
        for label, found in (("Console error", self.console_errors), ("Failed request", self.failed_requests)):
            lines += [f"{label}: {item}" for item in found[:_MOST_SHOWN]]
            if len(found) > _MOST_SHOWN:
                lines.append(f"[{len(found) - _MOST_SHOWN} more; --json lists them all]")
        data = self._asdict() | {"path": str(self.path), "answer": answer or None}
        return Reply("\n".join([*lines, "", answer] if answer else lines), data)


def take_screenshot(url: str, output: Path | None, view: View) -> Shot:
    """Save a PNG, or a JPEG if `output` is named so. Without `output` it goes to a new temporary file."""
    errors: list[str] = []
    failures: list[str] = []
    jpeg = bool(output and output.suffix.lower() in (".jpg", ".jpeg"))
    picture = asyncio.run(_capture(web_address(url), view, jpeg, errors, failures))
    path = output or Path(tempfile.mkdtemp(prefix="padwork-")) / "screenshot.png"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(picture)
    return Shot(path, _tidy(errors), _tidy(failures))


async def _capture(url: str, view: View, jpeg: bool, errors: list[str], failures: list[str]) -> bytes:
    async with launched() as browser:
        page = await browser.new_page(viewport={"width": view.width, "height": view.height})
        _listen(page, errors, failures)
        await load(page, url, view.timeout)
        options: dict[str, Any] = {"type": "jpeg" if jpeg else "png", "animations": "disabled"}
        try:
            if view.selector:
                return await page.locator(view.selector).first.screenshot(**options)
            return await page.screenshot(full_page=view.full_page, **options)
        except Error as error:
            if view.selector and isinstance(error, BrowserTimeout):
                raise PadError(f"Nothing visible on {url} matches {view.selector}.", "check the selector.") from None
            fix = "check the selector." if view.selector else "raise --timeout, or try --viewport."
            raise PadError(f"The screenshot failed: {first_line(error)}", fix) from None


def _listen(page: Page, errors: list[str], failures: list[str]) -> None:
    def logged(message: ConsoleMessage) -> None:
        # The browser also logs each failed request, without its address.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            errors.append(message.text)

    def answered(response: Response) -> None:
        if response.status >= 400 and not response.url.endswith("/favicon.ico"):
            failures.append(f"{response.url} (HTTP {response.status})")

    page.on("console", logged)
    page.on("pageerror", lambda error: errors.append(f"Uncaught {error.name or 'error'}: {error.message}"))
    page.on("response", answered)
    page.on("requestfailed", lambda request: failures.append(f"{request.url} ({request.failure})"))


def _tidy(found: list[str]) -> list[str]:
    return list(dict.fromkeys(" ".join(redact(item).split())[:300] for item in found))
