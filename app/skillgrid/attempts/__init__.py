"""Attempts: a skill is offered to a model, and what the model does is recorded."""
