"""What got worse on a new model, and which skills it no longer needs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from skillgrid.kit.terms import Arm
from skillgrid.kit.text import clip, count
from skillgrid.scoring.grid import Observation, group
from skillgrid.scoring.model_change_schemas import (
    ModelChange,
    Movement,
    Need,
    RunOnNewModel,
    SkillOnNewModel,
)
from skillgrid.scoring.schemas import Result
from skillgrid.scoring.stats.effects import ALPHA, holm_adjusted, measure_effect, rounded
from skillgrid.scoring.stats.permutation import Stratum
from skillgrid.scoring.stats.schemas import Conclusion, Effect

_MOST_CASES_NAMED = 20
_LONGEST_PROMPT = 200
_FEWEST_TO_FLIP = 3


@dataclass(frozen=True)
class RunOnBoth:
    run_id: str
    skill: str
    suite: str | None
    old: str
    """The old model's label."""
    new: str
    trials: Sequence[Observation]
    whole: bool
    """Whether the run made all its trials."""

    @cached_property
    def changes(self) -> dict[tuple[str, Arm], Stratum]:
        """For each case and arm with the skill, its marks on the old model and on the new."""
        with_skill = (trial for trial in self.trials if trial.arm is not Arm.BASELINE)
        return {
            place: Stratum.of_known(
                *([_mark(t) for t in own if t.target == label] for label in (self.old, self.new))
            )
            for place, own in group(with_skill, lambda trial: (trial.case.key, trial.arm)).items()
        }

    @property
    def fully_graded(self) -> bool:
        return self.whole and all(stratum.weight for stratum in self.changes.values())

    def lifts(self, label: str) -> list[Stratum]:
        """For each case with checks, its check rates on one model without the skill and with it."""
        on_model = [t for t in self.trials if t.target == label and t.case.checks]
        arms = {trial.arm for trial in on_model}
        if Arm.BASELINE not in arms:
            return []
        sides = (Arm.BASELINE, Arm.FORCED if Arm.FORCED in arms else Arm.DISCOVER)
        return [
            Stratum.of_known(*([t.check_rate for t in own if t.arm is arm] for arm in sides))
            for own in group(on_model, lambda trial: trial.case.key).values()
        ]


def _mark(trial: Observation) -> float | None:
    """Return its check rate, unless it has none, or it failed by how it fired."""
    if trial.checks and trial.activation_right is not False:
        return trial.check_rate
    return trial.whole_passed


def model_change(runs: Sequence[RunOnBoth], margin: float) -> ModelChange:
    effects = [measure_effect(run.changes.values()) for run in runs]
    # Among 200 suites, five would fall by chance.
    adjusted = holm_adjusted([1 if e.p_value is None else e.p_value for e in effects])
    moved = [_on_new_model(*each) for each in zip(runs, effects, adjusted, strict=True)]
    moved.sort(key=lambda run: run.change.delta or 0)
    worse = list(dict.fromkeys(run.skill for run in moved if run.movement is Movement.WORSE))
    by_skill = group(runs, lambda run: run.skill).items()
    skills = [need for skill, own in by_skill if (need := _need(skill, own, margin))]
    pairs = {(run.old, run.new) for run in runs if run.old}
    old_model, new_model = pairs.pop() if len(pairs) == 1 else (None, None)
    return ModelChange(
        old_model=old_model,
        new_model=new_model,
        margin=margin,
        worse=worse,
        no_longer_needed=[
            each.skill
            for each in skills
            if each.need is Need.NOT_NEEDED and each.old_lift.conclusion is Conclusion.HELPS
        ],
        runs=moved,
        skills=skills,
    )


def _on_new_model(run: RunOnBoth, effect: Effect, adjusted_p: float) -> RunOnNewModel:
    if effect.conclusion is Conclusion.HURTS:
        movement = Movement.WORSE if adjusted_p < ALPHA else Movement.MAYBE_WORSE
    elif any(map(_has_flipped, run.changes.values())):
        movement = Movement.MAYBE_WORSE
    elif not run.fully_graded or effect.delta is None:
        movement = Movement.UNGRADED
    elif effect.conclusion is Conclusion.HELPS and adjusted_p < ALPHA:
        movement = Movement.BETTER
    else:
        movement = Movement.NO_CHANGE_FOUND
    falls = sorted((s.delta, key) for (key, _), s in run.changes.items() if s.weight)
    fallen = list(dict.fromkeys(key for delta, key in falls if delta < 0))[:_MOST_CASES_NAMED]
    prompts = {trial.case.key: trial.case.prompt for trial in run.trials}
    return RunOnNewModel(
        run_id=run.run_id,
        skill=run.skill,
        suite=run.suite,
        movement=movement,
        change=effect,
        fallen_cases=fallen,
        prompts={key: clip(prompts[key], _LONGEST_PROMPT) for key in fallen},
    )


def _has_flipped(case: Stratum) -> bool:
    """Say whether it always passed and now never does, which alone is too little for a proof."""
    fewest = min(len(case.before), len(case.after))
    return fewest >= _FEWEST_TO_FLIP and min(case.before) == 1 and max(case.after) == 0


def _need(skill: str, runs: Sequence[RunOnBoth], margin: float) -> SkillOnNewModel | None:
    """Return None if none of the skill's cases was run without it."""
    strata = [stratum for run in runs for stratum in run.lifts(run.new)]
    if not strata:
        return None
    lift = measure_effect(strata)
    alone = [fmean(stratum.before) for stratum in strata if stratum.before]
    without_skill = rounded(fmean(alone)) if alone else None
    all_graded = all(run.whole for run in runs) and all(stratum.weight for stratum in strata)
    # A model that fails with the skill and without it has not outgrown the skill.
    does_well = without_skill is not None and without_skill >= 1 - margin
    if lift.conclusion is Conclusion.HELPS:
        need = Need.NEEDED
    elif all_graded and does_well and lift.high is not None and lift.high < margin:
        need = Need.NOT_NEEDED
    else:
        need = Need.UNDECIDED
    return SkillOnNewModel(
        skill=skill,
        need=need,
        old_lift=measure_effect(stratum for run in runs for stratum in run.lifts(run.old)),
        new_lift=lift,
        without_skill=without_skill,
    )


def result_of_change(change: ModelChange) -> Result:
    if change.worse:
        return Result.FAILED
    in_doubt = (Movement.MAYBE_WORSE, Movement.UNGRADED)
    if any(run.movement in in_doubt for run in change.runs):
        return Result.INCONCLUSIVE
    return Result.PASSED


def change_clauses(change: ModelChange) -> Iterator[str]:
    moves = Counter(run.movement for run in change.runs)
    words = {Movement.NO_CHANGE_FOUND: "with no change found"}
    counted = (f"{moves[m]} {words.get(m, m.in_prose)}" for m in Movement if moves[m])
    yield f"on the new model, of {count(len(change.runs), 'run')}, {', '.join(counted)}"
    unchanged = (run for run in change.runs if run.movement is Movement.NO_CHANGE_FOUND)
    if (lowest := min((run.change.low or 0 for run in unchanged), default=0)) < -change.margin:
        yield f"a fall of up to {-lowest * 100:.0f} points could have been missed"
    yield f"{count(len(change.no_longer_needed), 'skill')} no longer needed"
