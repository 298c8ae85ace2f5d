"""A small, seeded part of `make error-rates`, which fails if the verdicts get much worse."""

import pytest

from benchmarks.error_rates.__main__ import measure
from benchmarks.error_rates.rows import ROWS

# So few simulations can show only a gross loss.
_TIMES, _SLACK = 30, 0.1


@pytest.mark.parametrize(
    "row",
    [row for row in ROWS if row.share_of_times == 1 and (row.least or row.most)],
    ids=lambda row: f"{row.verdict}: {row.name}",
)
def test_a_verdict_keeps_its_aim(row):
    share = measure(_TIMES, "", (row, "Plain")).share

    assert (row.least or 0) - _SLACK <= share <= (row.most or 1) + _SLACK
