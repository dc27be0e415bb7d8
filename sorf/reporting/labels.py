"""Users' names, cut to fit a plot or a file name, and still told apart."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from sorf.core.lists import places_of

_NOT_IN_A_FILE_NAME = re.compile(r"[^\w\u00a1-\ud7ff\ue000-\U0010ffff]+")
_MOST_STEM_BYTES = 200  # file systems allow 255
_WORD = re.compile(r"[A-Za-z]{1,10}|\d{1,6}|.")


def width(text: str) -> int:
    """In Latin letters; a Chinese character takes two."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def shortened(name: str, most: int = 36) -> str:
    text = _drawable(name)
    if width(text) <= most:
        return text
    text = text[:most]
    while width(text) >= most:
        text = text[:-1]
    return text + "…"


def _drawable(name: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", " ", name.encode(errors="replace").decode())


def short_labels(names: Sequence[str], most: int = 36) -> list[str]:
    """Names that would be cut to the same label keep the words in which they differ, and lose others."""
    labels = [shortened(name, most) for name in names]
    alike = {index: (*_WORD.findall(_drawable(names[index])), "") for group in _equals(labels) for index in group}
    followers: dict[tuple[str, ...], set[str]] = {}
    for words in alike.values():
        for place, word in enumerate(words):
            followers.setdefault(words[:place], set()).add(word)
    for index, words in alike.items():
        telling = [place for place in range(len(words)) if len(followers[words[:place]]) > 1]
        labels[index] = _abridged(words, [*reversed(telling), *range(len(words))], most)
    for group in _equals(labels):
        for number, index in enumerate(group, 1):
            labels[index] += f" ({number})"
    return labels


def _abridged(words: Sequence[str], wanted: Sequence[int], most: int) -> str:
    """With as many of the words as fit, taken in the order of `wanted`."""
    label, kept = "", set()
    for place in wanted:
        kept.add(place)
        longer = re.sub("…+", "…", "".join(word if at in kept or not word else "…" for at, word in enumerate(words)))
        if width(longer) > most:
            break
        label = longer
    return label


def _equals(labels: Sequence[str]) -> list[list[int]]:
    return [group for group in places_of(labels).values() if group[1:]]


class FileStems:
    """Each is new, also where a file system ignores case and the way that accents are stored."""

    def __init__(self) -> None:
        self._taken = Counter[str]()

    def of(self, subject: str, kind: str) -> str:
        ending = _file_name_part(kind, _MOST_STEM_BYTES // 2)
        stem = f"{_file_name_part(subject, _MOST_STEM_BYTES - len(ending.encode()))}-{ending}".strip("-")
        key = unicodedata.normalize("NFC", stem).casefold()
        self._taken[key] += 1
        return f"{stem}.{self._taken[key]}" if self._taken[key] > 1 else stem


def _file_name_part(text: str, most_bytes: int) -> str:
    return _NOT_IN_A_FILE_NAME.sub("-", text).encode()[:most_bytes].decode(errors="ignore").strip("-")
