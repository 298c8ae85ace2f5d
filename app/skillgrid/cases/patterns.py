"""Patterns that users and models write: regular expressions, and globs.

Reading one takes time in step with its length, and compiles nothing. Checks and tools search
through `cases/searching.py`, which keeps all but the cheapest searches out of the server.
"""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from threading import Lock
from typing import TYPE_CHECKING, Literal

from cachetools import LRUCache, cached

from skillgrid.cases.javascript import code_units, translate
from skillgrid.cases.matching.tree import Node, most_steps
from skillgrid.kit.problems import Invalid

# The engine is loaded with the first pattern, which most commands never meet.
if TYPE_CHECKING:
    import regex

    from skillgrid.cases.matching.parsing import ParsedPattern

# Sizes count the engine's nodes, of some 300 bytes each. A large plain pattern is never compiled.
_LARGEST_PLAIN_SIZE = 320_000
_LARGEST_COMPILED_SIZE = 40_000
_SMALL_SIZE = 5000
_SIZE_OF_CACHE = 50_000
# The engine looks at the clock only now and then, which on a longer text can be seconds apart.
_LONGEST_TEXT_TO_TRY = 20_000
_TRY_SECONDS = 0.02
_FEW_STEPS_A_CHARACTER = 300
_FEW_TURNS = 200
_NAME_SECONDS = 0.1
_GLOB_SECONDS = 1
_LONGEST_GLOB = 2000
_LONGEST_EXPANDED_GLOB = 50_000

Syntax = Literal["python", "javascript"]
Span = tuple[int, int]


@dataclass(frozen=True)
class Pattern:
    """A regular expression, and the syntax in which it was read."""

    source: str
    """In the syntax of `regex`."""
    syntax: Syntax
    size: int
    tree: Node | None
    """None unless it is plain."""
    is_exotic: bool

    @cached_property
    def _compiled(self) -> "regex.Pattern[str]":
        import regex

        try:
            return regex.compile(self.source)
        finally:
            regex.purge()  # Its own cache would keep 500 patterns of any size.

    def most_steps(self, text_length: int) -> float:
        """Return a bound on the work of a search, which is infinite if there is none."""
        with suppress(RecursionError):
            if self.tree is not None:
                return most_steps(self.tree, text_length)
        return float("inf")

    def search(self, text: str, seconds: float) -> str | None:
        """Return the first match, or None. Raise TimeoutError after about `seconds` on a core.

        Nothing here caps memory, so the server calls it only for a search that it has bounded.
        """
        units = code_units(text) if self.syntax == "javascript" else text
        span = self._find_span(units, seconds)
        if span is None:
            return None
        # Join the surrogate pairs that `code_units` split.
        return units[slice(*span)].encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def search_name(self, name: str) -> str | None:
        """Search a few words in this process. Raise ValueError unless that is quick."""
        if not self.is_exotic and (self.tree is not None or self.size <= _SMALL_SIZE):
            with suppress(TimeoutError, RecursionError):
                return self.search(name, _NAME_SECONDS)
        raise ValueError("is too intricate a pattern for a name")

    def _find_span(self, text: str, seconds: float) -> Span | None:
        *first_ways, last_way = self._ways_to_search(text, seconds)
        for way in first_ways:
            with suppress(TimeoutError, MemoryError, RecursionError):
                return way()
        return last_way()

    def _ways_to_search(self, text: str, seconds: float) -> list[Callable[[], Span | None]]:
        """Return the ways to try, in order. Each gives the same answer, if it gives one in time."""
        from skillgrid.cases.matching.positions import find_span

        backtrack = partial(self._backtrack, text)
        if self.tree is None:
            return [partial(backtrack, seconds)]
        follow = partial(find_span, self.tree, text, seconds / 2)
        if self.size > _SMALL_SIZE:
            return [follow]
        if len(text) <= _LONGEST_TEXT_TO_TRY:
            first_try = partial(backtrack, min(seconds / 4, _TRY_SECONDS))
            return [first_try, follow, partial(backtrack, seconds / 4)]
        if self.most_steps(len(text)) <= _FEW_STEPS_A_CHARACTER * len(text):
            return [partial(backtrack, seconds / 2), follow]
        # Where a repeat takes many turns of differing lengths, backtracking is often the quicker.
        return [partial(follow, _FEW_TURNS), partial(backtrack, seconds / 4), follow]

    def _backtrack(self, text: str, seconds: float) -> Span | None:
        # Taking the GIL back after each of many small searches would cost more than they do.
        found = self._compiled.search(text, timeout=seconds, concurrent=False)
        return found.span() if found else None


