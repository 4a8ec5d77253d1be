"""`pad run` and `pad worker`."""

from functools import partial
from typing import Any

import click

from padwork.cli.command import command, tell
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply

task_queue = click.option("--task-queue", default="padwork", show_default=True, help="Temporal's task queue.")


@command()
@click.argument("goal", default="", metavar="[GOAL]")
@click.option(
    "--workers", type=click.IntRange(1, 2000), help="How many Executors work at once. Default: the setting, 4."
)
@click.option("--branch", default="", help="Where the work lands. Default: a new branch, or the unfinished run's.")
@click.option("--work-only", is_flag=True, help="Do the tasks on the board, with no Planner or Judge.")
@click.option("--from-head", is_flag=True, help="Start although there is uncommitted work, and leave it out.")
@click.option(
    "--temporal", metavar="HOST:PORT", help="Hand the attempts to `pad worker`s through this Temporal server."
)
@click.option("--remote", metavar="GIT_URL", help="With --temporal: the git remote that the commits travel through.")
@task_queue
def run(temporal: str | None, remote: str | None, task_queue: str, **options: Any) -> Reply:
    """Plan, work and judge unattended, on a branch of its own."""
    from padwork.run.coordinator import Options, run_goal
    from padwork.run.view import open_view

    if bool(temporal) != bool(remote):
        raise click.UsageError("--temporal and --remote go together.")
    pool: Any = None
    if temporal and remote:
        from padwork.run.temporal import TemporalPool

        tell(f"Attempts wait for a `pad worker` on the task queue {task_queue}.")
        pool = partial(TemporalPool, address=temporal, task_queue=task_queue, remote=remote)
    with open_view() as view:
        return run_goal(Project.find(), Options(**options), view, pool)


@command()
@click.option("--temporal", metavar="HOST:PORT", required=True, help="The Temporal server.")
@click.option("--slots", type=click.IntRange(1, 2000), default=4, show_default=True, help="Attempts to run at once.")
@click.option("--remote", default="origin", show_default=True, help="The run's git remote, as this clone reaches it.")
@task_queue
def worker(temporal: str, slots: int, remote: str, task_queue: str) -> Reply:
    """Run attempts for a run on another machine, in this clone."""
    from padwork.run.worker import serve

    return serve(Project.find(), temporal, task_queue, remote, slots, tell)
