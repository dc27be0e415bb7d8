"""The commands that work without labels."""

import click

COMMANDS: list[click.Command] = []
