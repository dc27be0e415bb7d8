"""Progress bars, on standard error."""

import logging
import sys
from typing import Any

from tqdm import tqdm

from sorf.core.errors import log

_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} {unit} [{elapsed} so far, about {remaining} left]"


def progress(description: str, total: int, unit: str) -> tqdm[Any]:
    """In a log file, the bar is redrawn only every few seconds. It shows whenever sorf's messages do."""
    return tqdm(
        desc=description,
        total=total,
        unit=unit,
        bar_format=_FORMAT,
        smoothing=0,
        miniters=1,
        mininterval=0.2 if sys.stderr.isatty() else 5,
        disable=not total or not log.isEnabledFor(logging.INFO),
    )
