"""The qdeck command, and the two that run the dashboard."""

import io
import sys
from pathlib import Path
from typing import Any

import click

from queues.cli import (
    actions,
    check,
    files,
    find,
    jobs,
    messages,
    policies,
    schedules,
    status,
    users,
    workers,
)
from queues.cli.options import source_options
from queues.cli.progress import INTERRUPTED
from queues.config.load import load_settings
from queues.errors import Problem
from queues.messages.render import printable

_READS = [
    status.ls,
    check.check,
    messages.peek,
    messages.causes,
    find.find,
    jobs.jobs,
    jobs.runs,
    workers.workers,
    schedules.schedules,
    files.export,
]
_ACTIONS = [
    actions.requeue,
    actions.move,
    actions.park,
    actions.purge,
    actions.trim,
    actions.undo,
    actions.add_job,
    actions.pause,
    actions.resume,
    actions.enable_events,
    actions.disable_events,
    workers.stop,
    workers.drain,
    workers.undrain,
    schedules.run_schedule,
    files.import_,
]


class _CommandGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Problem as problem:
            error = click.ClickException(printable(str(problem)))
        except KeyboardInterrupt:
            click.echo("Cancelled. Nothing was changed.", err=True)
            ctx.exit(INTERRUPTED)
        except click.ClickException as usage:
            error = usage
        if ctx.invoked_subcommand == "check":
            # To Nagios, the usual 1 and 2 would mean that a queue is in trouble.
            error.show()
            ctx.exit(check.UNKNOWN)
        raise error


@click.group(
    cls=_CommandGroup,
    commands=[*_READS, *_ACTIONS, policies.policies, users.user, users.token],
)
@click.version_option(package_name="qdeck")
def main() -> None:
    """The dashboard to open when a Redis queue backs up."""
    # A queue's name may hold any character, and a terminal's encoding may not.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


@main.command()
@source_options
@click.option("--host", metavar="H", help="The address to listen on. [default: 127.0.0.1]")
@click.option("--port", type=int, metavar="N", help="[env: PORT; default: 8000]")
@click.option("--workers", type=int, metavar="N", help="Worker processes. [default: 2]")
@click.option("--read-only", is_flag=True, default=None, help="Refuse every action.")
def serve(config: Path | None, **flags: object) -> None:
    """Run the dashboard."""
    from queues.web import server

    server.serve(load_settings(config, **flags))


@main.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, envvar="PORT", metavar="N", help="[default: 8000]"
)
def demo(port: int) -> None:
    """Run the dashboard on an embedded server with live sample traffic."""
    from queues.cli.demo.run import run_demo

    run_demo(port)
