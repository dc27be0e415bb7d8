"""Encodings -> a score for each class. Importing the package registers its stages."""

from sorf.classifiers import svm

__all__ = ["svm"]
