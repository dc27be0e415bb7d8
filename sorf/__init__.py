"""An experiment runner for classical image recognition."""

__version__ = "0.1.0"
