"""The commands that make something to look at."""

from pathlib import Path

import click

from sorf.cli import options

_plot_format = click.option(
    "--format", "format_name", type=click.Choice(["png", "pdf"]), default="png", show_default=True
)


@click.command()
@click.argument("folder", type=options.EXISTING)
@click.option("--out", "-o", type=options.NEW_FILE, help="The page to write.  [default: FOLDER/report.html]")
@click.option("--plots", type=options.NEW_FOLDER, help="Also save each plot in this folder.")
@_plot_format
def report(folder: Path, out: Path | None, plots: Path | None, format_name: str) -> None:
    """Write the results in FOLDER as one HTML page that works offline."""
    from sorf.commands.reporting import details
    from sorf.reporting.report import write_report

    write_report(folder, out or folder / "report.html", plots, format_name, details)


@click.command()
@click.argument("folder", type=options.EXISTING)
@click.option("--out", "-o", required=True, type=options.NEW_FOLDER, help="The folder for the pictures.")
@click.option("--image", type=options.EXISTING, help="The image of FOLDER to draw on.  [default: the first]")
@_plot_format
@options.overrides
@options.jobs
def show(
    folder: Path, out: Path, image: Path | None, format_name: str, overrides: tuple[str, ...], jobs: int | None
) -> None:
    """Draw what the methods see in FOLDER: words, grids, frequent keypoints, patterns and regions."""
    from sorf.commands.showing import show_folder

    show_folder(folder, out, image, format_name, overrides, jobs)


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
def example(folder: Path) -> None:
    """Write the demo's pictures into FOLDER as class folders, to try the other commands on."""
    from sorf.commands.showing import write_example

    write_example(folder)


COMMANDS: list[click.Command] = [report, show, example]
