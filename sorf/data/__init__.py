"""Images, data sets and splits. Importing the package registers its stages."""

from sorf.data import augment, benchmarks, demo, loaders, splits

__all__ = ["augment", "benchmarks", "demo", "loaders", "splits"]
