"""Telling from a name which side of a split it means."""

import re
from typing import Literal

type Side = Literal["", "train", "validation", "test"]

SIDES: dict[str, Side] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ENDING = re.compile(r"(set|data|images|imgs)$")
_ALSO: dict[str, Side] = {"trainval": "train", "eval": "test", "evaluation": "test", "holdout": "test"}


def side_of(name: str) -> Side:
    """Of a file or folder such as `seg_train`, `Training set`, `testset` or `val2017`."""
    words = (_ENDING.sub("", word.lower()) for word in _WORD.findall(name))
    sides = {SIDES.get(word) or _ALSO.get(word, "") for word in words} - {""}
    return "train" if sides == {"train", "validation"} else sides.pop() if len(sides) == 1 else ""


def is_split(sides: set[Side]) -> bool:
    return "train" in sides and bool(sides - {"train", ""})
