"""A model as one SQL query. The formulas are traced from the steps, not written again."""
