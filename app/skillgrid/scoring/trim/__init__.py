"""Which sections of a skill make a difference: the experiment, and what it shows."""
