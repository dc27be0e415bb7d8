"""A config, validated in full and expanded into the cells of its table."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import ValidationError

import sorf.data.given_folds  # noqa: F401 (it registers its protocol)
from sorf.config.cells import PREDICTIONS_KEY, Cell, OutsideCell
from sorf.config.documents import MAX_DEPTH, SHIPPED, Document, find_config, merged, nested, parse_override, read_config
from sorf.core.ending import ENDINGS
from sorf.core.errors import SorfError, unknown
from sorf.core.stage import Settings, parameter
from sorf.core.text import NOTHING
from sorf.data.loaders import Loader
from sorf.data.splits import Splitter
from sorf.encoders.plain import Plain
from sorf.features.precomputed import Precomputed
from sorf.pipeline.method import Channel, Method

MAX_CELLS = 1000


class Heading(Settings):
    """The keys that hold for a whole config."""

    title: str = parameter("", "The table's title; by default the config's name")
    seed: int = parameter(0, "Every random choice derives from it", ge=0)
    dataset: Loader = parameter(..., "The data set")
    baseline: str | None = parameter(None, "The method that the others are compared with; by default the first")
    published: tuple[str, ...] = parameter((), "The published tables whose figures are shown beside the results")
    summary: str = parameter("", "Experiments with the same text here share a table of their best methods")
    chance: bool = parameter(False, "Add a row for guessing")


class _Protocol(Settings):
    splits: Splitter


class Changes(NamedTuple):
    """What the command line asks of a config."""

    overrides: Sequence[str] = ()  # KEY=VALUE
    methods: Sequence[str] = ()  # only these rows
    pretrained: bool = False


UNCHANGED = Changes()


@dataclass(frozen=True)
class Experiment:
    name: str
    heading: Heading
    all_cells: list[Cell | OutsideCell]
    document: Document  # with `extends` and the overrides applied
    overrides: tuple[str, ...]

    @property
    def cells(self) -> list[Cell]:
        """Those that sorf fits."""
        return [cell for cell in self.all_cells if isinstance(cell, Cell)]

    @property
    def kind(self) -> str:
        """Of the stage that all its methods end in."""
        return self.all_cells[0].kind


_CHANNEL_KEYS = tuple(key for key in Channel.model_fields if key != "label")


def _method_keys() -> tuple[str, ...]:
    return "augment", "regions", "channels", *ENDINGS, *(key for key in _CHANNEL_KEYS if key != "weight")


def _variant_keys() -> tuple[str, ...]:
    return *_method_keys(), "splits"


def load_experiment(config: str, changes: Changes = UNCHANGED) -> Experiment:
    """Read a YAML file or a shipped config."""
    path = find_config(config)
    return build_experiment(path.stem, read_config(path), changes, origin=config)


def build_experiment(name: str, document: Document, changes: Changes = UNCHANGED, origin: str = "") -> Experiment:
    overrides = changes.overrides
    try:
        document = _overridden(document, overrides)
        document = _only_rows(document, changes.methods) if changes.methods else document
        experiment = _expand(name, _with_pretrained_row(document) if changes.pretrained else document, overrides)
    except SorfError as error:
        raise SorfError(f"{origin or name}{''.join(f' --set {text}' for text in overrides)}: {error}") from error
    for text in overrides:
        _check_takes_effect(experiment, text, origin or name)
    return experiment


def _only_rows(document: Document, names: Sequence[str]) -> Document:
    rows = _rows(document)
    for name in names:
        if name not in rows:
            raise SorfError(unknown("method", name, rows))
    baseline = document.get("baseline") if document.get("baseline") in names else None
    return {**document, "methods": {name: row for name, row in rows.items() if name in names}, "baseline": baseline}


def _with_pretrained_row(document: Document) -> Document:
    """After the last method, the same with a network's channels too."""
    name = _last_fitted(document)
    row = _rows(document)[name]
    channels = _named(merged(document, row), "channels", _CHANNEL_KEYS) or {"features": {}}
    more = {**row, "channels": {**channels, **read_config(SHIPPED / "parts" / "pretrained.yaml")}}
    return {**document, "methods": {**_rows(document), f"{name}, with DINOv2": more}}


