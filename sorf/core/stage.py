"""A stage is one small frozen class: its parameters, with their defaults and bounds, and its method.

Validation, `sorf list`, cache keys and the config reference all derive from the class. Setting `name` registers it.
"""

import inspect
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Self, TypeAliasType, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ModelWrapValidatorHandler, model_validator
from pydantic.fields import FieldInfo

from sorf.core.errors import unknown
from sorf.core.keys import key_of
from sorf.core.sources import source_digest
from sorf.core.text import NOTHING

STAGES: defaultdict[str, dict[str, type[Stage]]] = defaultdict(dict)

_LATER: dict[str, Any] = {"later": True}


def type_of(field: FieldInfo) -> Any:
    """What its annotation stands for, if that was named by a `type` statement."""
    return field.annotation.__value__ if isinstance(field.annotation, TypeAliasType) else field.annotation


def parameter(default: Any, description: str, *, later: bool = False, **bounds: Any) -> Any:
    """Declare a parameter. A default of `...` makes it required; bounds are pydantic's `ge`, `le` and so on.

    One that is added `later` than its stage's release is left out of the `spec` while it has its default, so that
    stored results are still known as the same experiment.
    """
    return Field(default, description=description, json_schema_extra=_LATER if later else None, **bounds)


class Settings(BaseModel):
    """Frozen, validated values that can be read from the strings of a YAML file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="wrap")
    @classmethod
    def _read(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        return cls._from_config(given, validate)

    @classmethod
    def _from_config(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(given, dict):
            return validate(given)
        values = dict(given)
        for key, value in given.items():
            if key not in cls.model_fields:
                raise ValueError(unknown("key", key, cls.model_fields))
            annotation = type_of(cls.model_fields[key])
            if isinstance(value, str) and value in NOTHING and type(None) in get_args(annotation):
                values[key] = None
            elif isinstance(value, str | float | int) and get_origin(annotation) is tuple:
                values[key] = (value,)
        return validate(values)

    @classmethod
    def meaning_of(cls, name: str) -> str:
        """For a subclass that gives the parameter another default."""
        return cls.model_fields[name].description or ""

    def spec(self) -> dict[str, Any]:
        """Every value, as a config file would give it."""
        fields = type(self).model_fields
        unused = [
            key for key, value in self if fields[key].json_schema_extra == _LATER and value == fields[key].default
        ]
        return {key: _plain(value) for key, value in self if key not in unused}

    def versions(self) -> list[object]:
        """What else decides the result: the versions of the stages inside."""
        return [part.versions() for part in self._parts()]

    def _parts(self) -> list[Settings]:
        values = [part for _, value in self for part in (value if isinstance(value, tuple) else (value,))]
        return [part for part in values if isinstance(part, Settings)]

    def key(self) -> str:
        """Equal keys promise equal results."""
        return key_of(self.spec(), self.versions())


def _plain(value: Any) -> Any:
    if isinstance(value, Settings):
        return value.spec()
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


class Stage(Settings):
    kind: ClassVar[str]
    name: ClassVar[str]
    remedy: ClassVar[str] = ""
    """What to add to the message when the stage does not get what it `needs`."""
    version: ClassVar[object] = None
    """A digest of a user's stage's code. The cache knows sorf's own code by itself."""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "name" in vars(cls):
            STAGES[cls.kind][cls.name] = cls
        if not cls.__module__.startswith("sorf."):
            cls.version = id(cls), key_of(repr(vars(cls)))
            with suppress(OSError, TypeError):  # typed at a prompt: nothing is reused by another process
                cls.version = source_digest(Path(inspect.getfile(cls)))

    @classmethod
    def _from_config(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if isinstance(given, str):
            given = {"name": given}
        if not isinstance(given, dict):
            return validate(given)
        values = dict(given)
        name = values.pop("name", getattr(cls, "name", None))
        choices = {key: stage for key, stage in STAGES[cls.kind].items() if issubclass(stage, cls)}
        if name is None:
            raise ValueError(f"give the {cls.kind} a name: one of {', '.join(sorted(choices))}")
        if name == getattr(cls, "name", None):
            return super()._from_config(values, validate)
        if not isinstance(name, str) or name not in choices:
            raise ValueError(unknown(cls.kind, name, choices))
        return choices[name].model_validate(values)

    def spec(self) -> dict[str, Any]:
        return {"name": self.name, **super().spec()}

    def versions(self) -> list[object]:
        return [self.version, *super().versions()]

    def needs(self) -> set[str]:
        """What the stage before must give, in words that an error message can show."""
        return set()

    def gives(self) -> set[str]:
        """What this stage offers the next."""
        return set()
