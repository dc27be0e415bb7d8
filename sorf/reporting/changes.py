"""What differs between two runs of an experiment, in words."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sorf.core.errors import SorfError
from sorf.reporting.summary import Summary

if TYPE_CHECKING:
    from sorf.data.dataset import Dataset

_MOST_NAMED = 4  # of the images, and of the settings
_DEFAULT = "its default"  # a record leaves some settings out while they have it


def what_changed(earlier: Summary, later: Summary) -> str:
    images, settings = _of_images(earlier, later), _of_settings(earlier.results.record, later.results.record)
    named = "; ".join([*_first_few(images, "images"), *_first_few(settings, "settings")])
    return f"Changed since the run in {earlier.results.folder.name}: {named or 'the groups or the splits'}."


def _first_few(changes: list[str], things: str) -> list[str]:
    if len(changes) <= _MOST_NAMED + 1:
        return changes
    return [*changes[:_MOST_NAMED], f"{len(changes) - _MOST_NAMED:,} more {things}"]


def _of_images(earlier: Summary, later: Summary) -> list[str]:
    if earlier.dataset["fingerprint"] == later.dataset["fingerprint"]:
        return []
    before, after = _dataset(earlier), _dataset(later)
    if before and after and (named := _between(before, after)):
        return named
    counts = (f"{each.dataset['images']:,} images with {each.dataset['classes']} labels" for each in (earlier, later))
    return [f"the images or their labels ({', then '.join(counts)})"]


def _dataset(summary: Summary) -> Dataset | None:
    from sorf.store.predictions import read_predictions  # it imports OpenCV, which tables can mostly do without

    with suppress(SorfError):
        if predictions := read_predictions(summary.results):
            return predictions.datasets[summary.dataset["name"]]
    return None


def _between(before: Dataset, after: Dataset) -> list[str]:
    """Images are known by their content, so one that has moved is no new one."""
    old, new = _labelled(before), _labelled(after)
    gone = {key: name for key, name in old.items() if key not in new}
    come = {key: name for key, name in new.items() if key not in old}
    old_labels, gone_names = dict(gone.keys()), set(gone.values())
    new_digests, come_names = {digest for digest, _ in come}, set(come.values())
    moved, others = [], []
    for (digest, label), name in come.items():
        if digest in old_labels:
            moved.append(f"{name} moved from the class {old_labels[digest]} to {label}")
        else:
            others.append(f"{name} was {'edited' if name in gone_names else 'added'}")
    removed = [name for (digest, _), name in gone.items() if digest not in new_digests and name not in come_names]
    renamed = [f"{old[key]} was renamed {name}" for key, name in new.items() if old.get(key, name) != name]
    return [*moved, *others, *renamed, *(f"{name} was removed" for name in removed)]


def _labelled(dataset: Dataset) -> dict[tuple[str, str], str]:
    """The images' names, by their digests and labels."""
    images = zip(dataset.images, dataset.labels, dataset.names, strict=True)
    return {(image.digest, dataset.classes[label]): name for image, label, name in images}


def _of_settings(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    changes = [change for key in ("seed", "dataset") for change in _differences(key, before[key], after[key])]
    old_files = before.get("files", {})
    changes += [f"{path} was edited" for path, new in after.get("files", {}).items() if old_files.get(path, new) != new]
    old, new = ({(cell["method"], cell["variant"]): cell for cell in record["cells"]} for record in (before, after))
    for part, kind in enumerate(("method", "variant")):
        old_names, new_names = (dict.fromkeys(cell[part] for cell in cells if cell[part]) for cells in (old, new))
        changes += [f"the {kind} {name} was added" for name in new_names if name not in old_names]
        changes += [f"the {kind} {name} was left out" for name in old_names if name not in new_names]
    changes += [change for cell in new if cell in old for change in _differences("", old[cell], new[cell])]
    return [*dict.fromkeys(changes)]


def _differences(key: str, old: Any, new: Any) -> Iterator[str]:
    """Keys are spelt as for --set, which needs no `channels` in front of a channel's stages."""
    if isinstance(old, dict) and isinstance(new, dict):
        names = ["name"] if old.get("name") != new.get("name") else [*(old | new)]
        for name in names:
            inner = key if name in ("name", "channels") else f"{key}.{name}".lstrip(".")
            yield from _differences(inner, old.get(name, _DEFAULT), new.get(name, _DEFAULT))
    elif _are_channels(old) and _are_channels(new):
        if len(old) == len(new):
            for channels in zip(old, new, strict=True):
                yield from _differences(key, *channels)
        else:
            yield f"the number of channels from {len(old)} to {len(new)}"
    elif old != new:
        yield f"{key} from {_value(old)} to {_value(new)}"


def _are_channels(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(each, dict) for each in value)


def _value(value: Any) -> str:
    if isinstance(value, dict) and "name" in value:
        return str(value["name"])
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
