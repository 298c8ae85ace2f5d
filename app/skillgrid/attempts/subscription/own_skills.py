"""Finding the user's own skills, so that a program can be told to leave them out."""

import os
from collections.abc import Iterator
from pathlib import Path

_DEEPEST = 6


def skill_files_in(*roots: Path) -> Iterator[Path]:
    """Yield each SKILL.md. Installers link folders in, so links are followed."""
    for root in roots:
        for folder, inner, files in os.walk(root, followlinks=True):
            if "SKILL.md" in files:
                yield Path(folder, "SKILL.md")
            is_deep = len(Path(folder).relative_to(root).parts) >= _DEEPEST
            inner[:] = [] if is_deep else [name for name in inner if not name.startswith(".")]
