"""The words that pages, exports and the terminal share."""

import json

import pytest

from skillgrid.cases.case import Case
from skillgrid.cases.checks.pattern_words import pattern_in_words
from skillgrid.cases.naming import case_name, case_title
from skillgrid.eval_formats.reader import read_suite
from skillgrid.eval_formats.writer import evals_json
from skillgrid.kit.terms import Arm, Limit, Outcome, Role, RunOutcome, RunStatus
from skillgrid.kit.text import cost_in_words, dollars, p_text, percent, points
from skillgrid.llm.faults import FaultCause, FaultCode, fault_in_prose
from skillgrid.scoring.cells import score_cell
from skillgrid.scoring.check_table import tabulate_checks
from skillgrid.scoring.gates import CELLS_GATE, LIFT_GATE
from skillgrid.scoring.grid import CheckMark, Grid, Observation, Thresholds
from skillgrid.scoring.report import build_report
from skillgrid.scoring.report_schema import Report
from skillgrid.scoring.stats.effects import rounded

PASSED, FAILED, UNGRADED = Outcome
TRIALS = {
    "fires": {"outcome": PASSED, "activated": True},
    "misses": {"outcome": FAILED, "activated": False},
    "fails": {"outcome": FAILED, "activated": True},
    "strays": {"outcome": PASSED, "activated": True, "adherence": 0.7},
    "follows": {"outcome": PASSED, "activated": True, "adherence": 8},
    "unjudged": {"outcome": UNGRADED, "activated": True, "fault": "key_refused"},
    "down": {"outcome": UNGRADED, "fault": "provider_error"},
}


def trials_of(case, names, **fields):
    return [Observation(case, "m", Arm.DISCOVER, **TRIALS[n] | fields) for n in names.split()]


def test_a_small_p_value_has_no_exponent():
    assert [p_text(p) for p in (4.4e-05, 0.001, 0.0437)] == ["p < 0.001", "p = 0.001", "p = 0.044"]


def grid_for(*cases, arms=(Arm.DISCOVER,)):
    return Grid(cases, {"m": "maker"}, arms, 0, Thresholds(), judge="j")


def report_of(names, **fields):
    case = Case(prompt="Tea?", should_trigger=True)
    return build_report(grid_for(case), trials_of(case, names, **fields), CELLS_GATE)


@pytest.mark.parametrize(
    ("right", "trials", "score", "share"), [(5, 8, "6.25", "63%"), (22, 27, "8.15", "81%")]
)
def test_a_figure_is_rounded_once(right, trials, score, share):
    discovery = report_of("fires " * right + "misses " * (trials - right)).scores.discovery_fidelity

    assert (discovery.shown.value, discovery.recall.shown.value) == (score, share)


def test_storing_a_share_never_changes_how_it_is_shown():
    shares = [right / trials for trials in range(1, 160) for right in range(trials + 1)]

    assert [percent(rounded(share)) for share in shares] == [percent(share) for share in shares]
    assert points(rounded(-0.12496)) == "-12"


def test_numbers_in_words():
    assert [percent(s) for s in (0, 0.004, 0.285, 0.996, 1)] == ["0%", "<1%", "29%", ">99%", "100%"]
    assert [points(change) for change in (0.125, -0.125, -0.001)] == ["+13", "-13", "+0"]
    assert [dollars(usd) for usd in (0.125, 1234.5, 0.00125)] == ["$0.13", "$1,234.50", "$0.0013"]
    assert cost_in_words(0, 0.25) == "$0.00, plus up to $0.25 unconfirmed"
    assert cost_in_words(None) == "unknown"


def test_a_report_that_was_stored_without_words_gets_them():
    def as_stored(value):
        if not isinstance(value, dict):
            return value
        return {k: as_stored(v) for k, v in value.items() if k not in ("shown", "unit")}

    report = report_of("strays follows misses")
    read = Report.model_validate(as_stored(report.model_dump(mode="json")))

    assert read.scores.instruction_adherence.by_target["m"].shown.value == "4.35"
    assert read.scores.discovery_fidelity.by_provider["maker"].shown.value == "6.67"
    assert read.pass_rate.shown.value == "67%"


