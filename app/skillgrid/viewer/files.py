"""The location of the viewer's files."""

from pathlib import Path

STATIC = Path(__file__).with_name("static")
