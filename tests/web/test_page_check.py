"""`pad screenshot` as a check: real Chromium and real servers on loopback."""

import json
import os
import shlex
import socket
import sys
from pathlib import Path

import psutil
import pytest

from tests.rig import wait_until
from tests.web.site import Served

posix = pytest.mark.skipif(os.name == "nt", reason="the servers here are POSIX shell commands")

FORM = """<input id="word"><button onclick="out.append(word.value + ' ')">Add</button><p id="out"></p>
<p hidden>Hidden words</p><x-card></x-card>
<script>document.querySelector("x-card").attachShadow({mode: "open"}).innerHTML = "<p>In a component</p>"</script>"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def file_server(port):
    """A command that serves the working directory, and notes its process id there."""
    return f"echo $$ > pid; exec {shlex.quote(sys.executable)} -m http.server {port} --bind 127.0.0.1"


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def refusal(repo, *args):
    return json.loads(repo.pad("screenshot", *args, "--json", code=1).stderr)


def test_steps_are_taken_in_the_order_typed_and_only_visible_text_counts(bare_repo, site, chromium):
    site.pages["/"] = FORM
    steps = ["--fill", "#word", "one", "--click", "text=Add", "--click", "button", "--fill", "#word", "two"]
    expected = ["--expect", "one one two", "--expect", "In a component", "--expect", "Hidden words"]
    refused = refusal(bare_repo, site.url, *steps, "--click", "button", *expected)
    assert refused["kind"] == "check_failed"
    assert refused["error"].splitlines()[:2] == [
        'The page does not show "Hidden words".',
        "The page says: Add one one two In a component",
    ]


@pytest.mark.parametrize(
    "script", ["missing()", "console.error('bad')", "Promise.reject(new Error('late'))", "fetch('/gone')"]
)
def test_strict_sees_what_a_click_sets_off(bare_repo, site, chromium, script):
    site.pages["/"] = f'<button onclick="{script}">Go</button>'
    assert refusal(bare_repo, site.url, "--click", "button", "--strict")["kind"] == "check_failed"


def test_strict_passes_over_other_origins_and_cancelled_requests(bare_repo, site, chromium):
    elsewhere = f"http://127.0.0.1:{free_port()}/a.png"
    cancelled = "const c = new AbortController(); fetch('/data', {signal: c.signal}).catch(() => {}); c.abort()"
    site.pages = {"/": f'<img src="{elsewhere}"><script>{cancelled}</script>', "/data": Served("{}")}
    [failed] = bare_repo.json("screenshot", site.url, "--strict")["failed_requests"]
    assert failed.startswith(elsewhere)


def test_an_empty_expectation_is_refused(bare_repo, site):
    assert refusal(bare_repo, site.url, "--expect", " ")["kind"] == "bad_input"


def test_a_script_that_never_ends_meets_the_time_limit(bare_repo, site, chromium):
    site.pages["/"] = "<script>setTimeout(() => { while (true); }, 50)</script>"
    assert refusal(bare_repo, site.url, "--expect", "Never", "--timeout", "3")["kind"] == "timeout"


@posix
def test_a_failed_check_shows_the_page_and_the_server_and_keeps_its_picture(bare_repo, chromium, monkeypatch, tmp_path):
    monkeypatch.setenv("PADWORK_PICTURES", str(tmp_path / "not made yet"))
    bare_repo.write("index.html", "<p>Old words</p>")
    port = free_port()
    flags = ["--serve", file_server(port), "--click", "#new", "--wait", "0.2", "-o", "shot.png"]
    said = refusal(bare_repo, f"127.0.0.1:{port}", *flags)["error"]
    assert "Old words" in said
    assert '"GET / HTTP/1.1" 200' in said
    wait_until(lambda: is_gone(int(bare_repo.read("pid"))))  # a killed process takes a moment to go
    assert (tmp_path / "not made yet/shot.png").is_file()
    assert not Path("shot.png").exists()


def test_serve_refuses_an_address_that_already_answers(bare_repo, site):
    assert refusal(bare_repo, site.url, "--serve", "echo > started")["kind"] == "busy"
    assert not Path("started").exists()


@posix
@pytest.mark.parametrize(
    ("ending", "limit", "kind"), [("exit 3", 60, "check_failed"), ("exec sleep 600", 2, "timeout")]
)
def test_a_server_that_never_answers_is_ended_and_quoted(bare_repo, ending, limit, kind):
    command = f"echo $$ > pid; echo no $((6 * 7)); {ending}"
    refused = refusal(bare_repo, f"127.0.0.1:{free_port()}", "--serve", command, "--timeout", limit)
    assert refused["kind"] == kind
    assert refused["error"].endswith("no 42")
    wait_until(lambda: is_gone(int(bare_repo.read("pid"))))  # a killed process takes a moment to go


@posix
def test_kill_9_leaves_neither_server_nor_browser(bare_repo, site, chromium):
    bare_repo.write("index.html", f'<img src="{site.url}/loaded">')
    port = free_port()
    pad = bare_repo.spawn("screenshot", f"127.0.0.1:{port}", "--serve", file_server(port), "--expect=x", "--wait=60")
    with pad:
        wait_until(lambda: site.asked)
        started = [child.pid for child in psutil.Process(pad.pid).children(recursive=True)]
        pad.kill()
    assert int(bare_repo.read("pid")) in started
    wait_until(lambda: all(map(is_gone, started)))


@posix
def test_two_checks_that_want_one_port_each_see_their_own_page(bare_repo, chromium):
    port = free_port()
    checks = []
    for name in ("first", "second"):
        folder = bare_repo.write(f"{name}/index.html", name).parent
        flags = ["--serve", f"sleep 1; {file_server(port)}", "--expect", name]
        checks.append(bare_repo.spawn("screenshot", f"127.0.0.1:{port}", *flags, cwd=folder))
    said = [check.communicate()[0] for check in checks]
    assert [check.returncode for check in checks] == [0, 0], said


@posix
def test_a_browser_that_cursors_sandbox_stops_is_not_called_missing(bare_repo, site, monkeypatch):
    """The browser here is a script that dies at once, as Chromium is reported to in the macOS sandbox."""
    browser = bare_repo.write("browser", "#!/bin/sh\necho 'bootstrap_check_in: Permission denied' >&2\nexit 1\n")
    browser.chmod(0o755)
    monkeypatch.setenv("PADWORK_BROWSER", str(browser))
    monkeypatch.setenv("CURSOR_SANDBOX", "seatbelt")
    refused = refusal(bare_repo, site.url)
    assert refused["kind"] == "sandbox"
    assert "outside Cursor's sandbox" in refused["next"]
