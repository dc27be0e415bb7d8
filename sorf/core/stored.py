"""The base of everything that is fitted or computed and may be written to a file."""

from typing import Any

STORED: dict[str, type[Stored]] = {}


class Stored:
    """A dataclass of arrays, plain values, stages, and tuples of these or of other `Stored` classes.

    Files name the class, and only classes registered here are ever built from a file. The names of the class and of
    its fields are therefore part of the file format.
    """

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        earlier = STORED.get(cls.__name__, cls)
        if earlier.__module__ != cls.__module__ and earlier.__module__.startswith("sorf."):
            raise TypeError(f"the name {cls.__name__} is taken by {earlier.__module__}; rename the class")
        STORED[cls.__name__] = cls

    @classmethod
    def from_file(cls, fields: dict[str, Any]) -> object:
        """Override it to read the fields of an earlier format."""
        return cls(**fields)
