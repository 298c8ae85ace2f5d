"""Skillgrid tests Agent Skills on real models."""

__version__ = "0.1.0"
