"""The choice of a kind for a run's cases, and of the cases and arms that go with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from skillgrid.batches.requests import BatchRunRequest
from skillgrid.cases.case import Case
from skillgrid.kit.terms import Arm, KindName, SkillType
from skillgrid.kit.text import count
from skillgrid.planning.subject import Subject
from skillgrid.runs.requests import WorkspaceRequest


@dataclass(frozen=True)
class Material:
    """What there is to run, as far as the choice goes by it."""

    cases: list[Case]
    skill_name: str
    skill_type: SkillType
    has_setup: bool
    asked_for: KindName | None
    """The kind that the cases' eval file asks for."""

    @classmethod
    def of(cls, request: BatchRunRequest, subject: Subject) -> Self:
        asked_for = request.suite_kind
        if subject.suite and request.cases is None:
            asked_for = asked_for or subject.suite.kind
        skill = subject.skill
        return cls(subject.cases, skill.name, skill.type, bool(subject.setup), asked_for)


@dataclass(frozen=True)
class Choice:
    kind: KindName
    arms: list[Arm] | None
    cases: list[Case]
    left_out: str | None
    """A sentence on the cases that the kind cannot grade."""

    @property
    def has_checks(self) -> bool:
        return any(case.checks for case in self.cases if not case.blocker)

    def fields(self) -> dict[str, Any]:
        return {"kind": self.kind, "arms": self.arms, "case_keys": [c.key for c in self.cases]}


def choose(request: BatchRunRequest, material: Material, *, compare_models: bool) -> Choice:
    cases, arms = material.cases, request.arms
    kind = request.kind or _suitable_kind(request, material, compare_models)
    lacking = "checks"
    if kind is KindName.LIFT:
        kept = [case for case in cases if case.checks]
    elif kind in (KindName.BEHAVIORAL, KindName.TRIGGER):
        kept = [case for case in cases if case.should_trigger is not None or case.blocker]
        lacking = "word on whether the skill should fire"
    else:
        has_checks = any(case.checks for case in cases)
        kept = [c for c in cases if c.checks or (has_checks and c.should_trigger is not None)]
        if arms is None and _needs_discovery(kept, material):
            arms = [Arm.DISCOVER]
    left_out = None
    if len(kept) < len(cases):
        others = count(len(cases) - len(kept), "case")
        left_out = f"Left out: {others} with no {lacking}, which this {kind} run needs."
    return Choice(kind, arms, kept, left_out)


def _suitable_kind(request: BatchRunRequest, material: Material, compare_models: bool) -> KindName:
    asked_for = material.asked_for
    read = [case for case in material.cases if not case.blocker] or material.cases
    if not any(case.checks for case in read) or (_is_trigger_set(read) and not asked_for):
        # One try of each probe could not tell two models apart.
        return KindName.TRIGGER if compare_models else KindName.BEHAVIORAL
    if compare_models:
        return KindName.LIFT
    if asked_for is KindName.CONFORMANCE:
        return asked_for
    if request.kind_for_checks:
        return request.kind_for_checks
    return KindName.ARTIFACT if _works_on_files(request, material) else KindName.REGRESSION


def _works_on_files(request: BatchRunRequest, material: Material) -> bool:
    workspace = request.workspace
    if workspace is None or (isinstance(workspace, WorkspaceRequest) and workspace.only_if_needed):
        return material.has_setup or any(case.needs_workspace for case in material.cases)
    return workspace is not False


def _is_trigger_set(cases: Sequence[Case]) -> bool:
    """Say whether the cases are all probes, of both labels, whatever checks some of them have."""
    labels = {case.should_trigger for case in cases}
    return labels == {True, False} and not any(case.expected_skill for case in cases)


def _needs_discovery(cases: Sequence[Case], material: Material) -> bool:
    """Say whether a case is about the skill staying dormant or being found, not already loaded."""
    name = material.skill_name
    return material.skill_type is SkillType.SKILL and any(
        case.should_trigger is not None or not case.checks or _asks_for_loading(case, name)
        for case in cases
    )


def _asks_for_loading(case: Case, skill_name: str) -> bool:
    return any(check.watches_loading_of(skill_name) for check in case.checks)
