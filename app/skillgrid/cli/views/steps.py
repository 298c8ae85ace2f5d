"""A job's next steps, for people."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.text import Text

from skillgrid.cli.terminal import Unbroken, indented, plain, verbatim
from skillgrid.scoring.next_step_schemas import SuggestedStep


def steps_text(steps: Sequence[SuggestedStep]) -> Iterator[RenderableType]:
    if not steps:
        return
    yield ""
    yield Text("Next", "bold")
    for step in steps:
        yield indented(plain(step.detail))
        if step.command:
            yield Unbroken(f"    {verbatim(step.command).plain}", "cyan")
