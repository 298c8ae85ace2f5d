"""Writing Markdown, in which text from users and models stays text."""

import re
from collections.abc import Iterable, Sequence

from skillgrid.kit.text import one_line


def escape(text: object) -> str:
    """Return one line that cannot become markup, a link or a mention, even in a table's cell."""
    printable = "".join(c if c.isprintable() else " " for c in str(text))
    escaped = re.sub(r"[\\`*_\[\]<>|#~&!$]", r"\\\g<0>", one_line(printable))
    return re.sub(r"(@|://|\bwww\.)", "\\1\N{WORD JOINER}", escaped)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *([escape(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {escape(item)}" for item in items)


def paragraphs(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"
