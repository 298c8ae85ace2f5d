"""Patterns that users and models write: regular expressions, and globs."""

import asyncio
import math
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, get_args

import regex
from wcmatch import glob

from skillgrid.cases.javascript import code_units, respell
from skillgrid.llm.faults import CallFailed, FaultCode

MATCH_SECONDS = 2
# Threads of their own, so that patterns which run away hold up nothing else.
_MATCHING_THREADS = ThreadPoolExecutor(8, "pattern")
# The engine unrolls counted repeats when it compiles, so nested ones multiply.
_MOST_UNROLLED = 100_000


Syntax = Literal["python", "javascript"]


@dataclass(frozen=True)
class Pattern:
    compiled: "regex.Pattern[str]"
    syntax: Syntax

    def search(self, text: str, seconds: float) -> str | None:
        """What it matched. Raises TimeoutError."""
        units = code_units(text) if self.syntax == "javascript" else text
        found = self.compiled.search(units, timeout=seconds, concurrent=True)
        if found is None:
            return None
        return found[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@lru_cache(maxsize=4096)
def read_pattern(pattern: str, syntax: Syntax = "python") -> Pattern:
    """Raises ValueError. What Python's syntax cannot read is tried as JavaScript's."""
    counts = regex.findall(r"(\)?)\s*\{\s*(\d+)", pattern)
    of_groups = math.prod(max(1, int(times)) for group, times in counts if group)
    if (
        of_groups * max((int(times) for group, times in counts if not group), default=1)
        > _MOST_UNROLLED
    ):
        raise ValueError("repeats too many times")
    flaws = []
    for each in get_args(Syntax)[get_args(Syntax).index(syntax) :]:
        try:
            return Pattern(
                regex.compile(respell(pattern) if each == "javascript" else pattern), each
            )
        except (regex.error, RecursionError, OverflowError, KeyError) as error:
            flaws.append(getattr(error, "msg", error))
    raise ValueError(f"is not a regular expression: {flaws[0]}")


async def search_in_thread(pattern: str, text: str, syntax: Syntax = "python") -> str | None:
    """Return what a check's pattern matches. Raise CallFailed if the search runs away."""
    search = read_pattern(pattern, syntax).search
    loop = asyncio.get_running_loop()
    try:
        return await loop.run_in_executor(_MATCHING_THREADS, search, text, MATCH_SECONDS)
    except (TimeoutError, MemoryError):
        detail = f"A check's pattern was stopped after {MATCH_SECONDS} s."
        raise CallFailed(FaultCode.CHECK_TIMEOUT, detail) from None


def paths_matching(pattern: str, paths: Collection[str]) -> list[str]:
    """As in a shell, a wildcard passes over hidden names, and so over the skills' own folders."""
    if pattern in paths:
        return [pattern]
    return sorted(
        glob.globfilter(list(paths), pattern, flags=glob.GLOBSTAR | glob.BRACE | glob.FORCEUNIX)
    )
