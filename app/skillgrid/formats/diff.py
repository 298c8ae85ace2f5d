"""What changed between two versions of a skill."""

from collections.abc import Iterator, Mapping
from difflib import unified_diff

from skillgrid.formats.decoding import as_text

# Comparing can take time in the square of the length.
_MOST_LINES = 10_000


def diff_files(base: Mapping[str, bytes], head: Mapping[str, bytes]) -> str:
    """Return a unified diff. As for a version, line ends and encoding make no difference."""
    paths = sorted(base.keys() | head.keys())
    return "".join(line for path in paths for line in _diff(path, base.get(path), head.get(path)))


def _diff(path: str, base: bytes | None, head: bytes | None) -> Iterator[str]:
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
    yield diff_texts(old, new, *names)


def diff_texts(old: str, new: str, old_name: str, new_name: str) -> str:
    lines = unified_diff(_lines(old), _lines(new), old_name, new_name)
    return "".join(x if x.endswith("\n") else f"{x}\n\\ No newline at end of file\n" for x in lines)


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    lines = [f"{line}\n" for line in whole]
    if last:
        lines.append(last)
    return lines
