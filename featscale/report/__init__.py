"""How results look. Nothing here reads data."""
