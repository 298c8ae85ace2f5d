"""How far up a search may look. Above an uploaded folder lie the server's own files."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_ceiling: ContextVar[Path | None] = ContextVar("ceiling", default=None)


@contextmanager
def ceiling_at(folder: Path) -> Iterator[None]:
    """Within the block, take this folder for the top of the disk. It must have no link in it."""
    token = _ceiling.set(folder)
    try:
        yield
    finally:
        _ceiling.reset(token)


def parents_of(real: Path) -> list[Path]:
    """Return the folders around a path, the nearest first, and none above the ceiling."""
    ceiling = _ceiling.get()
    if ceiling is None:
        return list(real.parents)
    return [folder for folder in real.parents if folder.is_relative_to(ceiling)]


def below_ceiling(path: Path) -> Path:
    """Return the path as its owner knows it: from the ceiling, if there is one."""
    ceiling = _ceiling.get()
    return path.relative_to(ceiling) if ceiling and path.is_relative_to(ceiling) else path
