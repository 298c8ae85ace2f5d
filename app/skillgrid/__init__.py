"""Skillgrid tests Agent Skills on real models."""

__version__ = "0.2.0"
