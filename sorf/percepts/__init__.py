"""Objects discovered without labels (Parrish 2010). Importing the package registers its stages."""
