"""Which old work must stay, and which ages apply."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from skillgrid.kit.terms import Origin
from skillgrid.retention.ages import asked_retention, unasked_retention
from skillgrid.retention.latest import RanCase, SkillNow, SkillRun, runs_to_keep
from skillgrid.retention.schemas import PruneRequest
from skillgrid.retention.ties import Work, with_all_that_they_need
from skillgrid.settings import Settings

START = datetime(2026, 1, 1, tzinfo=UTC)
DAY = timedelta(days=1)
SKILL = SkillNow(1, {("suite", "a"): "A", ("suite", "b"): "B"}, {}, watch=2 * DAY)
PLAIN = SkillRun(
    id="",
    created_at=START,
    version=1,
    suite_id="suite",
    cases=[RanCase("a", "A", advisory=False)],
    whole_suite=True,
    conditions="regression",
    targets=frozenset("m"),
    judge="j",
    graded=True,
    result="passed",
    binding_failures=0,
    origin=None,
    parent_id=None,
    is_step=False,
    simulated=False,
    in_ci=False,
    on_branch=False,
    schedule_id=None,
    good_run_id=None,
)
FAILED = {"result": "failed", "binding_failures": 1}
CI = {"in_ci": True}
BRANCH = CI | {"on_branch": True}
ADVISORY = CI | {"cases": [RanCase("a", "A", advisory=True)]}
ONLY_B = {"cases": [RanCase("b", "B", advisory=False)], "whole_suite": False}


def kept(reason, changes, skill=SKILL):
    """The runs are a day apart, oldest first, and each has its position as its id."""
    runs = [
        replace(PLAIN, id=str(at), created_at=START + at * DAY, **own)
        for at, own in enumerate(changes)
    ]
    return sorted(map(int, runs_to_keep(runs[::-1], skill)[reason]))


@pytest.mark.parametrize(
    ("runs", "references"),
    [
        ([{}, {}, {}], [2]),
        ([FAILED, {}], [1]),
        ([{}, {}, FAILED, FAILED], [1, 3]),
        ([{}, {"binding_failures": 1}], [0, 1]),
        ([CI, CI, {}], [1, 2]),
        ([CI, BRANCH, BRANCH], [0, 2]),
        ([{}, {"graded": False}], [0]),
        ([{}, {"targets": frozenset("n")}, {"conditions": "lift"}, ONLY_B], [0, 1, 2, 3]),
        ([{}, FAILED | {"origin": Origin.REGRADE, "parent_id": "0"}, FAILED], [0, 1, 2]),
        ([{"suite_id": None}], []),
    ],
)
def test_whatever_a_next_run_could_be_compared_with_stays(runs, references):
    assert kept("reference", runs) == references


def test_a_schedule_keeps_its_last_records_and_its_last_good_run():
    nightly = {"schedule_id": "s", "good_run_id": "1"}

    assert kept("drift", [nightly] * 35) == [1, *range(5, 35)]
    assert kept("drift", [nightly | {"schedule_id": None}]) == []


def test_the_runs_that_graduation_counts_stay():
    edited = CI | {"cases": [RanCase("a", "older", advisory=True)]}
    runs = [edited, ADVISORY, ADVISORY | BRANCH, ADVISORY, BRANCH, CI, CI]
    graduated = replace(SKILL, graduated_at={("suite", "a"): START + DAY})

    assert kept("graduation", runs) == [1, 3]
    assert kept("graduation", runs, graduated) == [1, 3, 4, 5]


def test_the_last_result_of_each_case_stays():
    gone = {"cases": [RanCase("gone", "G", advisory=False)]}

    assert kept("last_result", [gone, ONLY_B, {}, {}, {"version": 2}]) == [1, 3, 4]
    assert kept("last_result", [gone | {"targets": frozenset(["other"])}, gone, {}]) == [0, 2]


@pytest.mark.parametrize(
    ("root", "needed"),
    [
        ("third", "second third"),
        ("first", "first retry second_retry"),
        ("second_retry", "retry second_retry"),
        ("step", "first job other_step retry second_retry step"),
        ("batch", "batch second third"),
    ],
)
def test_kept_work_keeps_what_it_needs(root, needed):
    works = [
        Work("first", START),
        Work("retry", START, parent_id="first", is_retry=True),
        Work("second_retry", START, parent_id="retry", is_retry=True),
        Work("regrade", START, parent_id="first"),
        Work("second", START, reference_run_id="first"),
        Work("third", START, reference_run_id="second"),
        Work("job", START, parent_id="first"),
        Work("step", START, owner_id="job"),
        Work("other_step", START, owner_id="job"),
        Work("batch", START, run_ids=["third", "deleted"]),
    ]

    assert with_all_that_they_need([root], {w.id: w for w in works}) == set(needed.split())


def test_a_project_from_before_retention_loses_only_what_someone_asks_for():
    def days(retention):
        return list(dict(retention).values())

    unset, chosen = Settings(), Settings(keep_events_days=0)

    assert days(unasked_retention(unset, predates_retention=False)) == [30, 0, 30, None]
    assert days(unasked_retention(unset, predates_retention=True)) == [None, 0, None, None]
    assert days(unasked_retention(chosen, predates_retention=True)) == [0, 0, None, None]
    assert days(asked_retention(PruneRequest(keep_results_days=0), chosen)) == [0, 0, 30, 0]
