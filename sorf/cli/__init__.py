"""The command line. Each command imports what it needs when it runs, so that the quick ones stay quick."""

import gc
import io
import logging
import multiprocessing
import os
import signal
import sys
from typing import Any

import click

from sorf import __version__
from sorf.cli import experiments, matching, models, percepts, pictures
from sorf.cli.streams import Unbreakable
from sorf.core.errors import SorfError, log

_JOBS = {
    "Compare methods": ("run", "table", "report", "list"),
    "Classify your own images": ("audit", "train", "predict", "encode", "show", "example"),
    "Find objects without labels": ("match", "discover", "search"),
    "Keep house": ("cache",),
}


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for job, names in _JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(8), self.commands[name].get_short_help_str(100)) for name in names])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SorfError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            raise click.ClickException(
                f"{error.filename}: {error.strerror}" if error.filename else str(error)
            ) from error
        except MemoryError as error:
            raise click.ClickException("out of memory; use fewer --jobs, or fewer words or training images") from error


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="sorf")
@click.option("--quiet", "-q", is_flag=True, help="Show warnings only, and no progress.")
@click.option(
    "--plugin",
    "plugins",
    multiple=True,
    envvar="SORF_PLUGINS",
    type=click.Path(exists=True, dir_okay=False),
    help="A Python file that defines stages of your own.",
)
def sorf(quiet: bool, plugins: tuple[str, ...]) -> None:
    """Run and compare classical image recognition methods. Start with: sorf run demo"""
    log.handlers, log.propagate = [_Messages()], False
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    if plugins:
        from sorf.config.plugins import load_plugins

        load_plugins(plugins)


for _module in (experiments, models, matching, percepts, pictures):
    for _command in _module.COMMANDS:
        sorf.add_command(_command)


def main() -> None:
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")  # unreadable files are reported by name instead
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads would spin while the program starts
    gc.set_threshold(1_000_000)  # imports make many objects and no garbage
    if os.name == "posix":
        # sorf starts no process. With any other method, the locks of tqdm and joblib would: one that tracks them,
        # outlives an interrupted run, and warns of leaks after its last message.
        multiprocessing.set_start_method("fork", force=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    sys.stderr = Unbreakable(sys.stderr)
    try:
        sorf()
    except SystemExit as stop:
        from sorf.core.files import remove_unfinished

        # Workers may be deep in compiled code, where they can be neither interrupted nor safely torn down.
        if stop.code:
            remove_unfinished()
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(stop.code if isinstance(stop.code, int) else 1)
        gc.freeze()  # nor is there any worth collecting at the end
