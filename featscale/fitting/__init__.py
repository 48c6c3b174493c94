"""From a scanned source and a recipe to a model."""
