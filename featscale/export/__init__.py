"""A model as code for other systems, traced from the steps themselves."""
