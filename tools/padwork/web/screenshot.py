"""A picture of a page, with what went wrong on it."""

import asyncio
import hashlib
import os
import re
import tempfile
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Literal, NamedTuple

from playwright.async_api import Error, Page
from playwright.async_api import TimeoutError as BrowserTimeout

from padwork.web.address import web_address
from padwork.web.browser import first_line, launched, load, too_slow
from padwork.web.page_check import PageCheck, PageLog, find_faults, visible_text
from padwork.web.server import serving
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply
from padwork.workspace.secrets import redact
from padwork.workspace.text import clip

_MOST_SHOWN = 10
_MOST_SHOWN_ON_FAILURE = 2  # a check's output is cut to its end, and the verdict must stay in it


class Framing(NamedTuple):
    width: int = 1280
    height: int = 720
    full_page: bool = True
    selector: str = ""


class Shot(NamedTuple):
    path: Path
    console_errors: list[str]
    failed_requests: list[str]

    def describe(self, most: int) -> list[str]:
        lines = [f"Screenshot saved to: {self.path}"]
        for label, found in (("Console error", self.console_errors), ("Failed request", self.failed_requests)):
            lines += [f"{label}: {item}" for item in found[:most]]
            if len(found) > most:
                lines.append(f"[and {len(found) - most} more]")
        return lines

    def reply(self, answer: str = "") -> Reply:
        lines = self.describe(_MOST_SHOWN)
        if answer:
            lines += ["", answer]
        return Reply("\n".join(lines), self._asdict() | {"path": str(self.path), "answer": answer or None})


def take_screenshot(
    address: str, output: Path | None, framing: Framing, check: PageCheck, serve: str | None, timeout: float
) -> Shot:
    """Save a picture of the page after the check's steps, and raise if the page fails the check.

    `serve` is a command that serves the page meanwhile. `timeout` bounds its start and the visit together.
    """
    url = web_address(address)
    if not all(text.strip() for text in check.expected):
        raise PadError("--expect is empty, so any page would pass.", "give it some text.", ErrorKind.BAD_INPUT)
    server: AbstractContextManager[float] = serving(serve, url, timeout) if serve else nullcontext(timeout)
    with server as time_left:
        try:
            return asyncio.run(_visit(url, output, framing, check, time_left))
        except TimeoutError:
            raise too_slow(url) from None


async def _visit(url: str, output: Path | None, framing: Framing, check: PageCheck, timeout: float) -> Shot:
    deadline = asyncio.get_running_loop().time() + timeout
    async with launched(timeout) as browser, asyncio.timeout_at(deadline):
        page = await browser.new_page(viewport={"width": framing.width, "height": framing.height})
        log = PageLog(page, url)
        await load(page, url, timeout)
        faults = await find_faults(page, check, log)
        name = _picture_name(url, framing, check, output)
        # The element to frame may be the very thing that a faulty page lacks.
        picture = await _capture(page, framing._replace(selector="") if faults else framing, name, check.wait)
        shot = Shot(_save(picture, name, output), log.console_errors, log.failed_requests)
        if faults:
            said = clip(redact(await visible_text(page)), 600) or "(nothing)"
            lines = [*faults, f"The page says: {said}", *shot.describe(_MOST_SHOWN_ON_FAILURE)]
            fix = "fix the page. If it is only slow, raise --wait."
            raise PadError("\n".join(lines), fix, ErrorKind.CHECK_FAILED)
        return shot


async def _capture(page: Page, framing: Framing, name: str, wait: float) -> bytes:
    kind: Literal["jpeg", "png"] = "jpeg" if name.lower().endswith((".jpg", ".jpeg")) else "png"
    if not framing.selector:
        try:
            return await page.screenshot(full_page=framing.full_page, type=kind, animations="disabled")
        except Error as error:
            cause = f"The screenshot failed: {first_line(error)}"
            raise PadError(cause, "raise --timeout, or try --viewport.", ErrorKind.TIMEOUT) from None
    element = page.locator(framing.selector).first
    try:
        return await element.screenshot(type=kind, animations="disabled", timeout=wait * 1000)
    except BrowserTimeout:
        cause = f"Nothing visible on the page matches {framing.selector}."
        raise PadError(cause, "check the selector, or raise --wait.", ErrorKind.NOT_FOUND) from None
    except Error as error:
        cause = f"The screenshot failed: {first_line(error)}"
        raise PadError(cause, "check the selector.", ErrorKind.BAD_INPUT) from None


def _picture_name(url: str, framing: Framing, check: PageCheck, output: Path | None) -> str:
    """Return a name that the same command gets again, and no other command does."""
    if output:
        return output.name
    words = re.findall(r"[A-Za-z0-9]+", redact(url).rpartition("@")[2].split("://")[-1].partition("?")[0])
    digest = hashlib.sha256(ascii((url, framing, check)).encode()).hexdigest()
    return f"{'-'.join(words)[:60]}-{digest[:8]}.png"


def _save(picture: bytes, name: str, output: Path | None) -> Path:
    """Write the picture and return where. A check's picture goes with its evidence, and never into the project."""
    evidence = os.environ.get("PADWORK_PICTURES")
    if not evidence:
        return _write(output or Path(tempfile.mkdtemp(prefix="padwork-"), name), picture)
    kept = _write(Path(evidence, name), picture)
    if output and not output.resolve().is_relative_to(Project.find().root.resolve()):
        return _write(output, picture)
    return kept


def _write(path: Path, picture: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(picture)
    return path
