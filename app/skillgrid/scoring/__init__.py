"""Scores, intervals and the result of a run."""
