"""One call to a headless agent, in a fresh context."""

import random
import tempfile
from collections.abc import Mapping
from pathlib import Path

from padwork.agents.answer import Answer, Ending
from padwork.agents.choosing import ADAPTERS
from padwork.agents.failures import NO_PROGRAM, SETTINGS_RACE, Diagnosis, diagnose_cli, diagnose_command
from padwork.llm.conversation import sendable
from padwork.llm.spend import price
from padwork.workspace.process import Finished, Group, run
from padwork.workspace.settings import RoleSettings
from padwork.workspace.text import one_line

FLOOD_BYTES = 64_000_000
_KEPT_CHARACTERS = 100_000
_LAUNCHES = 6
_CANNOT_START = (126, 127)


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
    """Return an `Answer`, whatever the agent does. That it replied does not mean that it did the work."""
    argv = _command_line(settings, writes)
    with tempfile.TemporaryDirectory(prefix="padwork-") as folder:
        stdin = Path(folder, "prompt.md")
        stdin.write_bytes(_clean(prompt).encode())
        for _ in range(_LAUNCHES):
            done = run(
                argv, cwd, env, timeout, stdin=stdin, merge=False, keep=1_000_000, flood=FLOOD_BYTES, group=group
            )
            answer = _read_answer(settings, done, timeout)
            # Copies of Cursor's CLI that start together race to replace one file, and the loser dies at once.
            if answer.error_kind is not SETTINGS_RACE.kind:
                break
            group.stopped.wait(random.uniform(0.1, 1))
    return answer


def _command_line(settings: RoleSettings, writes: bool) -> list[str]:
    adapter = ADAPTERS.get(settings.agent)
    if not adapter:
        return [*settings.command, *settings.args]
    argv = [adapter.find_program() or settings.agent, *adapter.arguments(settings, writes)]
    if settings.model:
        argv += ["--model", settings.model]
    return [*argv, *settings.args]


def _read_answer(settings: RoleSettings, done: Finished, timeout: float) -> Answer:
    adapter = ADAPTERS.get(settings.agent)
    printed = adapter.read(done.stdout) if adapter else Answer(done.stdout)
    model = settings.model or printed.model
    usd = printed.usd
    if usd is None:
        usd = price(settings.agent, model, *printed.tokens)
    text = _clean(printed.text)[-_KEPT_CHARACTERS:]
    answer = Answer(text, agent=settings.agent, model=model, tokens=printed.tokens, usd=usd)
    if done.killed == "timeout":
        return answer._replace(ending=Ending.FAILED, error=f"timed out after {timeout:g} s")
    if done.killed:
        return answer._replace(ending=Ending.FAILED, error="flooded its output")
    if not done.code and not printed.error:
        return answer
    ending, kind = _diagnose(settings, done, printed.error)
    said = one_line(f"{_clean(printed.error)[:400]} {_clean(done.stderr).strip()[-400:]}")
    return answer._replace(ending=ending, error_kind=kind, error=f"exited with {done.code}: {said}".removesuffix(": "))


def _diagnose(settings: RoleSettings, done: Finished, reported: str) -> Diagnosis:
    if settings.agent not in ADAPTERS:
        return diagnose_command(settings.command, done)
    if done.code in _CANNOT_START and not done.stdout:
        return NO_PROGRAM
    return diagnose_cli(reported, done.stderr)


def _clean(text: str) -> str:
    return sendable(text).replace("\0", "")
