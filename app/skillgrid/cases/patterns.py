"""Patterns that users and models write: regular expressions, and globs."""

import asyncio
import math
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import regex
from wcmatch import glob

from skillgrid.cases.javascript import code_units, translate
from skillgrid.llm.faults import CallFailed, FaultCode

MATCH_SECONDS = 2
# Threads of their own, so that patterns which run away hold up nothing else.
_MATCHING_THREADS = ThreadPoolExecutor(8, "pattern")
# The engine unrolls counted repeats when it compiles, so nested ones multiply.
_MOST_UNROLLED = 100_000


Syntax = Literal["python", "javascript"]


@dataclass(frozen=True)
class Pattern:
    """A compiled regular expression, and the syntax in which it was read."""

    compiled: "regex.Pattern[str]"
    syntax: Syntax

    def search(self, text: str, seconds: float) -> str | None:
        """Return the first match, or None. Raise TimeoutError after `seconds`."""
        units = code_units(text) if self.syntax == "javascript" else text
        found = self.compiled.search(units, timeout=seconds, concurrent=True)
        if found is None:
            return None
        # Join the surrogate pairs that `code_units` split.
        return found[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@lru_cache(maxsize=4096)
def read_pattern(pattern: str, syntax: Syntax = "python") -> Pattern:
    """Compile a pattern, or raise ValueError. What Python cannot read is tried as JavaScript."""
    if _unrolled_size(pattern) > _MOST_UNROLLED:
        raise ValueError("repeats too many times")
    syntaxes: list[Syntax] = ["python", "javascript"] if syntax == "python" else ["javascript"]
    flaws = []
    for tried in syntaxes:
        try:
            source = translate(pattern) if tried == "javascript" else pattern
            return Pattern(regex.compile(source), tried)
        except (regex.error, RecursionError, OverflowError, KeyError) as error:
            flaws.append(getattr(error, "msg", error))
    raise ValueError(f"is not a regular expression: {flaws[0]}")


def _unrolled_size(pattern: str) -> int:
    """Return how many times its counted repeats could multiply, were all its groups nested."""
    repeats = regex.findall(r"(\)?)\s*\{\s*(\d+)", pattern)
    of_groups = [max(1, int(times)) for after_group, times in repeats if after_group]
    of_atoms = [int(times) for after_group, times in repeats if not after_group]
    return math.prod(of_groups) * max(of_atoms, default=1)


async def search_in_thread(pattern: str, text: str, syntax: Syntax = "python") -> str | None:
    """Return what a check's pattern matches. Raise CallFailed if the search runs away."""
    search = read_pattern(pattern, syntax).search
    loop = asyncio.get_running_loop()
    try:
        return await loop.run_in_executor(_MATCHING_THREADS, search, text, MATCH_SECONDS)
    except (TimeoutError, MemoryError):
        detail = f"A check's pattern was stopped after {MATCH_SECONDS} s."
        raise CallFailed(FaultCode.CHECK_TIMEOUT, detail) from None


async def first_match(pattern: str, texts: Iterable[str], syntax: Syntax) -> str | None:
    """Return what a check's pattern matches in the first of the texts in which it does."""
    for text in texts:
        if (found := await search_in_thread(pattern, text, syntax)) is not None:
            return found
    return None


def paths_matching(pattern: str, paths: Collection[str]) -> list[str]:
    """Return the paths that a glob matches, sorted.

    As in a shell, a wildcard passes over hidden names, and so over the skills' own folders.
    """
    if pattern in paths:
        return [pattern]
    return sorted(
        glob.globfilter(list(paths), pattern, flags=glob.GLOBSTAR | glob.BRACE | glob.FORCEUNIX)
    )
