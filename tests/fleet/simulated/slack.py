"""One Slack channel and the four Web API methods that the fleet uses, simulated from Slack's documentation."""

import re

CHANNEL = "C0SHOP"
BOT = "U0BOT"
LISTED = "U0LISTED"


class SimulatedSlack:
    def __init__(self):
        self.messages = []
        self.largest_page = 999
        self.bot = BOT
        self._clock = 0

    # What people and other bots do.

    def say(self, text, user="U0ASKER", thread=None, **fields):
        message = {"type": "message", "ts": self._now(), "user": user, "text": text, **fields}
        if thread:
            message["thread_ts"] = thread["ts"]
        self.messages.append(message)
        return message

    def ask(self, text, user="U0ASKER", **fields):
        return self.say(f"<@{BOT}> {text}", user, **fields)

    def edit(self, message, text):
        message.update(text=text, edited={"user": message["user"], "ts": self._now()})

    def delete(self, message):
        if self.replies(message):
            message.update(subtype="tombstone", user="USLACKBOT", text="This message was deleted.")
        else:
            self.messages.remove(message)

    def replies(self, message):
        return [other for other in self.messages if other.get("thread_ts") == message["ts"]]

    def heard(self, message):
        """What the bot has said in the message's thread."""
        return [reply["text"] for reply in self.replies(message) if reply["user"] == BOT]

    # What the API does.

    def handle(self, method, arguments):
        if method == "auth.test":
            return {"ok": True, "user_id": self.bot, "bot_id": "B0BOT"}
        if arguments["channel"] != CHANNEL:
            return {"ok": False, "error": "channel_not_found"}
        if method == "conversations.history":
            shown = [one for one in self.messages if "thread_ts" not in one or one.get("subtype") == "thread_broadcast"]
            return self._page(shown[::-1], arguments)
        wanted = arguments.get("ts") or arguments["thread_ts"]
        parent = next((message for message in self.messages if message["ts"] == wanted), None)
        if method == "conversations.replies" and parent:
            later = [reply for reply in self.replies(parent) if float(reply["ts"]) > float(arguments.get("oldest", 0))]
            return self._page([parent, *later], arguments)
        if method == "chat.postMessage" and parent:
            text = re.sub(r"https?://\S+", r"<\g<0>>", arguments["text"])  # Slack marks up each address
            return {"ok": True, "ts": self.say(text, self.bot, parent, bot_id="B0BOT")["ts"]}
        return {"ok": False, "error": "thread_not_found"}

    def _page(self, messages, arguments):
        start = int(arguments.get("cursor", 0))
        end = start + min(int(arguments.get("limit", 100)), self.largest_page)
        cursor = str(end) if end < len(messages) else ""
        shown = [self._shown(message) for message in messages[start:end]]
        return {"ok": True, "messages": shown, "has_more": bool(cursor), "response_metadata": {"next_cursor": cursor}}

    def _shown(self, message):
        if count := len(self.replies(message)):
            return message | {"thread_ts": message["ts"], "reply_count": count}
        return message

    def _now(self):
        self._clock += 1
        return f"{1_800_000_000 + self._clock}.000100"
