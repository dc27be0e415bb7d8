"""A method; fitting it to training images; and applying it."""
