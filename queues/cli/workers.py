"""Commands on workers."""

import click

COMMANDS: list[click.Command] = []
