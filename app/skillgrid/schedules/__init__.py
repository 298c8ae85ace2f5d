"""Batches that start by themselves at set times."""
