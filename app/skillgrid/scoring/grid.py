"""The input to scoring: the shape of a run, and what its finished trials showed."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Annotated, NamedTuple, TypeVar

from pydantic import Field

from skillgrid.cases.case import Case
from skillgrid.cases.naming import case_name
from skillgrid.kit.schema import Input
from skillgrid.kit.terms import ActivationSource, Arm, Limit, ListedAs, Outcome, Role

_Item = TypeVar("_Item")
_Key = TypeVar("_Key", bound=Hashable)
_OutOfTen = Annotated[float, Field(ge=0, le=10)]
_Share = Annotated[float, Field(ge=0, le=1)]


class Thresholds(Input):
    """The least that passes."""

    discovery_fidelity: _OutOfTen = 8.0
    instruction_adherence: _OutOfTen = 8.0
    cross_provider_consistency: _OutOfTen = 8.0
    target_accuracy: _Share = 0.5
    """The share of its trigger probes, and of its non-trigger probes, a target must get right."""
    fire_rate: _Share = 0.5
    """A trigger cell passes at this fire rate or more, a non-trigger cell under it."""
    pass_rate: _Share = 0.5
    """The share of a cell's graded trials that must pass."""


class CheckMark(NamedTuple):
    text: str
    outcome: Outcome
    weight: float = 1


@dataclass(frozen=True, slots=True)
class Observation:
    """One finished trial, as scoring sees it."""

    case: Case
    target: str
    arm: Arm
    outcome: Outcome
    activated: bool | None = None
    activation_source: ActivationSource | None = None
    taken_by: str | None = None
    listed_as: ListedAs | None = None
    adherence: float | None = None
    checks_outcome: Outcome = Outcome.PASSED
    lacks_answer: bool = False
    ended_on_question: bool = False
    missing: tuple[str, ...] = ()
    """The programs and imports that its commands did not find."""
    fault: str | None = None
    repeat: int = 1
    trial_id: str = ""
    attempt_id: str = ""
    """An id that is the same for a trial and for every copy of it."""
    checks: tuple[CheckMark, ...] = ()
    weak_checks: tuple[tuple[str, str], ...] = ()
    """Each one's text, and why the judge calls it weak."""
    misquotes: int = 0
    limits_hit: tuple[Limit, ...] = ()
    input_tokens: int | None = None
    output_tokens: int | None = None
    latency_ms: int | None = None
    attempt_cost_usd: float | None = None
    judge: str | None = None
    """The model whose verdict it has."""
    judge_failed: bool = False
    fault_role: Role | None = None
    """Whose call the fault happened to."""
    reported_model: str | None = None
    reported_judge: str | None = None
    program_version: str | None = None

    @property
    def cell(self) -> tuple[str, str, Arm]:
        return self.case.key, self.target, self.arm

    @property
    def case_name(self) -> str:
        return case_name(self.case.key, self.case.prompt)

    def wording_of(self, text: str) -> str:
        """Return the wording of the check whose statement this is."""
        return next((check.wording for check in self.case.checks if check.statement == text), text)

    @property
    def reused(self) -> bool:
        return self.attempt_id != self.trial_id

    @property
    def whole_passed(self) -> bool | None:
        """Whether the trial passed, for tests of change. None if it met any fault.

        Some trials can fail without a judge, and none can pass without one, so counting the
        failures that met a fault would let an outage look like harm.
        """
        return None if self.fault else self.passed

    @property
    def checks_passed(self) -> bool | None:
        """Whether its checks passed, whatever its activation. None if it met any fault."""
        ungraded = self.fault or self.checks_outcome is Outcome.UNGRADED
        return None if ungraded else self.checks_outcome is Outcome.PASSED

    @property
    def check_rate(self) -> float | None:
        """The weighted share of its checks that passed. None unless it has some, all graded."""
        if self.fault or not self.checks:
            return None
        if any(check.outcome is Outcome.UNGRADED for check in self.checks):
            return None
        weights = [check.weight for check in self.checks]
        passes = [check.outcome is Outcome.PASSED for check in self.checks]
        return fmean(passes, weights if any(weights) else None)

    @property
    def is_ungradable(self) -> bool:
        """Whether its fault is a check that no second try could grade."""
        return any(check.fault.code == self.fault for check in self.case.ungraded_checks)

    @property
    def left_waiting(self) -> bool:
        """Whether it failed its checks on a question that nobody answered."""
        return self.ended_on_question and self.checks_outcome is Outcome.FAILED

    @property
    def activation_right(self) -> bool | None:
        if self.activated is None or self.case.should_trigger is None:
            return None
        return self.activated == self.case.should_trigger

    @property
    def description_hidden(self) -> bool:
        return self.listed_as is not None and self.listed_as.hides_description

    @property
    def passed(self) -> bool | None:
        return None if self.outcome is Outcome.UNGRADED else self.outcome is Outcome.PASSED


@dataclass(frozen=True)
class Grid:
    cases: Sequence[Case]
    providers: Mapping[str, str]
    """Each target's label, and its provider."""
    arms: Sequence[Arm]
    trials: int
    """How many trials were to be made."""
    thresholds: Thresholds
    skill_name: str = ""
    competitors: Sequence[str] = ()
    margin: float | None = None
    """In a lift whose repeats are added until it is decided: the least change that matters."""
    judge: str | None = None

    @cached_property
    def case_names(self) -> dict[str, str]:
        """What a sentence calls each case, by its key."""
        return {case.key: case_name(case.key, case.prompt) for case in self.cases}


def group(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> defaultdict[_Key, list[_Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
