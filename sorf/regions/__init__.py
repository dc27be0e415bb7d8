"""Regions of interest in training images. Importing the package registers its stages."""

from sorf.regions import algorithms

__all__ = ["algorithms"]
