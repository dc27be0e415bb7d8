"""Words -> one vector an image. Importing the package registers its stages."""

from sorf.encoders import histograms, neighbours, patterns, residuals, vector

__all__ = ["histograms", "neighbours", "patterns", "residuals", "vector"]
