"""Image -> positions and descriptors. Importing the package registers its stages."""

from sorf.features import dense_colour, dense_sift, dog_sift, edges, pretrained

__all__ = ["dense_colour", "dense_sift", "dog_sift", "edges", "pretrained"]
