"""Mistakes that the user can mend, and messages for the user."""

import difflib
import logging
from collections.abc import Iterable

log = logging.getLogger("sorf")


class SorfError(ValueError):
    """A fault in the input. The message names the file, the value and the remedy; no traceback is shown."""


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """Word the complaint about a misspelt name."""
    choices = sorted(known)
    folded = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(name).lower(), folded, n=1)
    hint = f"did you mean '{folded[nearest[0]]}'? " if nearest else ""
    return f"unknown {what} '{name}'; {hint}(choices: {', '.join(choices) or 'none'})"
