"""YAML documents, overrides, sweeps and plugins."""
