"""Finding objects without labels, and scoring that with them."""
