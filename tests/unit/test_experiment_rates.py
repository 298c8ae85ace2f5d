"""A small, seeded part of `benchmarks/assess.py` and `benchmarks/trim.py`."""

from dataclasses import replace
from random import Random

import pytest

from benchmarks import assess, trim
from benchmarks.error_rates.world import TARGET, WORLDS
from skillgrid.kit.terms import Arm
from skillgrid.scoring.assessment.stages import Stages


@pytest.mark.parametrize("truth", assess.TRUTHS)
def test_assess_finds_each_truth(truth):
    verdict, _ = assess.assess_once(truth, "Plain", seed=0)

    assert verdict is assess.TRUTHS[truth].verdict


@pytest.mark.parametrize(
    ("truth", "change", "ground"),
    [
        ("90% to 70%", {"ended_on_question": True}, "questions_unanswered"),
        ("90% either way", {"fault": "timeout"}, "task_never_graded"),
        ("40% to 90%", {"fault": "timeout"}, "task_never_graded"),
    ],
)
def test_what_was_not_seen_decides_nothing(truth, change, ground):
    skill = assess.Skill(assess.TRUTHS[truth], WORLDS["Plain"], Random(0))
    spoilt = skill.keys.tasks[: 1 if "fault" in change else None]
    stages = Stages(skill.keys, [TARGET], 0.1)

    while round_ := stages.next_round():
        trials = [
            replace(each, **change) if each.arm is Arm.FORCED and each.case.key in spoilt else each
            for each in skill.play(round_.look)
        ]
        stages.add(round_, trials)

    assert (stages.verdict, stages.decision_on(TARGET).grounds) == ("undecided", [ground])


@pytest.mark.parametrize("truth", trim.TRUTHS)
def test_trim_finds_what_matters_and_removes_the_rest(truth):
    trimmed = trim.trim_once(truth, "Plain", seed=0)

    assert (trimmed.found, trimmed.is_harmful) == (1, False)
    assert trimmed.removed > 0.7
