"""The rules of graduation, at their default settings."""

from datetime import UTC, datetime, timedelta

import pytest

from skillgrid.graduation.standings import graduation_rules
from skillgrid.kit.terms import Arm, Outcome
from skillgrid.scoring.graduation import (
    CiResult,
    FailedCell,
    LastRuns,
    advisory_by_default,
    standing,
    verdict_of,
)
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


RIGHTLY, FALSELY, UNSEEN = Outcome.FAILED, Outcome.PASSED, None


@pytest.mark.parametrize(
    ("cells", "verdict"),
    [
        ([], "passed"),
        ([[FALSELY], [UNSEEN]], "unreviewed"),
        ([[RIGHTLY], [UNSEEN]], "unreviewed"),
        ([[FALSELY, UNSEEN]], "unreviewed"),
        ([[RIGHTLY, UNSEEN]], "true_failure"),
        ([[RIGHTLY, FALSELY]], "true_failure"),
        ([[RIGHTLY], [RIGHTLY]], "true_failure"),
        ([[FALSELY, FALSELY]], "false_positive"),
        ([[RIGHTLY], [FALSELY]], "false_positive"),
    ],
)
def test_each_target_that_failed_needs_its_own_reviews(cells, verdict):
    failed = [
        FailedCell(f"model {number}", Arm.FORCED, dict(zip("xyz", reviews, strict=False)))
        for number, reviews in enumerate(cells)
    ]

    assert verdict_of(failed) == verdict


@pytest.mark.parametrize(
    ("in_ci", "elsewhere", "advisory"),
    [
        (None, None, False),
        (None, False, False),
        (None, True, True),
        (False, True, False),
        (True, False, True),
        (True, None, True),
    ],
)
def test_a_case_that_does_not_say_is_as_ci_took_it_or_else_as_its_last_run_did(
    in_ci, elsewhere, advisory
):
    assert advisory_by_default(LastRuns(in_ci, elsewhere))[0] is advisory
