"""The rules of graduation, at their default settings."""

from datetime import UTC, datetime, timedelta

import pytest

from skillgrid.graduation.standings import graduation_rules
from skillgrid.scoring.graduation import CiResult, standing
from skillgrid.settings import Settings

START = datetime(2026, 1, 1, tzinfo=UTC)
MINUTE = timedelta(minutes=1)


def runs(number, verdict="passed", at=START, advisory=True):
    result = CiResult("run", at, advisory, on_default_branch=True, simulated=False, verdict=verdict)
    return [result] * number


def standing_after(results, graduated_at=None):
    return standing(
        "a",
        advisory=graduated_at is None,
        results=results,
        graduated_at=graduated_at,
        rolled_back_at=None,
        rules=graduation_rules(Settings()),
        now=results[-1].at,
    )


def test_it_takes_thirty_runs():
    short = standing_after(runs(29))

    assert (short.ready, short.runs_needed) == (False, 1)
    assert "29 of 30" in short.unmet[0].detail
    assert standing_after(runs(30)).ready


@pytest.mark.parametrize(("passes", "unmet"), [(17, ["false_positive_rate"]), (18, [])])
def test_the_rate_may_be_five_percent_and_no_more(passes, unmet):
    long_ago = runs(30, at=START - timedelta(days=8))
    recent = runs(passes) + runs(1, "true_failure") + runs(1, "false_positive")

    found = standing_after(long_ago + recent)

    assert [each.code for each in found.unmet] == unmet
    assert found.window.false_positive_rate.value == round(1 / (passes + 2), 4)


@pytest.mark.parametrize(
    ("passes", "after", "due"), [(18, -MINUTE, True), (19, -MINUTE, False), (18, MINUTE, False)]
)
def test_over_five_percent_of_false_positives_in_fourteen_days_call_for_a_rollback(
    passes, after, due
):
    late = runs(1, "false_positive", START + timedelta(days=14) + after, advisory=False)

    found = standing_after(runs(passes, advisory=False) + late, graduated_at=START)

    assert found.rollback_due is due