def _overridden(document: Document, overrides: Sequence[str]) -> Document:
    for text in overrides:
        document = merged(document, parse_override(text, document))
    return document


def _check_takes_effect(experiment: Experiment, text: str, origin: str) -> None:
    """A value that every row sets for itself would be overridden in silence."""
    document, change = experiment.document, parse_override(text, experiment.document)
    if change.keys() <= set(_variant_keys()):
        cells = [
            merged(row, column) for row in _fitted_rows(document).values() for column in _columns(document).values()
        ]
        if cells and all(_hides(cell, change, document) for cell in cells):
            raise SorfError(
                f"{origin}: --set {text} would change nothing, because each method or variant sets that itself. "
                f"Name one, as in --set 'methods.{experiment.cells[0].method_name}.{text}'"
            )


def _hides(own: Any, change: Any, shared: Any) -> bool:
    if not isinstance(change, dict) or not isinstance(own, dict):
        return not isinstance(own, dict) or "name" in own
    if "name" in own and own["name"] != shared.get("name"):
        return True
    return all(key in own and _hides(own[key], value, shared[key]) for key, value in change.items())


def _expand(name: str, document: Document, overrides: Sequence[str]) -> Experiment:
    _check_keys(document, [*Heading.model_fields, *_variant_keys(), "methods", "variants", "sweep", "extends"], "")
    heading = _validate(Heading, _picked(document, Heading.model_fields), "")
    rows, columns = _rows(document), _columns(document)
    if len(rows) * len(columns) > MAX_CELLS:
        raise SorfError(f"{len(rows)} methods × {len(columns)} variants is past the limit of {MAX_CELLS} cells")
    if heading.baseline is not None and heading.baseline not in rows:
        raise SorfError(f"baseline: {unknown('method', heading.baseline, rows)}")
    shared = _with_vector_defaults(_picked(document, _variant_keys()))
    cells: list[Cell | OutsideCell] = []
    for (row_name, row), (column_name, column) in itertools.product(rows.items(), columns.items()):
        place = f"method '{row_name}'{f', variant {column_name!r}' if column_name else ''}: "
        settings = merged(merged(shared, row), column)
        splits = _validate(_Protocol, _picked(settings, ["splits"]), place if "splits" in column else "").splits
        if PREDICTIONS_KEY in row:
            cells.append(OutsideCell(row_name, column_name, _predictions_file(row, place), splits))
        else:
            cells.append(Cell(row_name, column_name, build_method(settings, place), splits))
    if len(kinds := sorted({cell.kind for cell in cells})) > 1:
        raise SorfError(f"methods with a {' and with a '.join(kinds)} are scored differently; use two configs")
    return Experiment(name, heading, cells, document, tuple(overrides))


def _predictions_file(row: Document, place: str) -> str:
    if others := [key for key in row if key != PREDICTIONS_KEY]:
        raise SorfError(f"{place}a method with predictions has no stages; remove {', '.join(others)}")
    if not isinstance(file := row[PREDICTIONS_KEY], str) or file in NOTHING:
        raise SorfError(f"{place}predictions: give the path of a CSV file, not {file!r}")
    return file


def one_method(document: Document, name: str | None) -> Document:
    """The document with only this method, or its last, in its first variant. Overrides then reach all its values."""
    name = name or _last_fitted(document)
    if PREDICTIONS_KEY in _rows(document).get(name, {}):
        raise SorfError(f"the method '{name}' is a file of predictions, and cannot be trained; choose another")
    alone = merged(
        merged(document, _only_rows(document, [name])["methods"][name]), next(iter(_columns(document).values()))
    )
    return {**alone, "methods": {name: {}}, "variants": None, "sweep": None, "baseline": None}


