"""Runs and their trials, as they are asked for, stored and shown."""
