"""Where skillgrid.toml is. This loads little, as shell completion uses it."""

from pathlib import Path

from skillgrid.formats.paths import PROJECT_FILE


def project_file_for(path: Path) -> Path | None:
    """Return the nearest skillgrid.toml at or above the path, within its Git repository."""
    start = path.resolve()
    for folder in (start, *start.parents):
        if (folder / PROJECT_FILE).is_file():
            return folder / PROJECT_FILE
        if (folder / ".git").exists():
            break
    return None
