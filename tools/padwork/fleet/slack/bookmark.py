"""How far the channel has been dealt with, and who the bot is, in the description of one label.

It only saves reading. Without it, a tick asks Slack who the bot is and reads the whole channel.
"""

import re
from contextlib import suppress

from padwork.fleet.actions import Note
from padwork.fleet.labels import Label, create_label, read_label, rewrite_label
from padwork.fleet.service import expected_shapes
from padwork.fleet.slack.desk import Desk
from padwork.workspace.errors import PadError


class Bookmark:
    def __init__(self, desk: Desk) -> None:
        """Read the label. One that is unreadable, was edited or was written under another Slack token is ignored."""
        self._desk = desk
        self._name = f"padwork-slack-{desk.slack.channel}"
        self._label: Label | None = None
        self.read_to = ""
        """Every request written or edited up to then has been dealt with. Empty if that is not known."""
        with suppress(PadError), expected_shapes():
            self._label = read_label(desk.github, self._name)
        if not self._label:
            return
        found = re.search(r"read to (\S+) by (\S+)", self._label.description)
        if found and self._label.description == self._description(found[1], found[2]):
            self.read_to = found[1]
            desk.slack.bot = found[2]

    def move(self, read_to: str) -> None:
        """Write the label. If GitHub will not have it, say so and go on."""
        if read_to == self.read_to:
            return
        desk = self._desk
        description = self._description(read_to, desk.slack.bot)
        try:
            with expected_shapes():
                self._write(description)
        except PadError as error:
            said = Note(f"The label {self._name} was not written, so the next tick reads more of Slack. {error.cause}")
        else:
            said = Note(f"record in the label {self._name} how far Slack has been read", is_book_keeping=True)
        desk.outcome.actions.append((None, said))

    def _write(self, description: str) -> None:
        if self._desk.dry_run:
            return
        if self._label:
            rewrite_label(self._desk.github, self._label, description)
        else:
            create_label(self._desk.github, self._name, description)

    def _description(self, read_to: str, bot: str) -> str:
        return f"Padwork's bookmark: read to {read_to} by {bot} ({self._desk.slack.seal(read_to, bot)})"
