"""Waiting until something on disk may have changed."""

from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from watchfiles import watch

# A save is often several writes, and a checkout many. They are over after this long with none.
_QUIET_MILLISECONDS = 250
_NEVER_READ = {".git", "node_modules", "__pycache__"}

_Found = TypeVar("_Found")


def wait_for(
    look: Callable[[], _Found | None], places: Callable[[], Iterable[Path]], ignored: Path | None
) -> _Found:
    """Look now, and after each change in the places, until something is found.

    The places are watched before each look, so a change is seen either by the look or after it.
    They are asked for anew each time, as an edit may bring new ones or replace a watched file.
    """
    must_poll = None
    while True:
        changes = watch(
            *_outermost(map(_nearest_that_exists, places())),
            watch_filter=None,
            step=_QUIET_MILLISECONDS,
            rust_timeout=_QUIET_MILLISECONDS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
            force_polling=must_poll,
        )
        with closing(changes):
            try:
                next(changes)
            except FileNotFoundError:
                continue  # An editor is replacing it.
            except OSError:
                if must_poll:
                    raise
                must_poll = True  # The system has a limit on the folders that are watched.
                continue
            if found := look():
                return found
            for changed in changes:
                if any(_may_be_read(Path(path), ignored) for _, path in changed):
                    break


def _may_be_read(path: Path, ignored: Path | None) -> bool:
    return _NEVER_READ.isdisjoint(path.parts) and not (ignored and path.is_relative_to(ignored))


def _nearest_that_exists(path: Path) -> Path:
    real = path.resolve()
    return next(each for each in (real, *real.parents) if each.exists())


def _outermost(paths: Iterable[Path]) -> list[Path]:
    distinct = set(paths)
    return [path for path in distinct if distinct.isdisjoint(path.parents)]
