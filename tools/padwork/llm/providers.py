"""The providers, and which of them a call goes to with which key."""

from typing import NamedTuple

from padwork.llm.variables import Variables
from padwork.workspace.errors import PadError, nearest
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


_OPENAI_LIMIT = "max_completion_tokens"
_GEMINI_URL = "https://generativelanguage.googleapis.com/v1beta/openai"

# With no provider named, the first that has a key is used.
PROVIDERS = {
    "openai": Provider(
        "OPENAI",
        "https://api.openai.com/v1",
        "gpt-6.2-sol",
        "gpt-6.3-astra",
        ("gpt-",),
        "openai",
        "chat",
        _OPENAI_LIMIT,
    ),
    "anthropic": Provider(
        "ANTHROPIC",
        "https://api.anthropic.com",
        "claude-sonnet-5-6",
        "claude-opus-5-6",
        ("claude-",),
        "anthropic",
        "messages",
    ),
    "azure": Provider("AZURE_OPENAI", "", "", prices="azure", limit_field=_OPENAI_LIMIT),
    "deepseek": Provider(
        "DEEPSEEK",
        "https://api.deepseek.com/v1",
        "deepseek-flash",
        "deepseek-v4-pro",
        ("deepseek-",),
        "deepseek",
        takes_schema=False,
    ),
    "gemini": Provider("GEMINI", _GEMINI_URL, "gemini-3.8-flash", "gemini-3.1-pro-preview", ("gemini-",), "google"),
    "siliconflow": Provider(
        "SILICONFLOW", "https://api.siliconflow.cn/v1", "deepseek-ai/DeepSeek-R1", takes_schema=False
    ),
    "local": Provider("LOCAL", "http://127.0.0.1:8080/v1", ""),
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
    """The name that people know one of a provider's variables by."""
    name = f"{PROVIDERS[provider].prefix}_{suffix}"
    return _USUAL.get(name, name)


def find_endpoint(variables: Variables, provider: str = "", model: str = "", planning: bool = False) -> Endpoint:
    """Where a call would go. Nothing is sent."""
    provider = provider.strip().lower() or _with_a_key(variables, model)
    if provider not in PROVIDERS:
        cause = f"No provider is called {provider!r}; the nearest is {nearest(provider, PROVIDERS)!r}."
        raise PadError(cause, f"use one of {', '.join(PROVIDERS)}.")
    row = PROVIDERS[provider]
    key, address, chosen = (_name(variables, provider, suffix) for suffix in ("API_KEY", "BASE_URL", "MODEL"))
    url = variables.get(address) or row.url
    model = model or variables.get(chosen) or (planning and row.planning_model) or row.model
    for name, value in ((key, variables.get(key)), (address, url), (chosen, model)):
        if not value and provider != "local":
            raise PadError(f"{name} is not set.", "set it in the environment, .env.local or .env.")
    if not all("!" <= character <= "~" for character in variables.get(key)):
        raise PadError(f"{key} holds a space or a character that no key has.", "paste the key again, on its own.")
    if not (host := host_of(url)):
        raise PadError(f"{address} is not a web address.", "write it in full, beginning with https:// or http://.")
    variables.guard_address(address, host, key)
    if provider == "azure" and not url.rstrip("/").endswith("/v1"):
        url = url.rstrip("/").removesuffix("/openai") + "/openai/v1"
    wire = _openai_wire(variables, host) if provider == "openai" else row.wire
    return Endpoint(provider, model, url, host, wire, variables.get(key))


def _name(variables: Variables, provider: str, suffix: str) -> str:
    usual, regular = variable(provider, suffix), f"{PROVIDERS[provider].prefix}_{suffix}"
    return regular if variables.get(regular) and not variables.get(usual) else usual


def _with_a_key(variables: Variables, model: str) -> str:
    ready = [name for name in PROVIDERS if variables.get(_name(variables, name, "API_KEY"))]
    ready += ["local"] if variables.get("LOCAL_BASE_URL") else []
    if not ready:
        keys = ", ".join(variable(name, "API_KEY") for name in PROVIDERS if name != "local")
        fix = f"set one of {keys} in the environment, .env.local or .env; or use --provider local."
        raise PadError("No model provider has a key.", fix)
    return next((name for name in ready if model.startswith(PROVIDERS[name].family)), ready[0])


def _openai_wire(variables: Variables, host: str) -> str:
    """Some of OpenAI's models speak only Responses, and most other servers only Chat Completions."""
    wire = variables.get(_WIRE_VARIABLE).lower() or ("responses" if host == "api.openai.com" else "chat")
    if wire not in ("chat", "responses"):
        raise PadError(f"{_WIRE_VARIABLE} is {wire!r}.", "set it to chat or responses, or remove it.")
    return wire
