"""The providers, and which of them a call goes to with which key."""

from typing import NamedTuple

from padwork.llm.variables import Variables
from padwork.workspace.errors import ErrorKind, PadError, nearest
from padwork.workspace.network import host_of


class Provider(NamedTuple):
    prefix: str
    """Of its variables: PREFIX_API_KEY, PREFIX_BASE_URL and PREFIX_MODEL."""
    url: str
    model: str
    planning_model: str = ""
    family: tuple[str, ...] = ()
    """How the names of its models begin. This only picks a provider when none is named."""
    prices: str = ""
    """Its id in genai-prices."""
    wire: str = "chat"
    limit_field: str = "max_tokens"
    takes_schema: bool = True

    def default_model(self, planning: bool) -> str:
        if planning and self.planning_model:
            return self.planning_model
        return self.model


_OPENAI_LIMIT = "max_completion_tokens"

# With no provider named, the first that has a key is used.
PROVIDERS = {
    "openai": Provider(
        prefix="OPENAI",
        url="https://api.openai.com/v1",
        model="gpt-6.2-sol",
        planning_model="gpt-6.3-astra",
        family=("gpt-",),
        prices="openai",
        limit_field=_OPENAI_LIMIT,
    ),
    "anthropic": Provider(
        prefix="ANTHROPIC",
        url="https://api.anthropic.com",
        model="claude-sonnet-5-6",
        planning_model="claude-opus-5-6",
        family=("claude-",),
        prices="anthropic",
        wire="messages",
    ),
    "azure": Provider(prefix="AZURE_OPENAI", url="", model="", prices="azure", limit_field=_OPENAI_LIMIT),
    "deepseek": Provider(
        prefix="DEEPSEEK",
        url="https://api.deepseek.com/v1",
        model="deepseek-flash",
        planning_model="deepseek-v4-pro",
        family=("deepseek-",),
        prices="deepseek",
        takes_schema=False,
    ),
    "gemini": Provider(
        prefix="GEMINI",
        url="https://generativelanguage.googleapis.com/v1beta/openai",
        model="gemini-3.8-flash",
        planning_model="gemini-3.1-pro-preview",
        family=("gemini-",),
        prices="google",
    ),
    "siliconflow": Provider(
        prefix="SILICONFLOW", url="https://api.siliconflow.cn/v1", model="deepseek-ai/DeepSeek-R1", takes_schema=False
    ),
    "local": Provider(prefix="LOCAL", url="http://127.0.0.1:8080/v1", model=""),
}

# Where a provider's usual name for a variable breaks the pattern. Both names work, the usual one first.
_USUAL = {
    "GEMINI_API_KEY": "GOOGLE_API_KEY",
    "AZURE_OPENAI_BASE_URL": "AZURE_OPENAI_ENDPOINT",
    "AZURE_OPENAI_MODEL": "AZURE_OPENAI_MODEL_DEPLOYMENT",
}
_WIRE_VARIABLE = "PADWORK_OPENAI_API"


class Endpoint(NamedTuple):
    provider: str
    model: str
    """Empty for a local server, which is then asked what it serves."""
    url: str
    host: str
    wire: str
    key: str

    def __repr__(self) -> str:
        return f"Endpoint({self.provider}, {self.model}, {self.host})"


def variable(provider: str, suffix: str) -> str:
    """Return the name that people know one of a provider's variables by."""
    name = f"{PROVIDERS[provider].prefix}_{suffix}"
    return _USUAL.get(name, name)


def find_endpoint(variables: Variables, provider: str = "", model: str = "", planning: bool = False) -> Endpoint:
    """Return where a call would go. Nothing is sent."""
    provider = provider.strip().lower() or _first_with_a_key(variables, model)
    if provider not in PROVIDERS:
        cause = f"No provider is called {provider!r}; the nearest is {nearest(provider, PROVIDERS)!r}."
        raise PadError(cause, f"use one of {', '.join(PROVIDERS)}.", ErrorKind.BAD_SETTING)
    defaults = PROVIDERS[provider]
    key_name = _variable_in_use(variables, provider, "API_KEY")
    url_name = _variable_in_use(variables, provider, "BASE_URL")
    model_name = _variable_in_use(variables, provider, "MODEL")
    key = variables.get(key_name)
    url = variables.get(url_name) or defaults.url
    model = model or variables.get(model_name) or defaults.default_model(planning)
    if provider != "local":
        _require_set(key_name, key, ErrorKind.BAD_KEY)
        _require_set(url_name, url, ErrorKind.BAD_SETTING)
        _require_set(model_name, model, ErrorKind.BAD_SETTING)
    if not all("!" <= character <= "~" for character in key):
        cause = f"{key_name} holds a space or a character that no key has."
        raise PadError(cause, "paste the key again, on its own.", ErrorKind.BAD_KEY)
    host = host_of(url)
    if not host:
        fix = "write it in full, beginning with https:// or http://."
        raise PadError(f"{url_name} is not a web address.", fix, ErrorKind.BAD_SETTING)
    variables.guard_address(url_name, host, key_name)
    if provider == "azure" and not url.rstrip("/").endswith("/v1"):
        url = url.rstrip("/").removesuffix("/openai") + "/openai/v1"
    wire = _openai_wire(variables, host) if provider == "openai" else defaults.wire
    return Endpoint(provider, model, url, host, wire, key)


def _require_set(name: str, value: str, kind: ErrorKind) -> None:
    if not value:
        raise PadError(f"{name} is not set.", "set it in the environment, .env.local or .env.", kind)


def _variable_in_use(variables: Variables, provider: str, suffix: str) -> str:
    """Return the usual name of a variable, unless only its regular name is set."""
    usual = variable(provider, suffix)
    regular = f"{PROVIDERS[provider].prefix}_{suffix}"
    if variables.get(regular) and not variables.get(usual):
        return regular
    return usual


def _first_with_a_key(variables: Variables, model: str) -> str:
    """Return the first provider that is set up, preferring the one that `model` belongs to."""
    ready = [name for name in PROVIDERS if variables.get(_variable_in_use(variables, name, "API_KEY"))]
    if variables.get("LOCAL_BASE_URL"):
        ready.append("local")
    if not ready:
        keys = ", ".join(variable(name, "API_KEY") for name in PROVIDERS if name != "local")
        fix = f"set one of {keys} in the environment, .env.local or .env; or use --provider local."
        raise PadError("No model provider has a key.", fix, ErrorKind.BAD_KEY)
    return next((name for name in ready if model.startswith(PROVIDERS[name].family)), ready[0])


def _openai_wire(variables: Variables, host: str) -> str:
    """Some of OpenAI's models speak only Responses, and most other servers only Chat Completions."""
    wire = variables.get(_WIRE_VARIABLE).lower()
    if not wire:
        return "responses" if host == "api.openai.com" else "chat"
    if wire not in ("chat", "responses"):
        fix = "set it to chat or responses, or remove it."
        raise PadError(f"{_WIRE_VARIABLE} is {wire!r}.", fix, ErrorKind.BAD_SETTING)
    return wire
