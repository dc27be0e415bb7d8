"""What a metric is. Higher is better."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True)
class Metric:
    """All but the function is stored with the results, so their tables need no plugin."""

    name: str  # in scores.csv, and for --metric
    label: str  # in tables and plots
    function: Callable[[Any], float | dict[str, float] | None] | None = None
    """Of a task's answers on one split. None is no score, and a dict is one for each of several things."""
    unit: str = "%"
    low: float = 0
    high: float | None = 100
    headline: bool = True  # whether it is shown without --metric

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    def record(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self) if field.name != "function"}

    def measure(self, answers: object) -> dict[str, float]:
        value = self.function(answers) if self.function else None
        if isinstance(value, dict):
            return {f"{self.name}/{thing}": float(each) for thing, each in value.items()}
        return {} if value is None or math.isnan(value) else {self.name: float(value)}

    def number(self, value: float, sign: str = "") -> str:
        return "" if math.isnan(value) else f"{value:{sign}.{2 if self.unit == '%' else 3}f}"
