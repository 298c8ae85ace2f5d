"""What a prune would remove, and what it did."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.filesize import decimal

from skillgrid.cli.terminal import in_words, plain, plain_table, warning_text
from skillgrid.kit.text import listed
from skillgrid.retention.schemas import KeptReason, PruneReport

_IDS_SHOWN = 20
_REASONS = {
    KeptReason.REFERENCE: "as references",
    KeptReason.DRIFT: "for schedules",
    KeptReason.GRADUATION: "for graduation",
    KeptReason.LAST_RESULT: "as last results",
    KeptReason.NEEDED: "for other work",
}


def prune_listing(report: PruneReport) -> Iterator[RenderableType]:
    days = report.retention
    parts = [
        ("Events of trials", _kept_for(days.events_days), report.events),
        ("Call journal entries", _kept_for(days.journals_days), report.journals),
        ("Webhook deliveries", _kept_for(days.deliveries_days), report.deliveries),
        ("Runs, jobs and batches", _kept_for(days.results_days), report.results),
        ("Files that trials wrote", "while in use", report.files),
    ]
    rows = [(what, age, f"{part.count:,}", decimal(part.size_bytes)) for what, age, part in parts]
    yield plain_table(("What", "Kept", "Would go", "Size"), rows)
    if report.result_ids:
        yield plain(f"These would go, oldest first: {listed(report.result_ids, _IDS_SHOWN)}")
    if report.kept:
        reasons = (f"{n:,} {_REASONS.get(why, in_words(why))}" for why, n in report.kept.items())
        yield plain(f"Old enough, but kept: {', '.join(reasons)}.")
    yield from map(warning_text, report.warnings)


def prune_outcome(report: PruneReport) -> str:
    if not report.total.count:
        outcome = "Nothing is old enough to go."
    elif report.dry_run:
        outcome = "Nothing was removed. To remove it, pass --yes without --dry-run."
    else:
        outcome = f"Removed {decimal(report.total.size_bytes)}."
    if report.freed_bytes:
        outcome += f" The database's files shrank by {decimal(report.freed_bytes)}."
    return outcome


def _kept_for(days: float | None) -> str:
    if days is None:
        return "for ever"
    return "1 day" if days == 1 else f"{days:g} days"
