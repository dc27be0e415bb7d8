"""sorf's methods as a scikit-learn classifier, and as a transformer."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import PIL.Image
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_consistent_length, check_is_fitted, check_random_state, column_or_1d

from sorf.commands.training import read_method, train, training_of
from sorf.config.documents import merged, nested
from sorf.config.experiment import build_method
from sorf.core.arrays import Array
from sorf.core.errors import SorfError
from sorf.core.parallel import cores, one_thread_each
from sorf.data.decode import from_pillow
from sorf.data.images import Image
from sorf.data.levels import as_bytes
from sorf.data.listing import Entry, Listing
from sorf.data.metadata import orientation
from sorf.pipeline.method import Method
from sorf.pipeline.model import Model
from sorf.pipeline.survey import survey, survey_images
from sorf.pipeline.trainer import LabelledSet
from sorf.pipeline.vectoriser import Vectoriser
from sorf.pipeline.verdicts import judge
from sorf.store.cache import Cache, user_cache

type Images = Iterable[str | Path | Array | PIL.Image.Image]
type StageSettings = str | dict[str, Any] | None

_STAGES = "augment", "features", "projection", "codebook", "encoder", "classifier"


class _OfImages(BaseEstimator):  # type: ignore[misc]
    """A method, and what fitting it to images takes."""

    def __init__(
        self,
        method: str | None = None,
        *,
        config: str | None = None,
        augment: StageSettings = None,
        features: StageSettings = None,
        projection: StageSettings = None,
        codebook: StageSettings = None,
        encoder: StageSettings = None,
        classifier: StageSettings = None,
        random_state: int = 0,
        n_jobs: int | None = None,
        cache: bool = True,
    ) -> None:
        self.method = method
        self.config = config
        self.augment = augment
        self.features = features
        self.projection = projection
        self.codebook = codebook
        self.encoder = encoder
        self.classifier = classifier
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.cache = cache

    def set_params(self, **params: Any) -> Self:
        inner = {key: value for key, value in params.items() if "__" in key and key.partition("__")[0] in _STAGES}
        super().set_params(**{key: value for key, value in params.items() if key not in inner})
        for key, value in inner.items():
            stage, *path = key.split("__")
            setattr(self, stage, merged(getattr(self, stage), nested(path, value)))
        return self

    def _method(self) -> Method:
        changes = {stage: getattr(self, stage) for stage in _STAGES if getattr(self, stage) is not None}
        return build_method(merged(read_method(self.config, self.method), changes))

    def _training(self, images: Images, targets: Array | None, groups: ArrayLike | None) -> LabelledSet:
        sources = _sources(images)
        check_consistent_length(sources, targets, groups)
        if not sources:
            raise SorfError("X holds no images; give some of at least 2 classes")
        specimens = [""] * len(sources) if groups is None else map(str, np.asarray(groups))
        entries = [Entry("", source, "", group) for source, group in zip(sources, specimens, strict=True)]
        dataset = survey([Listing("X", entries)], False, self._cache(), self._jobs(), near_copies=True)[0]
        training = LabelledSet.of(dataset, np.arange(len(sources)))
        if targets is None:
            return training
        check_classification_targets(targets)
        classes, labels = np.unique(targets, return_inverse=True)
        return replace(training, labels=labels, classes=tuple(map(str, classes)))

    def _trained(self, images: Images, targets: Array, groups: ArrayLike | None) -> Model:
        method, training = self._method(), self._training(images, targets, groups)
        return train(method, training, _seed(self.random_state), self._cache(), self._jobs())

    def _surveyed(self, images: Images) -> Sequence[Image]:
        check_is_fitted(self)
        return survey_images(_sources(images), False, self._jobs(), remedy="")

    def _cache(self) -> Cache | None:
        return user_cache() if self.cache else None

    def _jobs(self) -> int:
        return cores(self.n_jobs or 1)  # scikit-learn's None is 1


class ImageClassifier(ClassifierMixin, _OfImages):  # type: ignore[misc]
    """Classifies images of any sizes.

    Parameters
    ----------
    method, config : str, optional
        A row of a config. By default the config is that of `sorf run FOLDER`, and the row its strongest.
    augment, features, projection, codebook, encoder, classifier : str or dict, optional
        Merged into that row as in a config, so `codebook={"size": 50}` changes only the size. A grid search may also
        write that as `codebook__size`.
    random_state : int
    n_jobs : int, optional
        Threads; by default 1, and -1 is all cores.
    cache : bool
        Whether `fit` keeps features in sorf's cache.

    Attributes
    ----------
    classes_ : array (classes,)

    Notes
    -----
    `X` is a sequence of paths, Pillow images, or arrays of (height, width) or (height, width, channels) in any real
    dtype. `y` and `groups` are (images,), and `predict_proba` gives float64 (images, classes).
    """

    def fit(self, X: Images, y: ArrayLike, groups: ArrayLike | None = None) -> Self:  # noqa: N803
        """`groups` keeps related images together in the cross-validation that chooses C and calibrates."""
        targets = column_or_1d(y, warn=True)
        self.model_ = self._trained(X, targets, groups)
        self.classes_ = np.unique(targets)
        return self

    def predict_proba(self, X: Images) -> Array:  # noqa: N803
        images = self._surveyed(X)
        with one_thread_each():
            rows = [verdict.probabilities for verdict in judge(self.model_, images, self._jobs())]
        return np.reshape(rows, (len(images), len(self.classes_)))

    def predict(self, X: Images) -> Array:  # noqa: N803
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def save(self, path: str | Path) -> None:
        """Write the model file that `sorf predict` reads."""
        check_is_fitted(self)
        self.model_.save(Path(path))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """A fitted classifier from a model file. Its classes are strings."""
        loaded = cls()
        loaded.model_ = Model.load(Path(path))
        loaded.classes_ = np.array(loaded.model_.classes)
        return loaded


class ImageEncoder(TransformerMixin, _OfImages):  # type: ignore[misc]
    """Turns images of any sizes into vectors, float32 (images, length), for any other estimator.

    It takes the parameters and the `X` of `ImageClassifier`. Fitted with classes, it gives what `sorf encode` gives for
    that classifier's model: the channels that it chose, scaled as it scales them. Fitted without, as for clustering or
    regression, it gives all the channels' encodings as they are.
    """

    def fit(self, X: Images, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:  # noqa: N803
        if y is not None and type_of_target(y, "y") in ("binary", "multiclass"):
            self.vectoriser_ = Vectoriser.of(self._trained(X, column_or_1d(y), groups))
            return self
        method, training = self._method(), self._training(X, None, groups)
        with training_of(method, training, _seed(self.random_state), self._cache(), self._jobs()) as (trainer, suited):
            self.vectoriser_ = Vectoriser.fit(trainer, suited)
        return self

    def fit_transform(self, X: Images, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Array:  # noqa: N803
        sources = _sources(X)  # X may be a generator, which can be read once
        return self.fit(sources, y, groups).transform(sources)

    def transform(self, X: Images) -> Array:  # noqa: N803
        if not (images := self._surveyed(X)):
            raise SorfError("X holds no images; give at least one")
        with one_thread_each():
            return np.concatenate([*self.vectoriser_.batches(images, self._jobs())])

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """A fitted encoder from a model file."""
        loaded = cls()
        loaded.vectoriser_ = Vectoriser.of(Model.load(Path(path)))
        return loaded


def _sources(images: Images) -> Sequence[str | Array]:
    if getattr(images, "ndim", 0) == 2 and images.shape[1] == 1:  # type: ignore[attr-defined]
        images = np.asarray(images)[:, 0]  # a column of a data frame
    is_one_picture = isinstance(images, np.ndarray) and images.dtype != object and _is_one_picture(images.shape)
    if is_one_picture or isinstance(images, str | Path | PIL.Image.Image | pd.DataFrame):
        raise SorfError(
            "X must hold several images, each a path, a Pillow image or an array of (height, width) or "
            "(height, width, channels); put a single one in a list, and give a data frame's one column of paths"
        )
    return [_source(image) for image in images]


def _is_one_picture(shape: tuple[int, ...]) -> bool:
    """Grey images that are only 1, 3 or 4 pixels wide are far rarer than one picture with that many channels."""
    return len(shape) == 2 or (len(shape) == 3 and shape[2] in (1, 3, 4))


def _source(image: object) -> str | Array:
    if isinstance(image, PIL.Image.Image):
        decoded = from_pillow(image).upright(orientation(image.info.get("exif", b"")))
        return decoded.values if decoded.alpha is None else as_bytes(decoded, None)
    return str(image) if isinstance(image, str | Path) else np.asarray(image)


def _seed(random_state: object) -> int:
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31 - 1))
    if not isinstance(random_state, int | np.integer):
        raise SorfError(f"random_state must be a whole number, not {random_state!r}")
    return int(random_state)
