"""What users import: `run`, `table`, `predictions` and `ImageClassifier`."""
