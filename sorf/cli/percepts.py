"""The commands that work without labels."""

from pathlib import Path

import click

from sorf.cli import options


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", "-o", required=True, metavar="INDEX", type=options.NEW_FILE, help="The index to write.")
@click.option("--fresh", is_flag=True, help="Replace INDEX, and do not add to it.")
@options.overrides
@options.jobs
def discover(folder: Path, out: Path, fresh: bool, overrides: tuple[str, ...], jobs: int | None) -> None:
    """Find what recurs in the images in FOLDER and below, without labels.

    Writes INDEX, for 'sorf search', and a gallery of the percepts as INDEX.html. If INDEX exists, the images are added
    to it, and only the new ones are described.
    """
    from sorf.commands import discovery

    discovery.discover(folder, out, overrides, jobs, fresh)


@click.command()
@click.argument("index", type=options.EXISTING_FILE)
@click.argument("image", type=options.EXISTING_FILE)
@click.option("--percepts", type=click.IntRange(1, 100), default=5, show_default=True, help="The most to list.")
@click.option("--matches", type=click.IntRange(1, 20), default=5, show_default=True, help="Images for each percept.")
@click.option("--min-score", type=click.FloatRange(0), default=0.1, show_default=True, help="Leave out weaker ones.")
@click.option("--page", "-o", type=options.NEW_FILE, help="Also write the answer to this HTML file.")
def search(index: Path, image: Path, percepts: int, matches: int, min_score: float, page: Path | None) -> None:
    """List the percepts of INDEX that are in IMAGE, as CSV: each with its box and its best-matching images."""
    from sorf.commands import searching

    click.echo(searching.search(index, image, min_score, percepts, matches, page), nl=False)


COMMANDS: list[click.Command] = [discover, search]
