"""Reading the record of format 1, which named neither its task nor its metrics."""

from typing import Any

from sorf.core.metrics import Metric

_METRICS = {
    "classifier": [
        Metric("mean_class_accuracy", "Mean per-class accuracy"),
        Metric("accuracy", "Accuracy", headline=False),
    ],
    "recognizer": [
        Metric("pair_auc", "AUC over scenes and objects", unit="", high=1),
        Metric("top1_auc", "AUC of the best match", unit="", high=1),
        Metric("clean_fraction", "Share of clean percepts", unit="", high=1),
    ],
}


def migrated(record: dict[str, Any]) -> dict[str, Any]:
    task = next(kind for kind in _METRICS if record["cells"][0][kind])
    # It has nothing that could be tested on a fixed split, and such cells say so by having no parts.
    pooled = [
        {"dataset": data["name"], "method": cell["method"], "variant": cell["variant"], "metric": "", "repeats": []}
        for data in record["datasets"]
        for cell in record["cells"]
        if cell["splits"]["name"] in ("fixed", "scenes")
    ]
    return {**record, "task": task, "metrics": [metric.record() for metric in _METRICS[task]], "pooled": pooled}
