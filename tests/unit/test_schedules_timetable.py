from datetime import datetime

import pytest

from skillgrid.schedules.timetable import Timetable


@pytest.mark.parametrize(
    ("cron", "after", "due"),
    [
        ("0 3 * * *", "2027-03-27T02:00Z", "2027-03-28T01:00Z"),
        # 02:30 does not come that night, and it fires as the clocks change.
        ("30 2 * * *", "2027-03-27T12:00Z", "2027-03-28T01:00Z"),
        # It comes twice that night, and fires the first time only.
        ("30 2 * * *", "2027-10-30T12:00Z", "2027-10-31T00:30Z"),
        ("30 2 * * *", "2027-10-31T00:30Z", "2027-11-01T01:30Z"),
        ("30 2 * * *", "2027-10-31T01:10Z", "2027-11-01T01:30Z"),
        ("30 * * * *", "2027-10-31T00:30Z", "2027-10-31T01:30Z"),
    ],
)
def test_a_change_of_the_clocks_neither_loses_nor_repeats_a_firing(cron, after, due):
    timetable = Timetable(cron, "Europe/Berlin")

    assert timetable.next_after(datetime.fromisoformat(after)) == datetime.fromisoformat(due)


@pytest.mark.parametrize(
    ("cron", "firings"), [("*/30 * * * *", 48 * 31), ("0 3 * * MON", 4), ("0 0 1 7 *", 1)]
)
def test_the_firings_of_a_month_are_counted(cron, firings):
    moment = datetime.fromisoformat("2027-01-05T12:00Z")

    assert Timetable(cron, "UTC").firings_in_month_after(moment) == firings
