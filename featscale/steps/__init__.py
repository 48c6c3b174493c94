"""The arithmetic. Steps know arrays, not files or terminals."""
