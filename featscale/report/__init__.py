"""What people read: tables, plots, drift and model comparison."""
