"""Files as blocks of cells, and blocks of cells as files."""
