"""Between Slack's markup and plain text."""

import html
import re

_LINK = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")


def to_slack(text: str) -> str:
    """Return text that Slack shows as it is. No `<!channel>` or `<@USER>` survives to notify anyone."""
    return html.escape(text, quote=False)


def from_slack(markup: str, without_user: str = "") -> str:
    """Return a message as plain text, less its mentions of one user."""

    def plain(link: re.Match[str]) -> str:
        target, label = link.groups()
        if target == f"@{without_user}":
            return ""
        if not label or target.endswith(label):
            return target.removeprefix("mailto:")
        return f"{label} ({target})"

    text = _LINK.sub(plain, markup)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()


def mentioned_users(markup: str) -> set[str]:
    return {link[1].removeprefix("@") for link in _LINK.finditer(markup) if link[1].startswith("@")}
