"""Runs that start together, under one estimate, gate, budget, event stream and result."""
