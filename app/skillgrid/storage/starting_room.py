"""A small file that holds nothing, so that a process can start on a disk that has filled."""

import shutil
from pathlib import Path

STARTING_FILE = "reserve"
LEAST_BYTES = 256 * 2**10
"""With less than this free, a disk counts as full."""


def make_room_to_start(data_dir: Path) -> None:
    """SQLite cannot even be read with no room at all."""
    if shutil.disk_usage(data_dir).free < LEAST_BYTES:
        (data_dir / STARTING_FILE).unlink(missing_ok=True)
