import pytest

from skillgrid.cases.case import Case
from skillgrid.kit.terms import Arm, Outcome
from skillgrid.scoring.cells import score_cell
from skillgrid.scoring.grid import Observation, Thresholds

TRIALS = {
    "fires": ("passed", True),
    "misses": ("failed", False),
    "fires-unjudged": ("ungraded", True),
    "fires-badly": ("failed", True),
    "dormant": ("passed", False),
    "false-fire": ("failed", True),
    "down": ("ungraded", None),
}


@pytest.mark.parametrize(
    ("should_trigger", "checks", "trials", "outcome"),
    [
        (True, [], "fires misses", "passed"),
        (True, [], "fires misses misses", "failed"),
        (True, [], "fires down down", "passed"),
        (True, [], "fires-unjudged fires-unjudged misses", "ungraded"),
        (True, ["Right"], "fires-unjudged fires-unjudged misses", "ungraded"),
        (True, ["Right"], "fires fires-badly misses", "failed"),
        (False, [], "dormant false-fire", "failed"),
        (False, [], "dormant dormant false-fire", "passed"),
        (False, [], "down", "ungraded"),
    ],
)
def test_a_cells_outcome(should_trigger, checks, trials, outcome):
    case = Case(prompt="Tea?", should_trigger=should_trigger, checks=checks)
    seen = [
        Observation(case, "m", Arm.DISCOVER, Outcome(TRIALS[name][0]), TRIALS[name][1])
        for name in trials.split()
    ]

    assert score_cell(case, "m", Arm.DISCOVER, seen, Thresholds()).outcome == outcome
