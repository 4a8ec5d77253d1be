"""Telling a secret from a setting, by a variable's name and value, and finding a secret in a text."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote, unquote

_SHORTEST = 8  # hiding a value such as "x" would only mangle the text
_MODEL_KEY = re.compile(
    r"(OPENAI|ANTHROPIC|AZURE_OPENAI|DEEPSEEK|GOOGLE|GEMINI|SILICONFLOW|CURSOR|CODEX|CLAUDE|TEMPORAL"
    r"|GITHUB|GH|SLACK|PADWORK)_(\w+_)?(KEY|TOKEN|PAT)|LOCAL_API_KEY",
    re.IGNORECASE,
)
# A name that ends so holds a secret. One that only mentions a key, as CACHE_KEY does, needs a random-looking value.
_SECRET_NAME = re.compile(
    r"(SECRET|TOKEN|PASSWORD|PASSWD|PASSPHRASE|_PASS|_PWD|_PAT|(API|SECRET|ACCESS|PRIVATE|MASTER)_?KEY)(_?\d+)?$",
    re.IGNORECASE,
)
_MENTIONS_A_KEY = re.compile(
    r"SECRET|TOKEN|PASSWORD|CREDENTIAL|WEBHOOK|(^|_)(KEYS?|AUTH|SALT|DSN|HEADERS)(_|$)", re.IGNORECASE
)
_PUBLIC_NAME = re.compile(r"PUBLIC_KEY|PUBLISHABLE|^GPG_KEY$", re.IGNORECASE)
_KEY_PREFIX = re.compile(r"sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abpr]-|AKIA|AIza|hf_|npm_")
_PLACEHOLDER = re.compile(
    r"(^|[-_ ])(your|change[-_ ]?(me|this)|replace[-_ ]?me|placeholder|x{4,})([-_ ]|$)|^<.*>$|^\$\{?\w+\}?$|\.\.\.$",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]{1,20}")
_PHRASE = re.compile(r"[^\W\d]++(?:[-. :@][^\W\d]*+)*+")
_LOGIN = re.compile(r"://(?P<user>[^\s/:@]*+):(?P<password>[^\s/]+)@")
_QUERY_SECRET = re.compile(r"[?&;](?:password|pwd|token|secret|api_?key)=([^\s&;]+)", re.IGNORECASE)
# These two are compiled only when a secret is known.
_NEVER_ESCAPED = r"[A-Za-z0-9_.-]+"
_BASIC_LOGIN = r"asic ++([A-Za-z0-9+/]{8,}+={0,2})"  # after "Basic" or "basic"
_OTHER_SPELLINGS = {
    "&": ["&amp;"],
    "<": ["&lt;"],
    ">": ["&gt;"],
    '"': ["&quot;", "&#34;"],
    "'": ["&#x27;", "&#39;"],
    " ": ["+"],
    "\n": [r"\n"],
    "\r": [r"\r"],
    "\t": [r"\t"],
}


def is_model_key(name: str) -> bool:
    """Whether the variable is one that Padwork or an agent signs in with."""
    return bool(_MODEL_KEY.fullmatch(name))


def secrets_in(name: str, value: str) -> Iterator[str]:
    """Yield the texts to hide for one variable: its value, or the password within it, or nothing."""
    value = value.strip()
    yield from _url_passwords(value)
    if not _could_be_secret(value) or _PUBLIC_NAME.search(name):
        return
    if is_model_key(name) or _SECRET_NAME.search(name):
        yield value
        yield from filter(looks_random, value.splitlines())  # a private key may be shown a line at a time
    elif looks_random(value) and (_MENTIONS_A_KEY.search(name) or _KEY_PREFIX.match(value)):
        yield value


def looks_random(value: str) -> bool:
    """Whether it has a long run of letters and digits mixed, as generated keys do and names do not."""
    runs = re.findall(r"[A-Za-z0-9]{12,}", value)
    return any(re.search(r"\d[A-Za-z]", run) for run in runs)


def is_phrase(value: str) -> bool:
    """Whether it is only words, as "dev-secret-key" is."""
    return bool(_PHRASE.fullmatch(value))


def hide(secret: str, text: str, stand_in: str) -> str:
    """Replace the secret, as it is and as URLs, JSON, HTML and string literals write it."""
    plain = max(re.findall(_NEVER_ESCAPED, secret), key=len, default="")
    if plain == secret:
        return text.replace(secret, stand_in)
    if plain not in text:
        return text
    return _spellings(secret).sub(stand_in, text)


@lru_cache(maxsize=64)
def _spellings(secret: str) -> re.Pattern[str]:
    """Encoders differ in which characters they escape, so each may be escaped or not."""
    return re.compile("".join(map(_spellings_of_character, secret)))


def _spellings_of_character(character: str) -> str:
    if re.fullmatch(_NEVER_ESCAPED, character):
        return re.escape(character)
    in_url = "%" + character.encode(errors="surrogatepass").hex("%")
    in_json = r"\\u" + character.encode("utf-16-be", "surrogatepass").hex(" ", 2).replace(" ", r"\\u")
    literal = [*_OTHER_SPELLINGS.get(character, ()), f"\\{character}", character]
    return f"(?:(?i:{in_url}|{in_json})|{'|'.join(map(re.escape, literal))})"


def logins_with(secrets: set[str], text: str) -> set[str]:
    """Return the base64 of each HTTP Basic login in the text that holds one of the secrets."""
    logins = set()
    for encoded in re.findall(_BASIC_LOGIN, text):
        import binascii

        try:
            login = binascii.a2b_base64(f"{encoded}==").decode(errors="replace")
        except binascii.Error:  # an ordinary word
            continue
        if any(secret in f"{login}@" for secret in secrets):  # a short password is known only as `user:password@`
            logins.add(encoded)
    return logins


def _url_passwords(value: str) -> Iterator[str]:
    yield from filter(_could_be_secret, _QUERY_SECRET.findall(value))
    for user, password in _LOGIN.findall(value):
        if _could_be_secret(password):
            yield from (password, unquote(password), quote(password, safe=""))
        elif password not in (user, "password", "pass") and not _PLACEHOLDER.search(password):
            yield f"{user}:{password}@"  # a short or ordinary word is a secret only in this place


def _could_be_secret(value: str) -> bool:
    if len(value) < _SHORTEST or _is_word(value) or _is_path(value):
        return False
    return looks_random(value) or not _PLACEHOLDER.search(value)


def _is_word(value: str) -> bool:
    return bool(_WORD.fullmatch(value)) and value in (value.lower(), value.upper(), value.capitalize())


def _is_path(value: str) -> bool:
    return value.startswith(("./", "../", "~/")) or (os.path.isabs(value) and os.path.exists(value))
