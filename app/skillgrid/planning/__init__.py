"""A request becomes a plan: its kind, its limits, what it reuses, and its estimate."""
