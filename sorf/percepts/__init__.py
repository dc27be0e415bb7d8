"""Objects discovered without labels (Parrish 2010). Importing the package registers its stages."""

from sorf.percepts import lsa, spatial, splits, tfidf

__all__ = ["lsa", "spatial", "splits", "tfidf"]
