"""The measures of Parrish 2010, chapter 4. Labels enter here, and only to name what was found without them.

An object with too few training views for a clean percept is left out. A measure with nothing to compare is absent.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from sorf.core.arrays import Array
from sorf.percepts.base import TOP_IMAGES

Labels = Sequence[frozenset[str]]  # the objects in each image

_REPORTED_FALSE_POSITIVE_RATE = 0.2


def objects_in(label: str) -> frozenset[str]:
    return frozenset(name.strip() for name in label.split("|")) - {""}


def scored_objects(training: Labels) -> list[str]:
    views = Counter(name for names in training for name in names)
    return sorted(name for name, count in views.items() if count >= TOP_IMAGES)


def common_objects(images: Array, training: Labels) -> list[frozenset[str]]:
    """What all of each detector's best images show. It is nothing for a dirty percept."""
    return [frozenset.intersection(*(training[image] for image in best[:TOP_IMAGES])) for best in images.tolist()]


def cleanliness(named: Labels, objects: Iterable[str]) -> dict[str, float | dict[str, float]]:
    """Section 4.1 and figure 4.2."""
    clean = {name: float(sum(name in names for names in named)) for name in objects}
    return {
        "clean_fraction": sum(map(bool, named)) / max(len(named), 1),
        "percepts": float(len(named)),
        "objects_covered": float(sum(count > 0 for count in clean.values())),
        "clean_percepts": clean,
    }


def pair_decisions(scores: Array, named: Labels, scenes: Labels, objects: Sequence[str]) -> tuple[Array, Array]:
    """(scenes, objects): the best score of the object's detectors, and whether it is there."""
    best = [scores[:, [name in names for names in named]].max(axis=1, initial=-np.inf) for name in objects]
    present = [[name in scene for name in objects] for scene in scenes]
    return np.reshape(best, (len(objects), len(scenes))).T, np.array(present, bool)


def top_decisions(scores: Array, named: Labels, scenes: Labels, objects: Sequence[str]) -> tuple[Array, Array, Array]:
    """For every scene: its best detector's score, whether that names an object, and whether that is right."""
    answers: Labels = [named[row.argmax()].intersection(objects) if len(row) else frozenset() for row in scores]
    right = [bool(answer & scene) for answer, scene in zip(answers, scenes, strict=True)]
    return scores.max(axis=1, initial=-np.inf), np.array([*map(bool, answers)]), np.array(right)


def curves(decisions: Mapping[str, Array]) -> dict[str, Array]:
    """Of both kinds of decision. There are none if every object is in every scene, or none is in any."""
    present, answered = decisions["present"].ravel(), decisions["answered"]
    if present.all() or not present.any():
        return {}
    tops = roc_curve(decisions["tops"][answered], decisions["right"][answered])
    return {"roc_pair": roc_curve(decisions["pairs"].ravel(), present), "roc_top1": tops}


def roc_curve(scores: Array, right: Array) -> Array:
    """False-positive and true-positive rates, (n, 2), from (0, 0) to (1, 1).

    If every decision is right, the curve is the perfect one; if none is, the worst; without decisions, the diagonal.
    """
    if right.all() or not right.any():
        return np.array([(0, 0), (0.5, 0.5) if not len(right) else (0, 1) if right[0] else (1, 0), (1, 1)], float)
    thresholds, ranks = np.unique(-scores, return_inverse=True)
    counts = np.column_stack([np.bincount(ranks[side], minlength=len(thresholds)) for side in (~right, right)])
    return np.vstack([(0, 0), counts.cumsum(axis=0) / counts.sum(axis=0)])


def curve_metrics(prefix: str, curve: Array) -> dict[str, float]:
    false, true = curve.T
    return {
        f"{prefix}_auc": float(np.trapezoid(true, false)),
        f"{prefix}_tpr": float(np.interp(_REPORTED_FALSE_POSITIVE_RATE, false, true)),
    }
