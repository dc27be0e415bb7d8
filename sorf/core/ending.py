"""The last stage of a method, such as a classifier. Its kind decides the task that the method is scored on."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from sorf.core.stage import Stage

ENDINGS: dict[str, type[Ending]] = {}  # the base class of each kind, which is also its key in a config


class Encoding(NamedTuple):
    """The size of one channel's output."""

    width: int
    dense: bool


class Ending(Stage):
    takes_encodings: ClassVar[bool] = True
    """Without this it takes the channels' words and sees no labels, so that regions and encoders are refused."""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        super().__pydantic_init_subclass__(**kwargs)
        if "kind" in vars(cls):
            ENDINGS[cls.kind] = cls

    @abstractmethod
    def fitting_bytes(self, images: int, encodings: Sequence[Encoding]) -> int:
        """About how much memory fitting to this many images takes. Past a limit of its own, it raises `SorfError`."""
