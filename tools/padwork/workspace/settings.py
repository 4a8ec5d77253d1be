"""`.padwork/config.toml`: every setting, its type and its default."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_args, get_origin

from padwork.workspace.errors import PadError, nearest
from padwork.workspace.files import read_if_there

SETTINGS_FILE = ".padwork/config.toml"

T = TypeVar("T")


class RoleSettings(NamedTuple):
    agent: str = ""
    model: str = ""
    effort: str = ""
    command: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    unsafe: bool = False


class RunSettings(NamedTuple):
    workers: int = 4
    setup: str = ""
    copy: tuple[str, ...] = ()
    judge_every_task: bool = False
    max_cycles: int = 5
    max_attempts: int = 10
    max_calls: int = 0
    """Unset, it is 100 plus 3 for each task that is open when the run starts."""
    max_spend: float = 25
    attempt_timeout: float = 1800


class FleetSettings(NamedTuple):
    repository: str = ""
    project: str = ""
    capacity: int = 10
    max_nudges: int = 7
    bots: tuple[str, ...] = ()
    model: str = ""
    slack_channel: str = ""
    slack_users: tuple[str, ...] = ()
    github_url: str = "https://api.github.com"
    cursor_url: str = "https://api.cursor.com"


class Settings(NamedTuple):
    file: str = ""
    shell: tuple[str, ...] = ()
    slow_after: float = 60
    check_timeout: float = 600
    side_by_side: int = 1
    """How many checks may run at once in one folder."""
    commit: bool = False
    audit: bool = True
    protected: tuple[str, ...] = ()
    planner: RoleSettings = RoleSettings()
    executor: RoleSettings = RoleSettings()
    judge: RoleSettings = RoleSettings()
    roles: Mapping[str, RoleSettings] = {}
    run: RunSettings = RunSettings()
    fleet: FleetSettings = FleetSettings()


def load_settings(root: Path) -> Settings:
    return parse_settings(read_if_there(root / SETTINGS_FILE))


def parse_settings(text: str) -> Settings:
    text = text.removeprefix("\ufeff")
    if all(line.lstrip()[:1] in ("", "#") for line in text.splitlines()):
        return Settings()  # as `pad init` wrote it: spare every command the import of the parser
    import tomllib

    try:
        return _convert(tomllib.loads(text), Settings, "")
    except tomllib.TOMLDecodeError as error:
        raise PadError(f"{SETTINGS_FILE} is not valid TOML: {error}.", "correct that line.") from None


_WANTED = {str: "text in quotes", bool: "true or false", int: "a whole number above 0", float: "a number above 0"}


def _convert(value: Any, kind: type[T], key: str) -> T:
    """`value` as the type `kind`, or an error that names `key`."""
    result: Any = value
    if get_origin(kind) is tuple:
        _require(isinstance(value, list), key, 'a list, such as ["a", "b"]')
        result = tuple(_convert(item, str, key) for item in value)
    elif kind in _WANTED:
        fits = type(value) is kind or (kind is float and type(value) is int)
        _require(fits and (kind in (str, bool) or value > 0), key, _WANTED[kind])
    else:
        _require(isinstance(value, dict), key, f"a table, headed [{key}]")
        table = {name.strip().lower().replace("-", "_"): item for name, item in value.items()}
        if get_origin(kind) is Mapping:
            result = {name: _convert(item, get_args(kind)[1], f"{key}.{name}") for name, item in value.items()}
        else:
            result = kind(**{name: _field(kind, name, item, key) for name, item in table.items()})
    return result  # type: ignore[no-any-return]


def _field(kind: type, name: str, value: Any, table: str) -> Any:
    key = f"{table}.{name}".lstrip(".")
    if name in kind.__annotations__:
        return _convert(value, kind.__annotations__[name], key)
    if name in Settings._fields:
        raise PadError(f"{SETTINGS_FILE}: `{name}` does not belong in [{table}].", "move it above the first table.")
    close = nearest(name, kind.__annotations__)
    raise PadError(f"{SETTINGS_FILE}: unknown setting `{key}`; the nearest is `{close}`.", "correct or remove it.")


def _require(holds: bool, key: str, wanted: str) -> None:
    if not holds:
        raise PadError(f"{SETTINGS_FILE}: `{key}` must be {wanted}.", "correct it, or remove it to get the default.")
