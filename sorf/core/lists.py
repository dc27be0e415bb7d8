"""Dividing plain sequences."""

from collections.abc import Callable, Iterable, Sequence


def chunks[Item](items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def grouped[Item, Key](items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """The groups, and the items of each, stay in the order in which they come."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def places_of[Key](keys: Sequence[Key]) -> dict[Key, list[int]]:
    """Where each key occurs."""
    return grouped(range(len(keys)), keys.__getitem__)
