"""What is kept on disk: the cache, features and results."""
