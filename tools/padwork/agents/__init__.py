"""Headless agents: choosing one for a role, and one call to it in a fresh context."""

import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from padwork.agents import claude, codex, cursor
from padwork.agents.answer import Answer, Ending, failure
from padwork.llm import PROVIDERS
from padwork.llm.spend import price
from padwork.workspace.errors import PadError, nearest
from padwork.workspace.process import Finished, Group, run
from padwork.workspace.secrets import redact
from padwork.workspace.settings import SETTINGS_FILE, RoleSettings, Settings

FLOOD_BYTES = 64_000_000
_TRY_LATER = 75  # EX_TEMPFAIL
_CANNOT_OPEN = r"'?: (?:\[Errno \d+\] )?(?:(?:command )?not found|No such file|Permission denied)"


class Adapter(Protocol):
    @property
    def PROGRAMS(self) -> tuple[str, ...]: ...
    def arguments(self, settings: RoleSettings, writes: bool) -> list[str]: ...
    def read(self, stdout: str) -> Answer: ...


ADAPTERS: dict[str, Adapter] = {"cursor": cursor, "claude": claude, "codex": codex}
_GET_ONE = "install Cursor's CLI (cursor.com/cli), Claude Code or Codex, and log in"


def choose(settings: Settings, role: str) -> RoleSettings:
    """A role's agent: its own, else the Executor's, else the first CLI that is installed."""
    thinks = role in ("planner", "judge")
    own: RoleSettings = getattr(settings, role) if thinks else settings.roles.get(role, settings.executor)
    if not (own.agent or own.command):
        inherited = settings.executor._replace(model="", effort="") if thinks else settings.executor
        own = inherited._replace(**{name: value for name, value in own._asdict().items() if value})
    agent = own.agent.strip().lower() or ("command" if own.command else next(filter(_program, ADAPTERS), ""))
    known, where = [*ADAPTERS, "command", *(PROVIDERS if thinks else ())], f"[{role}] in {SETTINGS_FILE}"
    if not agent:
        raise PadError("No agent CLI is installed.", f"{_GET_ONE}; or give `command` under {where}.")
    if agent not in known:
        raise PadError(
            f"{where}: the agent cannot be {agent!r}; the nearest is {nearest(agent, known)!r}.",
            f"use one of {', '.join(known)}.",
        )
    if agent == "command" and not own.command:
        raise PadError(f"{where} has no `command`.", 'add one, such as command = ["sh", "worker.sh"].')
    if agent in ADAPTERS and not _program(agent):
        raise PadError(f"`{ADAPTERS[agent].PROGRAMS[-1]}` is not on PATH.", f"{_GET_ONE}; or change {where}.")
    return own._replace(agent=agent)


def _program(agent: str) -> str | None:
    return next(filter(None, map(shutil.which, ADAPTERS[agent].PROGRAMS)), None)


def call(
    settings: RoleSettings,
    prompt: str,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    group: Group,
    *,
    writes: bool,
) -> Answer:
    """Whatever the agent does, the result is an `Answer`. That it replied does not mean that it did the work."""
    prompt, adapter = _clean(prompt), ADAPTERS.get(settings.agent)
    argv = list(settings.command)
    if adapter:
        model = ["--model", settings.model] if settings.model else []
        argv = [str(_program(settings.agent)), *adapter.arguments(settings, writes), *model]
    with tempfile.TemporaryDirectory(prefix="padwork-") as folder:
        stdin = Path(folder, "prompt.md")
        stdin.write_bytes(b"" if adapter is cursor else prompt.encode())
        argv += [*settings.args, "--", prompt] if adapter is cursor else settings.args
        done = run(argv, cwd, env, timeout, stdin=stdin, merge=False, keep=1_000_000, flood=FLOOD_BYTES, group=group)
    answer = adapter.read(done.stdout) if adapter else Answer(done.stdout)
    model_name = settings.model or answer.model
    usd = price(settings.agent, model_name, *answer.tokens) if answer.usd is None else answer.usd
    ending, error = _ending(done, answer.error, timeout, () if adapter else settings.command)
    return Answer(_clean(answer.text)[-100_000:], _clean(error), ending, settings.agent, model_name, answer.tokens, usd)


def unusable(answer: Answer) -> PadError:
    fix = "log in, or correct its settings"
    if answer.agent == "command":
        fix = f"correct it in {SETTINGS_FILE}. It runs in a worktree, so a script that it names must be committed"
    return PadError(f"{answer.agent} cannot be used: it {answer.error}", f"{fix}; `pad run` then resumes.")


def _ending(done: Finished, error: str, timeout: float, command: Sequence[str]) -> tuple[Ending, str]:
    if done.killed:
        return Ending.FAILED, f"timed out after {timeout:g} s" if done.killed == "timeout" else "flooded its output"
    if not (done.code or error):
        return Ending.REPLIED, ""
    said = " ".join(f"{error[:400]} {done.stderr.strip()[-400:]}".split())
    ending = Ending.UNUSABLE if done.code in (126, 127) and not done.stdout else failure(said)
    if not done.stdout and any(re.search(rf"[\s/']{re.escape(word)}{_CANNOT_OPEN}", said) for word in command):
        ending = Ending.UNUSABLE
    elif command and ending is Ending.UNUSABLE:
        ending = Ending.FAILED  # a script's stderr may be about the task, and must not stop the other tasks
    return Ending.LIMITED if done.code == _TRY_LATER else ending, f"exited with {done.code}: {said}".removesuffix(": ")


def _clean(text: str) -> str:
    return redact(text).replace("\0", "").encode(errors="replace").decode()
