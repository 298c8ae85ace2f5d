"""Offering a skill to a model, and recording what the model does."""
