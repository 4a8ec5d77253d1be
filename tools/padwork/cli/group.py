"""The table of commands. A command's module loads only when it is called."""

import importlib

import click

from padwork import __version__

# Heading in `pad --help` -> the commands under it, each as "module.command".
GROUPS = {
    "Setting up": "editors.init editors.doctor importing.import demo.demo editors.mcp",
    "Planner": "planner.add planner.set planner.guard planner.amend planner.drop planner.accept planner.reject "
    "planner.answer code.undo planner.retire plan.plan planner.archive",
    "Executor": "executor.start executor.submit executor.release executor.ask executor.suggest",
    "Judge": "requests.audit",
    "Anyone": "anyone.brief anyone.status anyone.show requests.request requests.assume anyone.lesson anyone.check "
    "anyone.verify anyone.log anyone.restore team.resolve code.summary report.report",
    "Tools": "llm.llm web.search web.fetch web.screenshot llm.cost",
    "Unattended": "run.run run.worker fleet.fleet",
}
_HIDDEN = "team.merge-driver"


def _modules_of(entries: str) -> dict[str, str]:
    """Return the module of each of these commands, by the command's name."""
    pairs = (entry.split(".") for entry in entries.split())
    return {name: module for module, name in pairs}


_LISTED = _modules_of(" ".join(GROUPS.values()))
_MODULES = _LISTED | _modules_of(_HIDDEN)


class _Pad(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_LISTED)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            if ctx.resilient_parsing:
                return None
            from padwork.workspace.errors import nearest

            ctx.fail(f"No such command {cmd_name!r}; the nearest is {nearest(cmd_name, _LISTED)!r}.")
        module = importlib.import_module(f"{__package__}.{_MODULES[cmd_name]}")
        return next(item for item in vars(module).values() if isinstance(item, click.Command) and item.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, entries in GROUPS.items():
            commands = [self.get_command(ctx, name) for name in _modules_of(entries)]
            with formatter.section(heading):
                formatter.write_dl([(str(item.name), item.get_short_help_str(66)) for item in commands if item])


@click.group("pad", cls=_Pad, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="padwork")
def pad() -> None:
    """A Planner, an Executor and a Judge that share one markdown file, and a tool that holds them to it."""
