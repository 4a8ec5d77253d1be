"""One Slack channel, through `slack_sdk`."""

import hmac
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cached_property
from http.client import HTTPException
from typing import Any, NamedTuple

from padwork.fleet.service import LONGEST_WAIT, TRIES, Json, ServiceRefused, Unavailable, wait_out_limit
from padwork.fleet.slack.text import to_slack
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.secrets import redact
from padwork.workspace.settings import SETTINGS_FILE

KEY_NAMES = ("SLACK_BOT_TOKEN",)
KEY_HELP = "set SLACK_BOT_TOKEN to the bot token of a Slack app made from examples/fleet/slack-app-manifest.yml."
LARGEST_PAGE = 999
_CHANNEL_HELP = f"invite the bot to the channel, and check that `slack_channel` in {SETTINGS_FILE} is the channel's id."
_KEY_ERRORS = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "missing_scope")
_CHANNEL_ERRORS = ("channel_not_found", "not_in_channel", "is_archived")
_PASSING_ERRORS = ("internal_error", "fatal_error", "service_unavailable", "request_timeout", "ratelimited")
_SUBTYPES_WITH_WORDS = (None, "file_share", "thread_broadcast")


class SlackMessage(NamedTuple):
    ts: str
    user: str
    text: str
    changed_at: str
    """When it was last edited, or else written."""
    by_a_person: bool
    is_reply: bool
    has_replies: bool


class Page(NamedTuple):
    messages: list[SlackMessage]
    capacity: int
    """How many messages one request gives, as far as this page shows. Slack may give fewer than were asked for."""


def moment(ts: str) -> Decimal:
    """Return a timestamp as a number, to compare it."""
    return Decimal(ts)


class Slack:
    def __init__(self, token: str, address: str, channel: str, timeout: int, sleep: Callable[[float], None]) -> None:
        try:
            from slack_sdk import WebClient
        except ImportError:
            fix = "install Padwork with its extra, as `padwork[slack]`."
            raise PadError(
                "`slack_channel` is set, but slack_sdk is missing.", fix, ErrorKind.MISSING_PROGRAM
            ) from None
        if not re.fullmatch(r"[A-Z0-9]+", channel):
            fix = "give the id, such as C0123456789. Slack shows it at the foot of the channel's details."
            raise PadError(f"`slack_channel` is {channel!r}, which is not a channel's id.", fix, ErrorKind.BAD_SETTING)
        # The SDK's own retries would post a message twice when only the reply was lost, and wait without limit.
        self._client = WebClient(token, base_url=address, timeout=timeout, retry_handlers=[])
        self._token = token
        self._sleep = sleep
        self._has_posted = False
        self.channel = channel

    @cached_property
    def bot(self) -> str:
        """The bot's own user id. It costs a request, unless it has been set from the bookmark."""
        return str(self._call(self._client.auth_test)["user_id"])

    def seal(self, *parts: str) -> str:
        """Return a checksum of the parts that changes with the token, and tells nothing of it."""
        return hmac.new(self._token.encode(), repr(parts).encode(), "sha256").hexdigest()[:10]

    def history(self) -> Iterator[Page]:
        """Yield pages of the channel's messages, newest first, reading only as far as is consumed."""
        return self._pages(self._client.conversations_history)

    def thread(self, ts: str, after: str = "0") -> list[Page]:
        """Return the pages of a thread: its first message, then the later replies. A deleted thread has none."""
        try:
            return list(self._pages(self._client.conversations_replies, ts=ts, oldest=after))
        except ServiceRefused as error:
            if error.code == "thread_not_found":
                return []
            raise

    def post(self, ts: str, text: str) -> None:
        """Reply in a thread, in plain text."""
        if self._has_posted:
            self._sleep(1)  # Slack allows about one message a second
        self._has_posted = True
        plain = {"mrkdwn": False, "link_names": False, "parse": "none", "unfurl_links": False, "unfurl_media": False}
        self._call(
            self._client.chat_postMessage, channel=self.channel, thread_ts=ts, text=to_slack(redact(text)), **plain
        )

    def _pages(self, method: Callable[..., Any], **arguments: object) -> Iterator[Page]:
        cursor = None
        while True:
            reply = self._read(method, channel=self.channel, cursor=cursor, limit=LARGEST_PAGE, **arguments)
            messages = [_message(data) for data in reply["messages"]]
            cursor = (reply.get("response_metadata") or {}).get("next_cursor")
            yield Page(messages, len(messages) if cursor else LARGEST_PAGE)
            if not cursor:
                return

    def _read(self, method: Callable[..., Any], **arguments: object) -> Json:
        """Try again after a passing fault of Slack's, so that one bad page does not undo a long read."""
        for tries in range(1, TRIES):
            try:
                return self._call(method, **arguments)
            except ServiceRefused as error:
                if error.code not in _PASSING_ERRORS:
                    raise
                self._sleep(tries)
        return self._call(method, **arguments)

    def _call(self, method: Callable[..., Any], **arguments: object) -> Json:
        from slack_sdk.errors import SlackApiError, SlackClientError

        tries = 0
        while True:
            tries += 1
            try:
                return dict(method(**arguments).data)
            except SlackApiError as error:
                if error.response.status_code != 429:
                    raise _refusal(error.response.status_code, str(error.response.get("error"))) from None
                retry_after = str(error.response.headers.get("retry-after"))
                wait_out_limit(
                    "Slack", int(retry_after) if retry_after.isdecimal() else LONGEST_WAIT, tries, self._sleep
                )
            except (SlackClientError, HTTPException, OSError, ValueError) as error:
                raise _down(f"Slack gave no answer ({error}).") from None


def _refusal(status: int, code: str) -> PadError:
    if status != 200:
        return _down(f"Slack gave no usable answer (HTTP {status}).")
    cause = f"Slack refused: {code}."
    if code in _KEY_ERRORS:
        return Unavailable("Slack", cause, KEY_HELP, ErrorKind.BAD_KEY)
    if code in _CHANNEL_ERRORS:
        return Unavailable("Slack", cause, _CHANNEL_HELP, ErrorKind.BAD_SETTING)
    return ServiceRefused(cause, "the next tick tries again.", code=code)


def _down(cause: str) -> Unavailable:
    return Unavailable("Slack", cause, "the board was served, and the next tick tries Slack again.", ErrorKind.SERVICE)


def _message(data: Json) -> SlackMessage:
    is_a_persons = bool(data.get("user")) and not data.get("bot_id") and data.get("subtype") in _SUBTYPES_WITH_WORDS
    return SlackMessage(
        ts=data["ts"],
        user=data.get("user") or "",
        text=data.get("text") or "",
        changed_at=max(data["ts"], (data.get("edited") or data)["ts"], key=moment),
        by_a_person=is_a_persons,
        is_reply=data.get("thread_ts", data["ts"]) != data["ts"],
        has_replies=bool(data.get("reply_count")),
    )
