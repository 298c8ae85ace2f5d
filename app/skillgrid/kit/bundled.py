"""Folders that sit at the top of a checkout, and inside the package once it is built."""

from pathlib import Path


def bundled_folder(name: str) -> Path:
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parents[1] / name
