"""`pad screenshot`, with real Chromium on loopback pages."""

import base64
import struct
from pathlib import Path

import pytest

from tests.model_server import ModelServer, conversation

TALL = (
    '<body style="margin: 0; height: 1500px"><div id="box" style="width: 120px; height: 80px; background: red"></div>'
)
BROKEN = '<img src="/gone.png"><script>console.error("bad state"); console.log("fine"); missing()</script>'


def size(path):
    data = Path(path).read_bytes()
    assert data.startswith(b"\x89PNG")
    return struct.unpack(">II", data[16:24])


@pytest.mark.parametrize(
    ("flags", "pixels"), [([], (400, 1500)), (["--viewport"], (400, 300)), (["--selector", "#box"], (120, 80))]
)
def test_full_page_viewport_or_selector(bare_repo, site, chromium, flags, pixels):
    site.pages["/"] = TALL
    result = bare_repo.pad("screenshot", site.url, "-o", "new/shot.png", "-w", "400", "-H", "300", *flags)
    assert result.stdout == f"Screenshot saved to: {Path('new/shot.png')}\n"
    assert size("new/shot.png") == pixels


def test_errors_are_reported_and_a_model_is_shown_the_picture(bare_repo, site, chromium):
    site.pages["/"] = BROKEN
    with ModelServer(lambda body: "A broken image.") as model:
        bare_repo.write(".env", f"LOCAL_BASE_URL={model.url}")
        result = bare_repo.pad("screenshot", site.url, "-o", "shot.png", "--ask", "What is wrong?")
    assert result.stdout.splitlines() == [
        "Screenshot saved to: shot.png",
        "Console error: bad state",
        "Console error: Uncaught ReferenceError: missing is not defined",
        f"Failed request: {site.url}/gone.png (HTTP 404)",
        "",
        "A broken image.",
    ]
    sent = conversation(model.requests[0].body)
    assert "What is wrong?" in sent
    assert base64.b64encode(Path("shot.png").read_bytes()).decode() in sent


def test_a_bad_selector_saves_nothing(bare_repo, site, chromium):
    site.pages["/"] = TALL
    result = bare_repo.pad("screenshot", site.url, "-o", "shot.png", "--selector", "div[", code=1)
    assert (result.stdout, Path("shot.png").exists()) == ("", False)
    assert result.stderr.endswith("Next: check the selector.\n")


def test_with_no_browser_it_names_the_command_that_installs_one(bare_repo, site, no_browser):
    result = bare_repo.pad("screenshot", site.url, code=1)
    assert result.stdout == ""
    assert result.stderr.startswith("No Chrome, Edge or Chromium was found.")
    assert "-m playwright install chromium" in result.stderr
