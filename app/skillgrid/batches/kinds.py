"""The choice of a kind for a run's cases, and of the cases and arms that go with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from skillgrid.batches.requests import BatchRunRequest
from skillgrid.cases.case import Case
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import Arm, KindName, SkillType
from skillgrid.kit.text import count
from skillgrid.planning.subject import Subject
from skillgrid.runs.requests import WorkspaceRequest


@dataclass(frozen=True)
class Choice:
    kind: KindName
    arms: list[Arm] | None
    cases: list[Case]
    left_out: str | None
    """A sentence on the cases that the kind cannot grade."""

    def fields(self) -> dict[str, Any]:
        return {"kind": self.kind, "arms": self.arms, "case_keys": [c.key for c in self.cases]}


def choose(request: BatchRunRequest, subject: Subject, *, compare_models: bool) -> Choice:
    cases, arms = subject.cases, request.arms
    kind = request.kind or _suitable_kind(request, subject, compare_models)
    lacking = "expectation"
    if kind is KindName.LIFT:
        kept = [case for case in cases if case.checks]
    elif kind in (KindName.BEHAVIORAL, KindName.TRIGGER):
        kept = [case for case in cases if case.should_trigger is not None or case.blocker]
        lacking = "should_trigger"
    else:
        has_checks = any(case.checks for case in cases)
        kept = [c for c in cases if c.checks or (has_checks and c.should_trigger is not None)]
        if arms is None and _needs_discovery(kept, subject.skill):
            arms = [Arm.DISCOVER]
    left_out = None
    if len(kept) < len(cases):
        left_out = f"Left out: {count(len(cases) - len(kept), 'case')} with no {lacking}."
    return Choice(kind, arms, kept, left_out)


def _suitable_kind(request: BatchRunRequest, subject: Subject, compare_models: bool) -> KindName:
    asked_for = request.suite_kind
    if subject.suite and request.cases is None:
        asked_for = asked_for or subject.suite.kind
    read = [case for case in subject.cases if not case.blocker] or subject.cases
    if not any(case.checks for case in read) or (_is_trigger_set(read) and not asked_for):
        # One try of each probe could not tell two models apart.
        return KindName.TRIGGER if compare_models else KindName.BEHAVIORAL
    if compare_models:
        return KindName.LIFT
    if asked_for is KindName.CONFORMANCE:
        return asked_for
    if request.kind_for_checks:
        return request.kind_for_checks
    return KindName.ARTIFACT if _works_on_files(request, subject) else KindName.REGRESSION


def _works_on_files(request: BatchRunRequest, subject: Subject) -> bool:
    workspace = request.workspace
    if workspace is None or (isinstance(workspace, WorkspaceRequest) and workspace.only_if_needed):
        return bool(subject.setup) or any(case.needs_workspace for case in subject.cases)
    return workspace is not False


def _is_trigger_set(cases: Sequence[Case]) -> bool:
    """Say whether the cases are all probes, of both labels, whatever checks some of them have."""
    labels = {case.should_trigger for case in cases}
    return labels == {True, False} and not any(case.expected_skill for case in cases)


def _needs_discovery(cases: Sequence[Case], skill: Skill) -> bool:
    """Say whether a case is about the skill staying dormant or being found, not already loaded."""
    return skill.type is SkillType.SKILL and any(
        case.should_trigger is not None or not case.checks or _asks_for_loading(case, skill)
        for case in cases
    )


def _asks_for_loading(case: Case, skill: Skill) -> bool:
    return any(check.watches_loading_of(skill.name) for check in case.checks)
