"""Setting Padwork up in an editor."""

import sys
from pathlib import Path

import click

from padwork.cli.command import command, wants_json
from padwork.editors.table import EDITORS, NO_MCP
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply


def _ask(question: str) -> str:
    return str(click.prompt(question, default="", show_default=False, err=True))


@command()
@click.option(
    "--editor",
    "editors",
    multiple=True,
    type=click.Choice(list(EDITORS), case_sensitive=False),
    help="Repeatable. Cursor by default.",
)
@click.option("--planner-model", metavar="ID", help="The editor's id of the model for Planner and Judge.")
@click.option("--executor-model", metavar="ID", help="The same for the Executor. `inherit` is the chat's own.")
@click.option("--hooks", is_flag=True, help="Keep requests, bring briefs back, and remind an Executor to submit.")
@click.option("--mcp", is_flag=True, help="Register `pad mcp` with the editor.")
@click.option("--here", is_flag=True, help="Install in this very folder, even if one above it has Padwork.")
@click.option("--remove", is_flag=True, help="Undo it all, or only the --editor, --hooks or --mcp given.")
def init(editors: tuple[str, ...], hooks: bool, mcp: bool, here: bool, remove: bool, **models: str | None) -> Reply:
    """Put Padwork into this repository or package, or refresh it."""
    from padwork.editors import install
    from padwork.editors.render import Choices

    asked = Choices(editors, hooks, mcp)
    given = {flag.removesuffix("_model"): model for flag, model in models.items() if model is not None}
    if remove and given:
        raise click.UsageError("--remove takes no model; to unset one, give `inherit` without --remove.")
    folder = Path.cwd().resolve()
    if remove:
        return install.remove(Project(folder) if here else Project.find(folder), asked)
    project = Project(folder) if here else install.project_to_install_in(folder)
    can_ask = sys.stdin.isatty() and sys.stdout.isatty() and not wants_json()
    return install.init(project, asked, given, _ask if can_ask else None)


@command()
def doctor() -> Reply:
    """Check the setup, and give each fault's fix. Changes nothing."""
    from padwork.editors.doctor import doctor

    return doctor(Project.find())


@command()
@click.option(
    "--root", default=".", type=click.Path(exists=True, file_okay=False, path_type=Path), help="The project's folder."
)
def mcp(root: Path) -> Reply:
    """Serve the protocol to an editor over MCP, on stdin and stdout."""
    import asyncio

    try:
        from padwork.editors.mcp_server import serve
    except ImportError:
        raise PadError(*NO_MCP, ErrorKind.MISSING_PROGRAM) from None
    asyncio.run(serve(root.resolve()))
    sys.exit(0)  # stdout is the protocol's, so there is no reply to print
