"""A kind is a preset of the one pipeline: its defaults, its limits and what fails it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from skillgrid.cases.case import Case
from skillgrid.kit.terms import Arm, KindName
from skillgrid.scoring.gates import CELLS_GATE, LIFT_GATE, SCORES_GATE, Gate


@dataclass(frozen=True)
class CaseLimit:
    setting: str
    noun: str
    counts: Callable[[Case], bool] = lambda _: True
    roomier_kind: KindName | None = None


@dataclass(frozen=True)
class Kind:
    arms: tuple[Arm, ...]
    repeats: int
    limits: tuple[CaseLimit, ...]
    gate: Gate
    fewest_repeats: int = 1
    probes_only: bool = False
    grades_answers: bool = True
    """Whether answers matter. If not, a trial stops as soon as the skill fires."""
    scores_adherence: bool = False
    workspace: bool = False
    advisory: bool = False
    """Whether a case that does not say is advisory."""
    diagnoses: bool = True


KINDS: Mapping[KindName, Kind] = {
    KindName.BEHAVIORAL: Kind(
        arms=(Arm.DISCOVER,),
        repeats=1,
        limits=(
            CaseLimit(
                "max_trigger_probes",
                "trigger probe",
                lambda case: case.should_trigger is True,
                KindName.TRIGGER,
            ),
            CaseLimit(
                "max_non_trigger_probes",
                "non-trigger probe",
                lambda case: case.should_trigger is False,
                KindName.TRIGGER,
            ),
        ),
        gate=SCORES_GATE,
        probes_only=True,
        scores_adherence=True,
    ),
    KindName.TRIGGER: Kind(
        arms=(Arm.DISCOVER,),
        repeats=3,
        limits=(CaseLimit("max_cases", "case"),),
        gate=CELLS_GATE,
        probes_only=True,
        grades_answers=False,
    ),
    KindName.REGRESSION: Kind(
        arms=(Arm.FORCED,),
        repeats=1,
        limits=(CaseLimit("max_regression_cases", "case", roomier_kind=KindName.CONFORMANCE),),
        gate=CELLS_GATE,
    ),
    KindName.LIFT: Kind(
        arms=(Arm.BASELINE, Arm.FORCED),
        repeats=3,
        fewest_repeats=3,
        limits=(CaseLimit("max_cases", "case"),),
        gate=LIFT_GATE,
    ),
    KindName.ARTIFACT: Kind(
        arms=(Arm.FORCED,),
        repeats=1,
        limits=(CaseLimit("max_cases", "case"),),
        gate=CELLS_GATE,
        workspace=True,
    ),
    KindName.CONFORMANCE: Kind(
        arms=(Arm.FORCED,),
        repeats=1,
        limits=(CaseLimit("max_cases", "case"),),
        gate=CELLS_GATE,
        advisory=True,
        diagnoses=False,
    ),
}
