"""Options that several commands share."""

from pathlib import Path

import click


def _cores(_: click.Context, __: click.Parameter, jobs: int | None) -> int:
    from sorf.core.parallel import all_cores

    return jobs or all_cores()


EXISTING = click.Path(exists=True, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)

jobs = click.option("--jobs", "-j", type=click.IntRange(1, 1024), callback=_cores, help="Cores to use.  [default: all]")
overrides = click.option("--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Override a config value.")
