"""Drift: results that fall while the skill stays the same."""
