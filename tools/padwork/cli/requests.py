"""The commands about the user's words: `request`, `assume` and `audit`."""

import click

from padwork.cli.command import TAKES_TEXT, command
from padwork.cli.options import TEXT_SOURCE, read_source
from padwork.cli.store import open_store
from padwork.protocol import requests
from padwork.workspace.reply import Reply


@command(context_settings=TAKES_TEXT)
@click.argument("text", default="", metavar="[TEXT | -]")
@click.option("--file", "path", type=TEXT_SOURCE, help="Take the words from a file, such as a ticket or a plan.")
def request(text: str, path: str | None) -> Reply:
    """Keep the user's words, unchanged, for every role.

    They go to a file under .padwork/requests/, which is committed with the project. With -, they are read from stdin.
    """
    if bool(text) == bool(path):
        raise click.UsageError("Give the words as TEXT, as - for stdin, or with --file: one of the three.")
    if path or text == "-":
        text = read_source(path or "-")
    return requests.request(open_store(), text)


@command(context_settings=TAKES_TEXT)
@click.argument("text")
@click.option("--instead-of", type=click.IntRange(1), metavar="NUMBER", help="The assumption that this one corrects.")
def assume(text: str, instead_of: int | None) -> Reply:
    """Record how you read something that the request leaves open."""
    return requests.assume(open_store(), text, instead_of or 0)


@command(context_settings=TAKES_TEXT)
@click.argument("summary")
@click.option("--findings", type=TEXT_SOURCE, help="What departs from the request, in a file or with - on stdin.")
@click.option("--question", "questions", multiple=True, help="For the user, where two readings are fair. Repeatable.")
@click.option(
    "--check", "checks", multiple=True, metavar="COMMAND", help="For the fixes. Default: the Standing Checks."
)
def audit(summary: str, findings: str | None, questions: tuple[str, ...], checks: tuple[str, ...]) -> Reply:
    """Record the audit of the request; its findings become one task."""
    return requests.audit(open_store(), summary, read_source(findings) if findings else "", questions, checks)