@pytest.mark.parametrize(
    ("should_trigger", "names", "state", "counted", "fire_rate"),
    [
        (False, "fails fails fails", "false fire", "fired in 3 of 3", "fired in 3 of 3 (100%)"),
        (True, "misses misses", "missed", "fired in 0 of 2", "fired in 0 of 2 (0%)"),
        (
            True,
            "fires down down",
            "fired",
            "fired in 1 of 1, 2 ungraded",
            "fired in 1 of 1 (100%), 2 ungraded",
        ),
        (True, "fails fails", "failed", "fired in 2 of 2, 0 of 2 passed", "fired in 2 of 2 (100%)"),
        (
            None,
            "fires fails down",
            "passed",
            "1 of 2 passed, 1 ungraded",
            "fired in 2 of 2 (100%), 1 ungraded",
        ),
        (True, "down down", "ungraded", "2 ungraded", None),
        (True, "unjudged", "fired, ungraded", "", "fired in 1 of 1 (100%)"),
        (True, "strays", "fired, low adherence", "", "fired in 1 of 1 (100%)"),
        (True, "follows", "fired", "", "fired in 1 of 1 (100%)"),
    ],
)
def test_a_cell_says_what_it_counts(should_trigger, names, state, counted, fire_rate):
    case = Case(prompt="Tea?", should_trigger=should_trigger)

    shown = score_cell(case, "m", Arm.DISCOVER, trials_of(case, names), Thresholds()).shown

    assert (shown.state, shown.trials, shown.fire_rate) == (state, counted, fire_rate)


def test_a_figure_counts_the_trials_that_faults_kept_out_of_it():
    report = report_of("follows unjudged down")

    assert report.scores.discovery_fidelity.shown.basis == "n = 2, 1 ungraded"
    assert report.scores.instruction_adherence.shown.basis == "n = 1, 1 ungraded"
    assert report.pass_rate.shown.basis == "n = 1, 2 ungraded"
    assert report.check_rate.ungraded == 0


@pytest.mark.parametrize(
    ("fault", "role", "detail"),
    [
        ("key_refused", Role.JUDGE, "could not be graded by the judge, j: the key was refused"),
        ("key_refused", Role.TARGET, "on m could not be graded: the key was refused"),
        ("cancelled", Role.JUDGE, "could not be graded: the work was cancelled"),
    ],
)
def test_an_ungraded_cell_is_put_down_to_the_call_that_went_wrong(fault, role, detail):
    [reason] = report_of("unjudged", fault=fault, fault_role=role).reasons

    assert reason.detail == f"1 cell {detail}."


def test_no_raw_name_is_in_a_remark():
    remarks = report_of("down", limits_hit=tuple(Limit)).remarks

    assert len(remarks) == 1 + len(Limit)
    assert [remark for remark in remarks if "_" in remark.detail] == []
    names = (*FaultCode, *FaultCause)
    assert [name for name in names if fault_in_prose(name) == name.replace("_", " ")] == []


def test_only_a_run_that_completed_comes_out_as_its_result():
    outcomes = [RunOutcome.of(status, "failed") for status in RunStatus]

    assert outcomes == ["queued", "running", "failed", "crashed", "cancelled", "budget_exhausted"]