@cached(LRUCache(_SIZE_OF_CACHE, lambda read: read.size + len(read.source)), lock=Lock())
def read_pattern(pattern: str, syntax: Syntax = "python") -> Pattern:
    """Read a pattern, or raise ValueError. What Python cannot read is tried as JavaScript."""
    source, read_as, parsed, size = _parse(pattern, syntax)
    return Pattern(source, read_as, size, parsed.plain_tree(), parsed.is_exotic())


@lru_cache(maxsize=2048)
def size_of_pattern(pattern: str, syntax: Syntax) -> int:
    """Refuse what `read_pattern` would, and keep nothing but the size."""
    return _parse(pattern, syntax)[-1]


def _parse(pattern: str, syntax: Syntax) -> tuple[str, Syntax, "ParsedPattern", int]:
    import regex

    from skillgrid.cases.matching.parsing import ParsedPattern

    syntaxes: list[Syntax] = ["python", "javascript"] if syntax == "python" else ["javascript"]
    flaws = []
    for tried in syntaxes:
        try:
            source = translate(pattern) if tried == "javascript" else pattern
            parsed = ParsedPattern(source)
        except RecursionError:
            flaws.append("its groups are nested too deeply")
        # The parser lets some flaws out as other errors.
        except (regex.error, OverflowError, LookupError, TypeError, AttributeError) as error:
            flaws.append(getattr(error, "msg", str(error)))
        else:
            size = parsed.size()
            if size > _LARGEST_COMPILED_SIZE and (
                size > _LARGEST_PLAIN_SIZE or parsed.plain_tree() is None
            ):
                raise ValueError("repeats too many times")
            return source, tried, parsed, int(size)
    raise ValueError(f"is not a regular expression: {flaws[0]}")


def paths_matching(pattern: str, paths: Collection[str]) -> list[str]:
    """Return the paths that a glob matches, sorted. Raise Invalid if that takes over a second.

    As in a shell, a wildcard passes over hidden names, and so over the skills' own folders.
    """
    if pattern in paths:
        return [pattern]
    return sorted(filter_by_globs([pattern], paths))


def filter_by_globs(
    globs: Sequence[str], paths: Collection[str], flags: int = 0, seconds: float = _GLOB_SECONDS
) -> list[str]:
    """Return the paths that any glob matches, or raise Invalid. `flags` adds to wcmatch's."""
    deadline = time.thread_time() + seconds
    found: dict[str, None] = {}
    try:
        for source in _translate_globs(globs, flags):
            for path in paths:
                if time.thread_time() > deadline:
                    raise TimeoutError
                if path and path not in found and _matches(source, path, seconds):
                    found[path] = None
    except (TimeoutError, ValueError):
        detail = f"The glob {globs[0][:100]!r} has too many wildcards or alternatives to match."
        raise Invalid("limit_exceeded", detail) from None
    return list(found)


def _matches(source: str, path: str, seconds: float) -> bool:
    return read_pattern(rf"{source}\Z").search(path, seconds) is not None


def _translate_globs(globs: Sequence[str], flags: int) -> list[str]:
    from wcmatch import glob  # Most runs have no glob.

    longest = max([1, *map(len, globs)])
    if longest > _LONGEST_GLOB:
        raise ValueError("too long")
    most_alternatives = min(1000, _LONGEST_EXPANDED_GLOB // longest)
    flags |= glob.GLOBSTAR | glob.BRACE | glob.FORCEUNIX
    try:
        return glob.translate(globs, flags=flags, limit=most_alternatives)[0]
    except Exception as error:  # wcmatch has no public type for too many alternatives.
        raise ValueError(str(error)) from None
