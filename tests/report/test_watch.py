"""`pad status --watch`, piped and on a terminal."""

import json
import os
import signal
import threading
from contextlib import contextmanager, suppress

import pytest

from tests.report import plans
from tests.rig import wait_until

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and terminals")


@contextmanager
def watching(repo, *flags, ends=None):
    """Gives all that has been printed so far, as a function. Ctrl-C must then end the watch cleanly."""
    ours, theirs = ends or os.pipe()
    printed = bytearray()

    def listen():
        with suppress(OSError):  # how a terminal says that it has closed
            while chunk := os.read(ours, 65536):
                printed.extend(chunk)

    def hear_ctrl_c():  # a shell's background jobs inherit it ignored
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    process = repo.spawn("status", "--watch", *flags, stdout=theirs, preexec_fn=hear_ctrl_c)
    os.close(theirs)
    listener = threading.Thread(target=listen)
    listener.start()
    try:
        yield lambda: printed.decode(errors="replace")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    finally:
        process.kill()
        process.wait()
        listener.join()
        os.close(ours)
    assert b"Traceback" not in printed


def test_a_pipe_gets_plain_text_at_each_change_even_through_a_broken_scratchpad(repo):
    repo.pad("add", "First \x1b[2J")
    with watching(repo) as printed:
        wait_until(lambda: "- T1 First [2J · todo" in printed())
        whole = repo.read()
        repo.write("scratchpad.md", b"\xff")
        wait_until(lambda: "is not UTF-8" in printed())
        repo.write("scratchpad.md", whole)
        repo.pad("start")
        wait_until(lambda: "· doing" in printed())
    assert "\x1b" not in printed()
    assert printed().count("· doing") == 1


def test_watching_leaves_a_loss_for_the_next_command_to_tell(repo):
    repo.pad("lesson", "Keep me.")
    with watching(repo, "--json") as printed:
        wait_until(lambda: "Keep me." in printed())
        repo.edit("- Keep me.", "")
        wait_until(lambda: '{"tasks": [], "lessons": [], "problems": []' in printed())
    assert json.loads(printed().splitlines()[-1])["lessons"] == []
    assert "An edit outside pad lost 1 lesson" in repo.pad("status").stderr


def test_a_terminal_gets_a_board_that_fits_and_is_given_back(repo, monkeypatch):
    for name, value in {"TERM": "xterm-256color", "LINES": "12", "COLUMNS": "100"}.items():
        monkeypatch.setenv(name, value)
    repo.write("scratchpad.md", plans.scratchpad(100))
    with watching(repo, ends=os.openpty()) as printed:
        wait_until(lambda: "to unblock T61" in printed())
        assert "(92 more do not fit." in printed()
        repo.pad("answer", "T61", "Yes.")
        wait_until(lambda: "the Executor's turn, for T63" in printed())
    assert "\x1b[31mblocked" in printed()
    assert "\x1b[?1049l" in printed()[-20:]
