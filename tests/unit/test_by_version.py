"""Which run has a version's scores, and how a suite's checks are counted by version."""

from skillgrid.cases.case import Case
from skillgrid.kit.terms import Arm, KindName, Outcome
from skillgrid.scoring.causes import Conditions
from skillgrid.scoring.check_history import PastTrial, check_histories
from skillgrid.scoring.grid import CheckMark
from skillgrid.scoring.history import PastCell, cells_shown
from skillgrid.scoring.version_scores import caveats_of, runs_to_score

PASSED, FAILED, UNGRADED = Outcome.PASSED, Outcome.FAILED, Outcome.UNGRADED


def case(key, *checks):
    statements = [{"type": "expectation", "text": text} for text in checks or ["Is right"]]
    return Case.model_validate({"key": key, "prompt": f"About {key}", "checks": statements})


A, B = case("a"), case("b")


def cell(run_id, version, its_case, outcome=PASSED, target="x", judge=""):
    place = (its_case.key, its_case.fingerprint, target, Arm.FORCED)
    return PastCell(run_id, version, *place, outcome, Conditions(judge=judge))


def run(run_id, version, cases=(A, B), **fields):
    return [cell(run_id, version, each, **fields) for each in cases]


def scored(*runs, **kinds):
    past = [each for cells in runs for each in cells]
    kinds = {each.run_id: KindName.REGRESSION for each in past} | kinds
    return runs_to_score([A, B], past, kinds)


def test_a_version_has_the_scores_of_its_broadest_run_and_of_equals_the_latest():
    runs = scored(
        run("r1", 1),
        run("r2", 1),
        run("r3", 1, [A]),
        run("r4", 1, outcome=UNGRADED),
        run("r5", 2, [B]),
    )

    assert [(each.version, each.id) for each in runs] == [(1, "r2"), (2, "r5")]


def test_a_run_of_another_kind_replaces_no_score():
    runs = scored(run("r1", 1), run("r2", 2), run("r3", 2), r3=KindName.LIFT)

    assert [each.id for each in runs] == ["r1", "r2", "r3"]


def test_scores_that_rest_on_less_or_on_other_conditions_say_so():
    whole, part, rejudged, moved = scored(
        run("r1", 1), run("r2", 2, [A]), run("r3", 3, judge="j"), run("r4", 4, target="y")
    )

    def said(later):
        return " ".join(caveat.detail for caveat in caveats_of(later, whole, suite_size=2))

    assert said(whole) == ""
    assert "only 1 of the suite's 2 cases" in said(part)
    assert "not the same as version 1's" in said(part)
    assert "the judge changed" in said(rejudged)
    assert "the model changed" in said(moved)


def trial(its_cell, **outcomes):
    return PastTrial(its_cell, [CheckMark(text, outcome) for text, outcome in outcomes.items()])


def test_a_check_is_counted_over_targets_and_outlasts_an_edit_of_its_case():
    before, now = case("a", "kind"), case("a", "brief", "kind")
    trials = [
        trial(cell("r1", 1, before), kind=PASSED),
        trial(cell("r2", 2, now), brief=PASSED, kind=PASSED),
        trial(cell("r2", 2, now, FAILED, "y"), brief=UNGRADED, kind=FAILED),
        trial(cell("r3", 3, now, UNGRADED)),
    ]

    [history] = check_histories([now], trials)

    brief, kind = (
        [(r.version, r.state, r.passed, r.graded, r.ungraded, r.edited) for r in check.results]
        for check in history.checks
    )
    assert brief == [(2, "passed", 1, 1, 1, False), (3, "ungraded", 0, 0, 1, False)]
    assert kind[:2] == [(1, "passed", 1, 1, 0, True), (2, "mixed", 1, 2, 0, False)]
    assert history.checks[1].results[1].failed_on == ["y"]


def test_a_cell_is_shown_from_the_last_run_that_graded_it():
    past = [*run("r1", 1), *run("r2", 1, [A]), *run("r3", 1, outcome=UNGRADED)]

    assert [each.run_id for each in cells_shown([A, B], past)] == ["r2", "r1"]
