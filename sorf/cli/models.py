"""The commands that train a model and apply it."""

import csv
import sys
from pathlib import Path

import click

from sorf.cli import options


@click.command()
@click.argument("folder", type=options.EXISTING)
@click.option("--out", "-o", required=True, type=options.NEW_FILE, metavar="MODEL", help="The model file to write.")
@click.option("--config", help="Take the method from this config.  [default: those of 'sorf run FOLDER']")
@click.option("--method", help="Which of the config's methods.  [default: the last, which is the strongest]")
@options.overrides
@options.jobs
def train(
    folder: Path, out: Path, config: str | None, method: str | None, overrides: tuple[str, ...], jobs: int | None
) -> None:
    """Train a model on FOLDER: class folders, or a CSV manifest."""
    from sorf.commands.training import train_folder

    train_folder(folder, out, config, method, overrides, jobs)


@click.command()
@click.argument("model", type=options.EXISTING_FILE)
@click.argument("images", nargs=-1, required=True, type=options.EXISTING, metavar="IMAGE_OR_FOLDER...")
@click.option("--top", "-k", type=click.IntRange(1), help="List this many likeliest classes, with a rank column.")
@click.option("--skip-unreadable", is_flag=True, help="Name the files that cannot be read, and go on.")
@options.jobs
def predict(model: Path, images: tuple[Path, ...], top: int | None, skip_unreadable: bool, jobs: int | None) -> None:
    """Print path,label,score for each image, as CSV.

    The score is the probability that the label is right, if the image shows one of the model's classes.
    """
    from sorf.commands.predicting import predict_paths
    from sorf.core.text import to_cell

    rows = predict_paths(model, images, top or 1, skip_unreadable, jobs)
    writer, columns = csv.writer(sys.stdout, lineterminator="\n"), 4 if top else 3
    writer.writerow(["path", "label", "score", "rank"][:columns])
    writer.writerows(
        [to_cell(path), to_cell(label), f"{score:.4f}", rank][:columns] for path, label, score, rank in rows
    )


COMMANDS: list[click.Command] = [train, predict]
