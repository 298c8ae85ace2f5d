"""When a schedule fires. Changes of the clocks are taken as Debian's cron takes them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import takewhile
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from cronsim.explain import explain

from skillgrid.kit.problems import Invalid

_MONTH = timedelta(days=31)
_FIELDS = 5
_HOW_TO_WRITE = 'Give minute, hour, day, month and weekday, such as "0 3 * * *" for 03:00 daily.'


@dataclass(frozen=True)
class Timetable:
    cron: str
    timezone: str

    def __post_init__(self) -> None:
        if self.timezone not in _timezones():
            detail = f"There is no time zone {self.timezone!r}. Name one such as Europe/Berlin."
            raise Invalid("invalid_timezone", detail)
        if len(self.cron.split()) != _FIELDS:
            raise Invalid("invalid_cron", f"cron must have {_FIELDS} fields. {_HOW_TO_WRITE}")

    @property
    def in_words(self) -> str:
        return explain(self.cron)

    def next_after(self, moment: datetime) -> datetime:
        if (due := next(self._times(self.cron, moment), None)) is None:
            raise Invalid("invalid_cron", f"The cron expression {self.cron!r} would never fire.")
        return due

    def firings_in_month_after(self, moment: datetime) -> int:
        """Count by days, as there may be tens of thousands."""
        midnights = self._times(" ".join(["0", "0", *self.cron.split()[2:]]), moment)
        days = sum(1 for _ in takewhile(lambda day: day <= moment + _MONTH, midnights))
        fields = CronSim(self.cron, moment)
        return max(1, days) * len(fields.hours) * len(fields.minutes)

    def _times(self, cron: str, moment: datetime) -> Iterator[datetime]:
        try:
            times = CronSim(cron, moment.astimezone(ZoneInfo(self.timezone)))
        except CronSimError as error:
            raise Invalid("invalid_cron", f"{error} in {self.cron!r}. {_HOW_TO_WRITE}") from None
        # In an hour that comes twice, the next time by the wall clock may have passed already.
        return (due for time in times if (due := time.astimezone(UTC)) > moment)


@cache
def _timezones() -> set[str]:
    # This one is whatever the machine is set to, and workers may differ.
    return available_timezones() - {"localtime"}
