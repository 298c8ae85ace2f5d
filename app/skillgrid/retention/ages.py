"""How long each thing is kept."""

from skillgrid.retention.schemas import PruneRequest, Retention
from skillgrid.settings import Settings

_DEFAULT_DAYS = 30


def asked_retention(request: PruneRequest, settings: Settings) -> Retention:
    return Retention(
        events_days=_first(request.keep_events_days, settings.keep_events_days, _DEFAULT_DAYS),
        journals_days=_first(request.keep_journals_days, settings.keep_journals_days),
        deliveries_days=_first(
            request.keep_deliveries_days, settings.keep_deliveries_days, _DEFAULT_DAYS
        ),
        results_days=_first(request.keep_results_days, settings.keep_results_days),
    )


def unasked_retention(settings: Settings, *, predates_retention: bool) -> Retention:
    """Return what the server prunes by itself. An upgrade alone takes nothing from a project."""
    default = None if predates_retention else _DEFAULT_DAYS
    return Retention(
        events_days=_first(settings.keep_events_days, default),
        journals_days=settings.keep_journals_days,
        deliveries_days=_first(settings.keep_deliveries_days, default),
        results_days=settings.keep_results_days,
    )


def _first(*days: float | None) -> float | None:
    return next((each for each in days if each is not None), None)
