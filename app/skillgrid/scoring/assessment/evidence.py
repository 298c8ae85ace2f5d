"""One target's trials in an assessment, and the figures that they give."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import TypeVar

from skillgrid.kit.terms import Arm, Outcome
from skillgrid.scoring.assessment.schemas import AssessedFigure
from skillgrid.scoring.by_check import TrialsPair, check_rates
from skillgrid.scoring.grid import Observation, group
from skillgrid.scoring.schemas import Effect, Figure
from skillgrid.scoring.stats.outliers import Suspicion, suspicion_of
from skillgrid.scoring.stats.permutation import Stratum
from skillgrid.scoring.stats.sequential import differences_in, sequential_effect, sequential_rate

_LARGE_FALL_OF_A_TASK, _LARGE_FALL_OF_A_CHECK, _LARGE_GAIN_OF_A_CHECK = 0.38, 0.42, 0.47

_Place = TypeVar("_Place")


class Stage(StrEnum):
    FIRING = "firing"
    TASKS = "tasks"
    SECOND_LOOK = "second_look"


@dataclass(frozen=True)
class Look:
    """Trials that are wanted. With `firing`, each ends as soon as the skill loads."""

    stage: Stage
    case_keys: tuple[str, ...]
    arms: tuple[Arm, ...]
    repeats: int


@dataclass(frozen=True)
class CaseKeys:
    triggers: tuple[str, ...]
    non_triggers: tuple[str, ...]
    tasks: tuple[str, ...]
    is_discovered: bool = True
    """False for a prompt or an instruction, which a model never chooses."""

    @property
    def firing_groups(self) -> list[tuple[str, ...]]:
        groups = (self.triggers, self.tasks, self.non_triggers)
        return [keys for keys in groups if keys] if self.is_discovered else []


@dataclass(frozen=True)
class Evidence:
    keys: CaseKeys
    looks: Sequence[tuple[Look, Sequence[Observation]]] = field(default_factory=tuple)

    def after(self, look: Look, trials: Sequence[Observation]) -> "Evidence":
        return Evidence(self.keys, [*self.looks, (look, trials)])

    def trials(self, *stages: Stage) -> list[Observation]:
        return [t for look, own in self.looks if look.stage in (stages or Stage) for t in own]

    def case_names(self, keys: Sequence[str]) -> list[str]:
        names = {trial.case.key: trial.case_name for trial in self.trials()}
        return [names.get(key, key) for key in keys]

    def repeats(self, stage: Stage, key: str | None = None) -> int:
        """Return how many have been made, of one case or of any."""
        looks = (look for look, _ in self.looks if look.stage is stage)
        return sum(look.repeats for look in looks if key is None or key in look.case_keys)

    def discovering(self, keys: Sequence[str]) -> list[Observation]:
        return [t for t in self.trials() if t.arm is Arm.DISCOVER and t.case.key in keys]

    def fire_rate(self, keys: Sequence[str]) -> Figure:
        return _rate(self.discovering(keys), lambda trial: trial.activated)

    def check_rate(self, arm: Arm) -> Figure:
        return _rate(self._in_arm(arm), lambda trial: trial.check_rate)

    @cached_property
    def pass_rate(self) -> Figure:
        return _rate(self._in_arm(Arm.FORCED), lambda trial: trial.checks_passed)

    @cached_property
    def lift(self) -> Effect:
        return self.lift_of(Arm.FORCED)

    def lift_of(self, arm: Arm) -> Effect:
        return sequential_effect(map(check_rates, self.pairs(arm, Stage.TASKS).values()))

    def pairs(self, arm: Arm, *stages: Stage) -> dict[str, TrialsPair]:
        """Return each task's trials without the skill, and in this arm."""
        cells = group(self.trials(*stages), lambda trial: (trial.case.key, trial.arm))
        return {key: (cells[key, Arm.BASELINE], cells[key, arm]) for key in self.keys.tasks}

    @cached_property
    def harm_by_task(self) -> dict[str, Suspicion]:
        rates = {key: _turned(check_rates(pair)) for key, pair in self.pairs(Arm.FORCED).items()}
        return _suspicions(rates, _LARGE_FALL_OF_A_TASK)

    @cached_property
    def gain_by_check(self) -> dict[tuple[str, int], Suspicion]:
        return _suspicions(dict(self.marks_by_check()), _LARGE_GAIN_OF_A_CHECK)

    @cached_property
    def harm_by_check(self) -> dict[tuple[str, int], Suspicion]:
        marks = {place: _turned(own) for place, own in self.marks_by_check()}
        return _suspicions(marks, _LARGE_FALL_OF_A_CHECK)

    @property
    def never_graded(self) -> list[str]:
        """The tasks that faults took whole, with the skill or without it."""
        graded = {key for key, _ in self.gain_by_check}
        return [key for key in self.keys.tasks if key not in graded]

    def marks_by_check(self) -> Iterator[tuple[tuple[str, int], Stratum]]:
        for key, pair in self.pairs(Arm.FORCED).items():
            graded = [[trial for trial in side if trial.check_rate is not None] for side in pair]
            for at in range(len(graded[1][0].checks) if all(graded) else 0):
                sides = ([t.checks[at].outcome is Outcome.PASSED for t in side] for side in graded)
                yield (key, at), Stratum(*sides)

    def without_waiting(self) -> "Evidence":
        """Return it without the trials in which the skill had the model ask in vain."""
        looks = [
            (look, [t for t in trials if t.arm is Arm.BASELINE or not t.left_waiting])
            for look, trials in self.looks
        ]
        return Evidence(self.keys, looks)

    def trials_behind(self, figure: AssessedFigure) -> list[Observation]:
        """Return the trials that a figure is made from, with those that a fault kept out of it."""
        match figure:
            case AssessedFigure.TRIGGER_PROBES:
                return self.discovering(self.keys.triggers)
            case AssessedFigure.TASKS:
                return self.discovering(self.keys.tasks)
            case AssessedFigure.NON_TRIGGER_PROBES:
                return self.discovering(self.keys.non_triggers)
            case AssessedFigure.BASELINE:
                return self._in_arm(Arm.BASELINE)
            case AssessedFigure.DISCOVER:
                return self._in_arm(Arm.DISCOVER)
            case AssessedFigure.FORCED | AssessedFigure.PASS_RATE:
                return self._in_arm(Arm.FORCED)
            case AssessedFigure.LIFT:
                return [*self._in_arm(Arm.BASELINE), *self._in_arm(Arm.FORCED)]

    def _in_arm(self, arm: Arm) -> list[Observation]:
        # A second look is at tasks that stood out, so it would skew any mean.
        return [trial for trial in self.trials(Stage.TASKS) if trial.arm is arm]


def _turned(stratum: Stratum) -> Stratum:
    """Return it the other way round, so that a fall is a rise."""
    return Stratum(stratum.after, stratum.before)


def _suspicions(strata: Mapping[_Place, Stratum], large: float) -> dict[_Place, Suspicion]:
    return {
        place: suspicion_of(differences_in([own]), large, len(strata))
        for place, own in strata.items()
    }


def _rate(trials: Sequence[Observation], measure: Callable[[Observation], float | None]) -> Figure:
    known = [(t.case.key, score) for t in trials if (score := measure(t)) is not None]
    rate = sequential_rate([score for _, score in known], len({key for key, _ in known}))
    ungraded = sum(measure(trial) is None for trial in trials if trial.fault)
    return rate.model_copy(update={"ungraded": ungraded})
