"""Configs, the runner, the cache, stored results and saved models."""
