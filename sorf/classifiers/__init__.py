"""Encodings -> a score for each class. Importing the package registers its stages."""

from sorf.classifiers import ridge, svm

__all__ = ["ridge", "svm"]
