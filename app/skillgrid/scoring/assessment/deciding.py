"""From one target's evidence to its verdict, or else to the trials that would settle it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Literal

from skillgrid.kit.terms import Arm
from skillgrid.scoring.assessment.evidence import CaseKeys, Evidence, Look, Stage
from skillgrid.scoring.assessment.schemas import SkillVerdict
from skillgrid.scoring.schemas import Conclusion, Figure
from skillgrid.scoring.stats.outliers import MOST_PAIRS, Suspicion
from skillgrid.scoring.until_decided import most_repeats

LEAST_CHECK_RATE = 0.6
LEAST_PASS_RATE = 0.25
LEAST_FIRE_RATE = 0.7
MOST_FALSE_FIRE_RATE = 0.3
# A rate is on one side of a line once its interval reaches no further than this into the other.
_LEEWAY = 0.1

_FIRST_TRIALS, _FEWEST_TRIALS_A_ROUND = 16, 8
_MOST_FIRING_TRIALS = 300
_GROWTH = 0.25
_COMPARED = (Arm.BASELINE, Arm.FORCED)

Ground = Literal[
    "helps",
    "helps_some_checks",
    "no_gain",
    "hurts",
    "hurts_some_tasks",
    "hurts_some_checks",
    "tasks_still_fail",
    "misses_probes",
    "misses_tasks",
    "fires_wrongly",
    "too_many_faults",
    "task_never_graded",
    "questions_unanswered",
    "no_non_trigger_probes",
    "too_close_to_call",
    "ended_early",
]


@dataclass(frozen=True)
class Decision:
    verdict: SkillVerdict
    grounds: Sequence[Ground]


def first_looks(keys: CaseKeys) -> list[Look]:
    """Return what every assessment measures: the probes, and the tasks in every arm."""
    repeats = ceil(_FIRST_TRIALS / len(keys.tasks))
    if not keys.is_discovered:
        return [Look(Stage.TASKS, keys.tasks, _COMPARED, repeats)]
    tasks = Look(Stage.TASKS, keys.tasks, (Arm.BASELINE, Arm.DISCOVER, Arm.FORCED), repeats)
    probes = (*keys.triggers, *keys.non_triggers)
    return [Look(Stage.FIRING, probes, (Arm.DISCOVER,), 1), tasks] if probes else [tasks]


def longest_looks(keys: CaseKeys, margin: float) -> list[Look]:
    """Return the most that later rounds could add up to."""
    repeats = _most_task_repeats(keys, margin) + 2 * MOST_PAIRS
    firing = (
        Look(Stage.FIRING, own, (Arm.DISCOVER,), _most_firing_repeats(own))
        for own in keys.firing_groups
    )
    return [Look(Stage.TASKS, keys.tasks, _COMPARED, repeats), *firing]


def decide(evidence: Evidence, margin: float) -> Decision | Look:
    latest = evidence.looks[-1][1] if evidence.looks else []
    if len(latest) >= _FEWEST_TRIALS_A_ROUND and all(trial.fault for trial in latest):
        return _undecided("too_many_faults")
    firsts = first_looks(evidence.keys)
    if len(evidence.looks) < len(firsts):
        return firsts[len(evidence.looks)]
    body = _decide_body(evidence, margin)
    if isinstance(body, Look):
        return body
    if body.verdict is SkillVerdict.FIX_BODY and _rests_on_waiting(evidence):
        return _undecided("questions_unanswered")
    # How it loads matters only if it is worth loading.
    return _decide_firing(evidence, body) if body.verdict is SkillVerdict.KEEP else body


def _decide_body(evidence: Evidence, margin: float) -> Decision | Look:
    keys, repeats = evidence.keys, evidence.repeats(Stage.TASKS)
    # With most pairs lost to faults, more repeats would mostly buy more faults.
    if evidence.lift.n < len(keys.tasks) * repeats:
        return _undecided("too_many_faults")
    gain = _gain_of(evidence, margin)
    if flaws := _flaws_of_body(evidence):
        return Decision(SkillVerdict.FIX_BODY, [*flaws, gain] if gain == "helps" else flaws)
    if gain is None or not _tasks_go_well(evidence):
        if more := _more_repeats(keys.tasks, repeats, _most_task_repeats(keys, margin)):
            return Look(Stage.TASKS, keys.tasks, _COMPARED, more)
        return _undecided("too_close_to_call")
    if suspects := _tasks_that_stand_out(evidence, for_gain_too=gain == "no_gain"):
        return _second_look(evidence, suspects) or _undecided("too_close_to_call")
    if evidence.never_graded:
        # Faults may take a task by chance, but not time after time.
        is_given_up = evidence.repeats(Stage.SECOND_LOOK, evidence.never_graded[0]) > 0
        look = None if is_given_up else _second_look(evidence, evidence.never_graded)
        return look or _undecided("task_never_graded")
    return Decision(SkillVerdict.RETIRE if gain == "no_gain" else SkillVerdict.KEEP, [gain])


def _gain_of(evidence: Evidence, margin: float) -> Ground | None:
    """Say what is known of the skill's worth when it is loaded."""
    lift = evidence.lift
    if lift.delta is None or lift.low is None or lift.high is None:
        return None
    if lift.delta < -margin / 2 and lift.low <= -margin:
        return None  # What may be harm is followed until it is proven, or is known to be small.
    if lift.conclusion is Conclusion.HELPS and lift.high >= margin:
        return "helps"
    if Suspicion.PROVEN in evidence.gain_by_check.values():
        return "helps_some_checks"
    return "no_gain" if lift.high < margin else None