def build_method(settings: Document, place: str = "") -> Method:
    """Each of `channels` overrides the features, projection, codebook and encoder beside it."""
    shared = _picked(settings, _CHANNEL_KEYS)
    channels = [
        _validate(Channel, {**merged(shared, own), "label": name}, place + (f"channels.{name}." if name else ""))
        for name, own in (_named(settings, "channels", _CHANNEL_KEYS) or {"": {}}).items()
    ]
    kinds = [kind for kind in ENDINGS if settings.get(kind) not in (None, *NOTHING)]
    if len(kinds) != 1:
        choices = f"either a {' or a '.join(ENDINGS)}"
        raise SorfError(f"{place}a method ends in {choices}, such as 'classifier: svm'; set any other to null")
    ending = _validate(ENDINGS[kinds[0]], settings[kinds[0]], f"{place}{kinds[0]}.")
    return _validate(
        Method, {**_picked(settings, ["augment", "regions"]), "channels": channels, "ending": ending}, place
    )


def _rows(document: Document) -> dict[str, Document]:
    return _named(document, "methods", (*_method_keys(), PREDICTIONS_KEY)) or {"Method": {}}


def _fitted_rows(document: Document) -> dict[str, Document]:
    return {name: row for name, row in _rows(document).items() if PREDICTIONS_KEY not in row}


def _last_fitted(document: Document) -> str:
    if not (rows := _fitted_rows(document)):
        raise SorfError("every method is a file of predictions; add one that sorf can train")
    return [*rows][-1]


def _columns(document: Document) -> dict[str, Document]:
    """The variants, each repeated for every combination of the swept values."""
    variants, sweep = _named(document, "variants", _variant_keys()) or {"": {}}, _mapping(document, "sweep")
    for key, values in sweep.items():
        if not isinstance(values, list) or not values or len(set(map(str, values))) < len(values):
            raise SorfError(f"sweep.{key}: give a list of different values, such as [100, 200], not {values!r}")
        _check_keys(nested(key.split(".", 1), None), _variant_keys(), "sweep: ")
    if (size := len(variants) * math.prod(map(len, sweep.values()))) > MAX_CELLS:
        raise SorfError(f"sweep: {size:,} combinations are past the limit of {MAX_CELLS} cells")
    columns = {}
    for (name, column), *values in itertools.product(variants.items(), *sweep.values()):
        for key, value in zip(sweep, values, strict=True):
            name = f"{name}, {key}={value}".removeprefix(", ")
            column = merged(column, nested(key.split(".", MAX_DEPTH), value))
        columns[name] = column
    return columns


def _mapping(document: Document, key: str) -> Document:
    """The entries under a key, without those that are set to null."""
    entries = document.get(key)
    if entries is None or entries in NOTHING:
        return {}
    if not isinstance(entries, dict):
        raise SorfError(f"{key}: expected names, each with its settings, not {entries!r}")
    return {str(name): value for name, value in entries.items() if value == "" or value not in (None, *NOTHING)}


def _named(document: Document, key: str, allowed: Sequence[str]) -> dict[str, Document]:
    named = {name: settings or {} for name, settings in _mapping(document, key).items()}
    for name, settings in named.items():
        if not isinstance(settings, dict):
            raise SorfError(f"{key}.{name}: expected settings, such as {{encoder: bow}}, not {settings!r}")
        _check_keys(settings, allowed, f"{key}.{name}: ")
    return {name: _with_vector_defaults(settings) for name, settings in named.items()}


def _with_vector_defaults(settings: Document) -> Document:
    """Precomputed vectors have no words, so they inherit none of the stages that work on words."""
    features = settings.get("features")
    if isinstance(features, dict) and features.get("name") == Precomputed.name:
        return {"projection": "null", "codebook": "null", "encoder": Plain.name, **settings}
    return settings


def _picked(document: Document, keys: Any) -> Document:
    return {key: value for key, value in document.items() if key in keys}


def _check_keys(document: Document, allowed: Sequence[str], place: str) -> None:
    for key in document:
        if key not in allowed:
            raise SorfError(place + unknown("key", key, allowed))


def _validate[Validated: Settings](model: type[Validated], values: Document, place: str) -> Validated:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        where = (place + ".".join(map(str, fault["loc"]))).rstrip(".: ")
        message = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
        if fault["type"] == "missing":
            message = "this key is missing; add it"
        elif fault["type"] != "value_error":
            message += f", not {fault['input']!r}"
        raise SorfError(f"{where}: {message}") from error
