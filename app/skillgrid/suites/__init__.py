"""Suites: a skill's stored cases."""
