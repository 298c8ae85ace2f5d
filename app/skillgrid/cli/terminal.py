"""Output to the terminal. Text from users and models is shown, never obeyed."""

import re
import sys
from collections.abc import Iterable, Sequence
from io import TextIOWrapper

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from skillgrid.cli.json_mode import in_json_mode
from skillgrid.kit.text import dollars, one_line

# Control characters, and the marks that reorder the text around them.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


class Unbroken(Text):
    """A line that scripts search for, or that people copy. Only the terminal wraps it."""


def plain(text: str, style: str = "") -> Text:
    """Return the text on one line, with nothing in it that a terminal would obey."""
    return verbatim(one_line(text), style)


def verbatim(line: str, style: str = "") -> Text:
    """Return one line as `plain` does, but with its spacing."""
    return Text(_CONTROLS.sub("\N{REPLACEMENT CHARACTER}", line.replace("\n", " ")), style)


def diff_text(diff: str) -> list[Text]:
    lines = diff.rstrip("\n").split("\n")
    return [verbatim(line, _DIFF_STYLES.get(line[:1], "")) for line in lines]


def console(*, stderr: bool = False) -> Console:
    """Return the console for people. With `--json`, it is always standard error."""
    stderr = stderr or in_json_mode()
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, TextIOWrapper):
        stream.reconfigure(errors="replace")
    # A log has no width, and 80 columns would squeeze five models.
    width = None if stream.isatty() else 120
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


def in_words(term: str) -> str:
    """Return a value of the API, such as `budget_exhausted`, as people would write it."""
    return term.replace("_", " ")


def labelled(text: str, *, simulated: bool) -> str:
    return f"{text} (simulated)" if simulated else str(text)


def warning_text(warning: str) -> Text:
    return Text.assemble(("Warning: ", "yellow"), plain(warning))


def warn(out: Console, warning: str) -> None:
    out.print(warning_text(warning))


def print_all(out: Console, parts: Iterable[RenderableType]) -> None:
    for part in parts:
        out.print(part, soft_wrap=isinstance(part, Unbroken))


def plain_table(
    headings: Sequence[str],
    rows: Sequence[Sequence[object]],
    if_empty: str = "",
    *,
    ids: str | None = None,
) -> RenderableType:
    """`ids` is the heading of a column that people copy from, and that is never wrapped."""
    columns = (Column(heading, overflow="fold", no_wrap=heading == ids) for heading in headings)
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(plain("" if value is None else str(value)) for value in row))
    return table if rows else if_empty


def indented(text: Text, depth: int = 2) -> Padding:
    return Padding(text, (0, 0, 0, depth), expand=False)


def cost(amount_usd: float | None) -> str:
    return "unknown" if amount_usd is None else dollars(amount_usd)