def test_a_lift_has_the_rates_of_its_arms_and_a_table_of_checks():
    def trial(case, arm, outcome):
        fault = "timeout" if outcome is UNGRADED else None
        marks = (CheckMark("Matches: ^80", outcome),)
        return Observation(
            case, "m", arm, outcome, checks_outcome=outcome, checks=marks, fault=fault
        )

    checks = [{"type": "regex", "pattern": "^80"}]
    binding, one_sided = (Case(prompt=prompt, checks=checks) for prompt in ("Tea?", "Chai?"))
    advisory = Case(prompt="Mate?", checks=checks, advisory=True)
    outcomes = [
        (binding, [FAILED, PASSED], [PASSED, PASSED]),
        (one_sided, [FAILED, FAILED], [UNGRADED, UNGRADED]),
        (advisory, [PASSED, PASSED], [FAILED, FAILED]),
    ]
    arms = (Arm.BASELINE, Arm.FORCED)
    trials = [
        trial(case, arm, outcome)
        for case, *sides in outcomes
        for arm, side in zip(arms, sides, strict=True)
        for outcome in side
    ]
    grid = grid_for(binding, one_sided, advisory, arms=arms)

    lift = build_report(grid, trials, LIFT_GATE).lift
    table = list(tabulate_checks(grid, trials))

    without, with_skill = (side.check_rate.shown for side in (lift.without_skill, lift.with_skill))
    assert (without.value, with_skill.value, lift.by_check.shown.value) == ("50%", "100%", "+50")
    assert with_skill.basis == "n = 2, 2 ungraded"
    assert [row.remark for row in lift.rows] == [
        "",
        "2 trials ungraded",
        "advisory, so not in the lift",
    ]
    assert str(lift.by_check.gained[0]).startswith("“The answer starts with '80'” in case “Tea?”")
    assert [[cell.state for cell in row.cells] for row in table] == [
        ["mixed", "passed"],
        ["failed", "ungraded"],
        ["passed", "failed"],
    ]


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        (r"(?i)green\ tea|80\.5|a\|b", "contains “green tea” or “80.5” or “a|b”, in any case"),
        (r"^Dear", "starts with “Dear”"),
        (r"done\.$", "ends with “done.”"),
        (r"^(?:yes|no)$", "is “yes” or “no”"),
        (r"\btea\b", "contains the word “tea”"),
        (r"^yes|no$", "matches the pattern /^yes|no$/"),
        (r"(?m)^Dear", "matches the pattern /(?m)^Dear/"),
        (r"\d+ min", r"matches the pattern /\d+ min/"),
        (r"teas?", "matches the pattern /teas?/"),
    ],
)
def test_a_pattern_in_words(pattern, words):
    assert pattern_in_words(pattern) == words


@pytest.mark.parametrize(
    ("check", "wording"),
    [
        (
            {"type": "regex", "pattern": "^Hi", "negate": True},
            "The answer does not start with “Hi”",
        ),
        ({"type": "file_matches", "path": "a.md", "pattern": "x|y"}, "a.md contains “x” or “y”"),
        ({"type": "transcript_matches", "pattern": "rm", "negate": True}, "No reply contains “rm”"),
        (
            {"type": "tool_not_called", "tool": "shell", "pattern": "^rm"},
            "shell is not called with an argument that starts with “rm”",
        ),
        (
            {"type": "tool_calls", "rules": [{"tools": ["shell"], "runs": "make"}]},
            "shell is called where its command contains “make”",
        ),
        (
            {"type": "command", "command": "make", "pattern": "ok$"},
            "Exits with 0, and its output ends with “ok”: make",
        ),
    ],
)
def test_a_checks_wording(check, wording):
    assert Case(prompt="Tea?", checks=[check]).checks[0].wording == wording


def read_case(**fields):
    [case] = read_suite(json.dumps([{"prompt": "Tea?", **fields}]).encode(), "tea-timer").cases
    return case


def test_an_authors_sentence_names_a_check_by_code_and_keeps_its_history():
    bare = {"type": "contains_pattern", "pattern": r"fix\(.+\):"}

    plain, described = (read_case(checks=[c]) for c in (bare, bare | {"text": "The type is fix"}))

    assert described.checks[0].wording == "The type is fix"
    assert described.checks[0].statement == plain.checks[0].statement
    assert described.fingerprint == plain.fingerprint
    for case in (plain, described):
        assert (
            read_suite(json.dumps(evals_json("tea-timer", [case])).encode(), "tea-timer")
            .cases[0]
            .checks
            == case.checks
        )


def test_a_sentence_about_a_check_that_is_reversed_does_not_name_it():
    check = {"type": "contains", "value": "boil", "text": "Says to boil it"}

    cases = [read_case(must_not=[check]), read_case(checks=[check | {"expected": False}])]

    assert [case.checks[0].wording for case in cases] == ["Does not contain: boil"] * 2


def test_a_case_goes_by_its_prompt_unless_its_author_chose_a_key():
    derived = Case(prompt="How\nlong?").key

    assert [case_name(key, "How\nlong?") for key in (derived, "time")] == ["“How long?”", "time"]
    assert [case_title(key, "How long?") for key in (derived, "time")] == [
        "How long?",
        "How long? (time)",
    ]
