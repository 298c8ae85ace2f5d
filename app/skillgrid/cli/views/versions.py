"""Pulls and diffs of a skill's versions, for people."""

import shlex
from collections.abc import Iterator, Sequence

from rich.console import RenderableType

from skillgrid.cli.pulling import Pull, SkillDiff
from skillgrid.cli.terminal import Unbroken, diff_text, plain, verbatim, warning_text


def pull_text(pull: Pull) -> Iterator[RenderableType]:
    version = f"version {pull.version} of {pull.slug}"
    if not (pull.written or pull.removed):
        yield plain(f"{pull.path} is already {version}.")
        return
    if pull.diff:
        yield from _diff_lines(pull.diff)
        yield ""
    wrote, removed = ("Would write", "Would remove") if pull.dry_run else ("Wrote", "Removed")
    yield from (plain(f"{wrote} {path}.") for path in pull.written)
    yield from (plain(f"{removed} {path}.") for path in pull.removed)
    yield from map(warning_text, pull.warnings)
    yield plain(
        f"This is {version}. Nothing was written." if pull.dry_run else f"Pulled {version}."
    )


def skill_diff_text(found: SkillDiff) -> Iterator[RenderableType]:
    base = f"{found.path} on disk" if found.path else f"version {found.base}"
    head = f"version {found.head} of {found.slug}"
    if found.diff:
        yield plain(f"From {base} to {head}", "bold")
        yield from _diff_lines(found.diff)
    else:
        yield plain(f"Nothing differs between {base} and {head}.")


def newer_version_text(
    number: int, command: Sequence[str], server: str | None
) -> Iterator[RenderableType]:
    if server:
        command = [*command, "--server", server]
    # A command that stores the disk's files makes them current, and so hides a later version.
    line = f"Version {number} is newer than the current one: {shlex.join(command)}"
    yield Unbroken(verbatim(line).plain, "yellow")


def _diff_lines(diff: str) -> Iterator[RenderableType]:
    return (Unbroken(line.plain, line.style) for line in diff_text(diff))
