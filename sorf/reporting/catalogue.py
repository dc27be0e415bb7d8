"""What `sorf list` and the config reference show. All of it is read from the stage classes."""

import json
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from sorf.config.documents import read_config, shipped_configs
from sorf.config.experiment import Heading
from sorf.core.stage import STAGES, Settings, Stage, type_of
from sorf.reporting.formats import Table

_KINDS = "dataset", "splits", "augment", "regions", "features", "projection", "codebook", "encoder", "layout"
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "multiple_of": "a multiple of"}


def config_table() -> Table:
    rows = [[name, read_config(path).get("title", "")] for name, path in shipped_configs().items()]
    return Table("Shipped configs", ["Name", "Title"], rows, labels=2)


def stage_tables() -> list[Table]:
    tables = [_parameters("Keys of a whole config", Heading)]
    for kind in dict.fromkeys([*_KINDS, *STAGES]):
        tables += [_parameters(f"{kind}: {name}", stage) for name, stage in sorted(STAGES[kind].items())]
    return tables


def _parameters(title: str, settings: type[Settings]) -> Table:
    rows = [[name, _default(field), _meaning(field)] for name, field in settings.model_fields.items()]
    purpose = (settings.__doc__ or "").strip().split("\n")[0].replace("`", "")
    return Table(title, ["Parameter", "Default", "Meaning"], rows, [purpose], labels=3)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.default.name if isinstance(field.default, Stage) else field.default
    return json.dumps(value).replace('"', "") or '""'


def _meaning(field: FieldInfo) -> str:
    choices = get_args(type_of(field)) if get_origin(type_of(field)) is Literal else ()
    bounds = [
        f"{words} {getattr(rule, key):,}"
        for rule in field.metadata
        for key, words in _BOUNDS.items()
        if hasattr(rule, key)
    ]
    allowed = ", ".join([*choices, *bounds])
    return (field.description or "").replace("`", "") + (f" ({allowed})" if allowed else "")
