"""Descriptors -> words. Importing the package registers its stages."""

from sorf.codebooks import frequent_keypoints, gmm, kmeans, orientations, pca, tree

__all__ = ["frequent_keypoints", "gmm", "kmeans", "orientations", "pca", "tree"]
