"""Patterns that users and models write: regular expressions, and globs."""

import math
from collections.abc import Collection

import regex
from wcmatch import glob

# The engine unrolls counted repeats when it compiles, so nested ones multiply.
_MOST_UNROLLED = 100_000


def check_pattern(pattern: str) -> str:
    """Raises ValueError."""
    counts = regex.findall(r"(\)?)\s*\{\s*(\d+)", pattern)
    of_groups = math.prod(max(1, int(times)) for group, times in counts if group)
    if (
        of_groups * max((int(times) for group, times in counts if not group), default=1)
        > _MOST_UNROLLED
    ):
        raise ValueError("repeats too many times")
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, KeyError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return pattern


def paths_matching(pattern: str, paths: Collection[str]) -> list[str]:
    """As in a shell, a wildcard passes over hidden names, and so over the skills' own folders."""
    if pattern in paths:
        return [pattern]
    return sorted(glob.globfilter(list(paths), pattern, flags=glob.GLOBSTAR | glob.FORCEUNIX))
