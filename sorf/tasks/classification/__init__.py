"""Naming the class of an image."""
