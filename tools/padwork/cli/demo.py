"""`pad demo`."""

from pathlib import Path

import click

from padwork.cli.command import command, wants_json
from padwork.workspace.reply import Reply


@command()
@click.option("--run", "story", flag_value="run", help="An unattended run, with scripted agents.")
@click.option("--fleet", "story", flag_value="fleet", help="A ticket's life, on simulated services.")
@click.option("--keep", type=click.Path(file_okay=False, path_type=Path), help="Play in this new folder, and keep it.")
def demo(story: str | None, keep: Path | None) -> Reply:
    """See it work, with scripted roles: no key, no network."""
    from padwork.demo import chat, run
    from padwork.demo.stage import open_stage

    lines: list[str] = []
    say = lines.append if wants_json() else click.echo
    if story == "fleet":
        from padwork.demo import fleet

        fleet.play(say)
    else:
        with open_stage(say, keep) as stage:
            (run if story == "run" else chat).play(stage)
    return Reply('\nNext: put `pad` on your PATH, run `pad init` in your repository, and say "act as Planner".', lines)
