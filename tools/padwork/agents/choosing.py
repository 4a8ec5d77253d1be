"""Which agent plays a role, and whether its spend can be counted."""

from collections.abc import Iterable
from typing import Protocol

from padwork.agents import claude, codex, cursor
from padwork.agents.answer import Answer
from padwork.llm import PROVIDERS
from padwork.llm.providers import find_endpoint
from padwork.llm.spend import money, price
from padwork.llm.variables import Variables
from padwork.workspace.errors import ErrorKind, PadError, nearest
from padwork.workspace.project import Project
from padwork.workspace.settings import SETTINGS_FILE, RoleSettings, Settings


class Adapter(Protocol):
    """A module that knows one vendor's CLI. Each CLI reads its prompt from stdin."""

    def find_program(self) -> str | None: ...
    def arguments(self, settings: RoleSettings, writes: bool) -> list[str]: ...
    def read(self, stdout: str) -> Answer: ...


ADAPTERS: dict[str, Adapter] = {"cursor": cursor, "claude": claude, "codex": codex}
_INSTALL_ONE = "install Cursor's CLI (cursor.com/cli), Claude Code or Codex, and log in"
_THINKING_ROLES = ("planner", "judge")


def choose(settings: Settings, role: str) -> RoleSettings:
    """Return a role's settings with its agent named: its own, else the Executor's, else the first CLI installed."""
    own = _role_settings(settings, role)
    agent = own.agent.strip().lower() or _default_agent(own)
    known = [*ADAPTERS, "command"]
    if role in _THINKING_ROLES:
        known += PROVIDERS
    where = f"[{role}] in {SETTINGS_FILE}"
    if not agent:
        fix = f"{_INSTALL_ONE}; or give `command` under {where}."
        raise PadError("No agent CLI is installed.", fix, ErrorKind.MISSING_PROGRAM)
    if agent not in known:
        cause = f"{where}: the agent cannot be {agent!r}; the nearest is {nearest(agent, known)!r}."
        raise PadError(cause, f"use one of {', '.join(known)}.", ErrorKind.BAD_SETTING)
    if agent == "command" and not own.command:
        fix = 'add one, such as command = ["sh", "worker.sh"].'
        raise PadError(f"{where} has no `command`.", fix, ErrorKind.BAD_SETTING)
    if agent in ADAPTERS and not ADAPTERS[agent].find_program():
        fix = f"{_INSTALL_ONE}; or change {where}."
        raise PadError(f"The CLI for `{agent}` is not on PATH.", fix, ErrorKind.MISSING_PROGRAM)
    return own._replace(agent=agent)


def _role_settings(settings: Settings, role: str) -> RoleSettings:
    """A role that names no agent takes the Executor's settings, except that a Planner or Judge keeps its own model."""
    if role in _THINKING_ROLES:
        own: RoleSettings = getattr(settings, role)
        inherited = settings.executor._replace(model="", effort="")
    else:
        own = settings.roles.get(role, settings.executor)
        inherited = settings.executor
    if own.agent or own.command:
        return own
    return inherited._replace(**{name: value for name, value in own._asdict().items() if value})


def _default_agent(settings: RoleSettings) -> str:
    if settings.command:
        return "command"
    return next((name for name, adapter in ADAPTERS.items() if adapter.find_program()), "")


def spend_cap_warning(project: Project, roles: Iterable[str]) -> str:
    """Return a warning that names the roles whose calls `max_spend` cannot count, or nothing if it counts all."""
    unpriced = []
    advice = ""
    for role in dict.fromkeys(roles):
        settings = choose(project.settings, role)
        if not _has_price(project, settings):
            unpriced.append(f"{role} ({settings.agent})")
            if settings.agent != "command":
                advice = f" To count a model's calls, name a `model` with a known price in {SETTINGS_FILE}."
    if not unpriced:
        return ""
    return (
        f"The cap of {money(project.settings.run.max_spend)} (`max_spend`) cannot apply to {', '.join(unpriced)}: "
        f"no price is known before the calls. `max_calls` still applies.{advice}"
    )


def _has_price(project: Project, settings: RoleSettings) -> bool:
    if settings.agent == "claude":  # it reports its own cost
        return True
    if settings.agent == "command":  # it reports no tokens
        return False
    model = settings.model
    if settings.agent in PROVIDERS:
        model = find_endpoint(Variables(project.root), settings.agent, model, planning=True).model
    return bool(model) and price(settings.agent, model, 1, 0, 1) is not None
