"""What each provider refuses. A rule for a maker's models applies by the model's name."""
