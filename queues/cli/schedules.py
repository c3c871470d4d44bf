"""Commands on schedules."""

import click

COMMANDS: list[click.Command] = []
