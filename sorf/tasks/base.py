"""A kind of task owns its labels, its checks, its evaluation, its metrics and its part of the report."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from sorf.core.errors import SorfError
from sorf.core.metrics import Metric
from sorf.data.dataset import Dataset
from sorf.data.splits import Split
from sorf.pipeline.method import Method
from sorf.pipeline.trainer import LabelledSet, Trainer
from sorf.reporting.blocks import Block
from sorf.reporting.summary import Summary
from sorf.store.predictions import Details, Predictions, TrialDetails
from sorf.store.splits import PlacedSplit

TASKS: dict[str, Task[Any]] = {}  # by the kind of stage that their methods end in


class Task[Answers](ABC):
    """Setting `ending` registers it. `Answers` is what its metrics are given."""

    ending: ClassVar[str]
    metrics: ClassVar[dict[str, Metric]]
    by_image: ClassVar[tuple[str, ...]] = ()
    """The details that have an item for each test image. With them, methods can be compared on one test set."""
    has_classes: ClassVar[bool] = True
    """Without this a label may list several objects, and the number of labels says little."""
    pools_folds: ClassVar[bool] = False
    """Whether `answers` can join the folds of a cross-validation. Otherwise it is given one trial."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.metrics = {}
        TASKS[cls.ending] = cls()

    @classmethod
    def add_metrics(cls, *metrics: Metric) -> None:
        """Every later run of this task measures them too."""
        cls.metrics.update({metric.name: metric for metric in metrics})

    def run_metrics(self) -> list[Metric]:
        """Those that a run measures and stores."""
        return [metric for metric in self.metrics.values() if not metric.on_demand]

    @abstractmethod
    def evaluate(self, trainer: Trainer, methods: Sequence[Method], test: LabelledSet) -> list[Details]:
        """Fit each method, and give its raw output on the test images. That is cached and stored, and no score is."""

    @abstractmethod
    def answers(self, dataset: Dataset, trials: Sequence[TrialDetails]) -> Answers:
        """One method's output, beside the truth."""

    def outside(self, file: Path, splits: Sequence[PlacedSplit]) -> list[Details]:
        """The output on each split of a method that another program has run."""
        raise self._no_classes()

    def check(self, dataset: Dataset) -> None:  # noqa: B027  (most tasks take any labels)
        """Refuse labels that do not suit the task."""

    def notes(self, dataset: Dataset, splits: Sequence[Split]) -> list[str]:
        return []

    def chance(self, dataset: Dataset, split: Split) -> dict[str, float]:
        """What guessing scores, by metric."""
        return {}

    def report(self, summary: Summary, predictions: Predictions) -> list[Block]:
        """What the report shows below an experiment's tables."""
        return []

    def contents(self, summary: Summary) -> str:
        """What the report counts beside the images."""
        return f"{summary.dataset['classes']:,} classes" if self.has_classes else ""

    def columns(self, answers: Answers) -> dict[str, object]:
        """Of `sorf.predictions`, with an item for each test image."""
        raise self._no_classes()

    def score_columns(self, answers: Answers) -> dict[str, object]:
        """Those that `scores=True` adds, if these answers have any."""
        raise self._no_classes()

    def class_figures(self, answers: Answers) -> list[dict[str, Any]]:
        """The rows of `sorf table --by-class`."""
        raise self._no_classes()

    def _no_classes(self) -> SorfError:
        return SorfError(f"methods with a {self.ending} predict no classes; run a config with a classifier")