def _tasks_that_stand_out(evidence: Evidence, *, for_gain_too: bool) -> list[str]:
    by_check = [*evidence.harm_by_check.items()]
    if for_gain_too:
        by_check += evidence.gain_by_check.items()
    suspicions = [*evidence.harm_by_task.items(), *((key, own) for (key, _), own in by_check)]
    suspects = {key for key, own in suspicions if own is Suspicion.OPEN}
    return [key for key in evidence.keys.tasks if key in suspects]


def _second_look(evidence: Evidence, keys: Sequence[str]) -> Look | None:
    """Return more trials of those of the tasks that have not had their most."""
    looked = {key: evidence.repeats(Stage.SECOND_LOOK, key) for key in keys}
    if not (due := tuple(key for key in keys if looked[key] < MOST_PAIRS)):
        return None
    made = evidence.repeats(Stage.TASKS) + min(looked.values())
    return Look(Stage.SECOND_LOOK, due, _COMPARED, max(2, min(10, int(made * _GROWTH))))


def _flaws_of_body(evidence: Evidence) -> list[Ground]:
    flaws: list[Ground] = []
    if evidence.lift.conclusion is Conclusion.HURTS:
        flaws.append("hurts")
    elif Suspicion.PROVEN in evidence.harm_by_task.values():
        flaws.append("hurts_some_tasks")
    elif Suspicion.PROVEN in evidence.harm_by_check.values():
        flaws.append("hurts_some_checks")
    if _tasks_go_well(evidence) is False:
        flaws.append("tasks_still_fail")
    return flaws


def _rests_on_waiting(evidence: Evidence) -> bool:
    """Say whether the body's flaws go, once the trials that only asked a question do."""
    answered = evidence.without_waiting()
    return len(answered.trials()) < len(evidence.trials()) and not _flaws_of_body(answered)


def _tasks_go_well(evidence: Evidence) -> bool | None:
    return _all(
        [
            _is_above(evidence.check_rate(Arm.FORCED), LEAST_CHECK_RATE),
            _is_above(evidence.pass_rate, LEAST_PASS_RATE),
        ]
    )


def _decide_firing(evidence: Evidence, body: Decision) -> Decision | Look:
    keys = evidence.keys
    flaws: list[Ground] = []
    open_groups = []
    for own in keys.firing_groups:
        rate, should_fire = evidence.fire_rate(own), own is not keys.non_triggers
        if 2 * rate.n < len(evidence.discovering(own)):
            return _undecided("too_many_faults")
        is_above = _is_above(rate, LEAST_FIRE_RATE if should_fire else MOST_FALSE_FIRE_RATE)
        if is_above is None:
            open_groups.append(own)
        elif is_above and not should_fire:
            flaws.append("fires_wrongly")
        elif should_fire and not is_above:
            flaws.append("misses_tasks" if own is keys.tasks else "misses_probes")
    if flaws:
        return Decision(SkillVerdict.FIX_DESCRIPTION, [*body.grounds, *flaws])
    if open_groups:
        wanted = {
            own: _more_repeats(
                own, evidence.repeats(Stage.FIRING, own[0]), _most_firing_repeats(own)
            )
            for own in open_groups
        }
        if not (due := {own: repeats for own, repeats in wanted.items() if repeats}):
            return _undecided("too_close_to_call")
        case_keys = tuple(key for own in due for key in own)
        return Look(Stage.FIRING, case_keys, (Arm.DISCOVER,), min(due.values()))
    if keys.is_discovered and not keys.non_triggers:
        return _undecided("no_non_trigger_probes")
    return body


def _is_above(rate: Figure, line: float) -> bool | None:
    if rate.value is None or rate.low is None or rate.high is None:
        return None
    if rate.value >= line:
        return True if rate.low > line - _LEEWAY else None
    return False if rate.high < line + _LEEWAY else None


def _all(answers: Iterable[bool | None]) -> bool | None:
    answers = set(answers)
    if False in answers:
        return False
    return None if None in answers else True


def _undecided(ground: Ground) -> Decision:
    return Decision(SkillVerdict.UNDECIDED, [ground])


def _more_repeats(keys: Sequence[str], so_far: int, most: int) -> int:
    repeats = max(ceil(_FEWEST_TRIALS_A_ROUND / len(keys)), int(so_far * _GROWTH))
    return max(0, min(repeats, most - so_far))


def _most_task_repeats(keys: CaseKeys, margin: float) -> int:
    return ceil(most_repeats(len(keys.tasks), min(margin, _LEEWAY)) / 2)


def _most_firing_repeats(keys: Sequence[str]) -> int:
    return ceil(_MOST_FIRING_TRIALS / len(keys))
