"""The events of runs and jobs, and following them."""
