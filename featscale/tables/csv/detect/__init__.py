"""How a CSV file is laid out: one question to a file."""
