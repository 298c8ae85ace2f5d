"""What changed between two versions of a skill."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import Match, SequenceMatcher
from itertools import accumulate

from skillgrid.formats.decoding import as_text

# Comparing can take time in the square of the length.
_MOST_LINES = 10_000
_MOST_STEPS = 10_000_000
_CONTEXT_LINES = 3


@dataclass
class _Allowance:
    steps: int = _MOST_STEPS


class _BoundedMatcher(SequenceMatcher[str]):
    """Once the allowance is spent, it finds only the lines that two passages start or end with.

    The diff is then longer than it need be, and still right. Lines that repeat can otherwise
    take time in the cube of their number.
    """

    def __init__(self, old: list[str], new: list[str], allowance: _Allowance) -> None:
        super().__init__(None, old, new)
        self._old, self._new, self._allowance = old, new, allowance
        # The matcher passes over a line that is more than a hundredth of a long text.
        most = len(new) // 100 + 1 if len(new) >= 200 else len(new)
        places = {line: times for line, times in Counter(new).items() if times <= most}
        self._steps_before = [0, *accumulate(1 + places.get(line, 0) for line in old)]

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        ahi = len(self._old) if ahi is None else ahi
        bhi = len(self._new) if bhi is None else bhi
        steps = self._steps_before[ahi] - self._steps_before[alo]
        if steps <= self._allowance.steps:
            self._allowance.steps -= steps
            return super().find_longest_match(alo, ahi, blo, bhi)
        old, new = self._old[alo:ahi], self._new[blo:bhi]
        if size := _shared_start(old, new):
            return Match(alo, blo, size)
        size = _shared_start(old[::-1], new[::-1])
        return Match(ahi - size, bhi - size, size)


def _shared_start(old: list[str], new: list[str]) -> int:
    unlike = (at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(unlike, min(len(old), len(new)))


def diff_files(base: Mapping[str, bytes], head: Mapping[str, bytes]) -> str:
    """Return a unified diff. As for a version, line ends and encoding make no difference."""
    paths = sorted(base.keys() | head.keys())
    allowance = _Allowance()
    return "".join(
        part for path in paths for part in _diff(path, base.get(path), head.get(path), allowance)
    )


def _diff(
    path: str, base: bytes | None, head: bytes | None, allowance: _Allowance
) -> Iterator[str]:
    names = (
        "/dev/null" if base is None else f"a/{path}",
        "/dev/null" if head is None else f"b/{path}",
    )
    old, new = as_text(base or b""), as_text(head or b"")
    if base == head or (old is not None and old == new and None not in (base, head)):
        return
    if (
        old is None
        or new is None
        or old == new
        or max(old.count("\n"), new.count("\n")) > _MOST_LINES
    ):
        yield f"Files {names[0]} and {names[1]} differ\n"
        return
    yield from _unified(old, new, names, allowance)


def diff_texts(old: str, new: str, old_name: str, new_name: str) -> str:
    return "".join(_unified(old, new, (old_name, new_name), _Allowance()))


def _unified(old: str, new: str, names: tuple[str, str], allowance: _Allowance) -> Iterator[str]:
    before, after = _lines(old), _lines(new)
    hunks = list(_BoundedMatcher(before, after, allowance).get_grouped_opcodes(_CONTEXT_LINES))
    if hunks:
        yield f"--- {names[0]}\n+++ {names[1]}\n"
    for hunk in hunks:
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
        yield f"@@ -{_range(old_start, old_end)} +{_range(new_start, new_end)} @@\n"
        for change, old_start, old_end, new_start, new_end in hunk:
            if change == "equal":
                yield from _marked(" ", before[old_start:old_end])
            else:
                yield from _marked("-", before[old_start:old_end])
                yield from _marked("+", after[new_start:new_end])


def _range(start: int, end: int) -> str:
    """Write a hunk's lines as their first number and count. None stand after the line before."""
    if end == start:
        return f"{start},0"
    return str(end) if end == start + 1 else f"{start + 1},{end - start}"


def _marked(mark: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        yield mark + (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    lines = [f"{line}\n" for line in whole]
    if last:
        lines.append(last)
    return lines
