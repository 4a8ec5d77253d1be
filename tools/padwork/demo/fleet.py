"""`pad demo --fleet`: a ticket's whole life. It is a recording of real ticks on the tests' simulated services."""

from collections.abc import Callable
from pathlib import Path

RECORDING = Path(__file__).with_name("fleet.txt")


def play(say: Callable[[str], None]) -> None:
    for line in RECORDING.read_text(encoding="utf-8").splitlines():
        say(line)
