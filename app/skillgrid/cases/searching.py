"""Searches for users' and models' patterns. Only one that is sure to be quick runs in the loop."""

import asyncio
import json
import marshal
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from skillgrid.cases.matching import pattern_child
from skillgrid.cases.patterns import Syntax, paths_matching, read_pattern
from skillgrid.kit.capped import CappedPool, Caps, ChildFailed, OutOfMemory, OutOfTime
from skillgrid.kit.problems import Invalid
from skillgrid.llm.faults import CallFailed, FaultCode

MATCH_SECONDS = 2
CHILDREN_AT_ONCE = max(2, min(8, (os.cpu_count() or 1) // 2))
_MORE_SECONDS_A_MEGABYTE = 6
_MOST_SECONDS = 20
_LEAST_MEMORY_BYTES = 24 * 2**20
_MOST_MEMORY_BYTES = 2**30
_MEMORY_BYTES_A_BYTE = 200
# In the loop, these keep a search to a few milliseconds.
_LONGEST_IN_LOOP = 300
_LARGEST_IN_LOOP = 1000
_MOST_STEPS_IN_LOOP = 300_000
_STEPS_TO_START = 1000

_CHILDREN = CappedPool(pattern_child.__name__, CHILDREN_AT_ONCE)


async def first_match(pattern: str, texts: Iterable[str], syntax: Syntax = "python") -> str | None:
    """Return the start of a check's first match in the texts, or None. Raise CallFailed."""
    texts = list(texts)
    if not texts:
        return None
    await asyncio.sleep(0)  # Very many quick searches must not add up to a long wait for others.
    with ungraded_on_failure("pattern"):
        if _is_quick(pattern, syntax, texts):
            # The engine's clock also counts the other threads of this process.
            with suppress(TimeoutError, RecursionError):
                return pattern_child.first_match(read_pattern(pattern, syntax), texts, 1)
        found: str | None = await _ask("first", pattern, texts, syntax=syntax)
    return found


async def find_paths(glob: str, paths: Collection[str]) -> list[str]:
    """Return the paths that a check's glob matches, sorted. Raise CallFailed."""
    await asyncio.sleep(0)
    if glob in paths or not any(symbol in glob for symbol in "*?[{"):
        return [glob] if glob in paths else []
    with ungraded_on_failure("glob"):
        if _is_quick_glob(glob, paths):
            return paths_matching(glob, paths)
        found: list[str] = await _ask("paths", glob, list(paths))
    return found


async def matching_lines(pattern: str, texts: Mapping[str, str], enough_chars: int) -> list[str]:
    """Return `name:number:line` for each line that matches, until there is more than enough.

    Raise ValueError, with what a model can be told of its pattern.
    """
    try:
        found: list[str] = await _ask(
            "lines", pattern, dict(texts), syntax="python", enough_chars=enough_chars
        )
    except (OutOfTime, OutOfMemory):
        raise ValueError("The search took too long. Use a simpler pattern.") from None
    except ChildFailed:
        raise ValueError("The search broke off. Use a simpler pattern.") from None
    except ValueError as flaw:
        raise ValueError(f"The pattern {flaw}.") from None
    return found


def caps_for(data: bytes, seconds: float) -> Caps:
    """Return the caps on a check's work. They grow with its text, so a small one stays small."""
    more_seconds = _MORE_SECONDS_A_MEGABYTE * len(data) / 1e6
    memory_bytes = _LEAST_MEMORY_BYTES + _MEMORY_BYTES_A_BYTE * len(data)
    cpu_seconds = min(seconds + more_seconds, _MOST_SECONDS)
    # The wall clock is only for a child that hangs: a busy machine must not change a result.
    return Caps(cpu_seconds, 60 + 20 * cpu_seconds, min(memory_bytes, _MOST_MEMORY_BYTES))


def _is_quick(pattern: str, syntax: Syntax, texts: list[str]) -> bool:
    if len(pattern) > _LONGEST_IN_LOOP:
        return False
    read = read_pattern(pattern, syntax)
    if max(read.size, len(read.source)) > _LARGEST_IN_LOOP:
        return False
    steps = read.most_steps(max(map(len, texts))) + _STEPS_TO_START
    return steps * len(texts) <= _MOST_STEPS_IN_LOOP


def _is_quick_glob(glob: str, paths: Collection[str]) -> bool:
    if len(glob) > _LONGEST_IN_LOOP or "{" in glob or glob.replace("**", "*").count("*") > 2:
        return False
    return sum(len(path) ** 2 + _STEPS_TO_START for path in paths) <= _MOST_STEPS_IN_LOOP


async def _ask(find: str, pattern: str, texts: list[str] | dict[str, str], **fields: object) -> Any:
    async with _CHILDREN.borrow() as child:
        data = marshal.dumps(texts)  # It copies a long text far more quickly than JSON does.
        caps = caps_for(data, MATCH_SECONDS)
        request = {"find": find, "pattern": pattern, "seconds": caps.cpu_seconds, **fields}
        reply = json.loads(await child.ask(request, data, caps))
    if "out_of_time" in reply:
        raise OutOfTime
    if "flaw" in reply:
        raise ValueError(reply["flaw"])
    return reply["found"]


@contextmanager
def ungraded_on_failure(subject: str) -> Iterator[None]:
    """Raise CallFailed, with the cause, if the block cannot finish the check's work."""
    try:
        yield
    except OutOfTime:
        detail = f"A check's {subject} was stopped, as it ran too long."
        raise CallFailed(FaultCode.CHECK_TIMEOUT, detail) from None
    except OutOfMemory:
        detail = f"A check's {subject} was stopped, as it needed too much memory."
        raise CallFailed(FaultCode.CHECK_TIMEOUT, detail) from None
    except ChildFailed as failure:
        cause = str(failure).strip().rpartition("\n")[2][:200]
        detail = f"The process that runs a check's {subject} failed. {cause}"
        raise CallFailed(FaultCode.CHECK_UNRUNNABLE, detail) from None
    except (ValueError, Invalid) as flaw:
        detail = f"A check's {subject} cannot be used: {str(flaw).rstrip('.')}."
        raise CallFailed(FaultCode.CHECK_UNRUNNABLE, detail) from None
