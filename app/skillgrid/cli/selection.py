"""The choice of which of a file's cases to run, and as what kind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from skillgrid.cases.case import Case
from skillgrid.eval_formats.reader import SuiteFile
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import Arm, KindName, SkillType
from skillgrid.kit.text import count


@dataclass(frozen=True)
class Selection:
    kind: KindName | None = None
    keys: Sequence[str] | None = None
    tags: Sequence[str] | None = None
    workspace: bool | None = None
    limits: Mapping[str, Any] = field(default_factory=dict)
    """The limits of the workspace, wherever there is one."""
    kind_for_checks: KindName | None = None
    """The kind for a file whose cases have checks."""

    def asks_for(self, case: Case) -> bool:
        by_tag = not self.tags or bool(set(self.tags) & set(case.tags))
        return by_tag and (not self.keys or case.key in self.keys)

    def choose(
        self, cases: Sequence[Case], skill: Skill, file: SuiteFile
    ) -> tuple[list[Case], dict[str, Any], list[str]]:
        """Return the cases that can run, the request's fields, and warnings of what is left out."""
        cases = [case for case in cases if self.asks_for(case)]
        kind = self.kind or self._suitable_kind(cases, file)
        fields: dict[str, Any] = {"kind": kind, "workspace": self._workspace_field}

        lacking = "expectation"
        if kind is KindName.LIFT:
            kept = [case for case in cases if case.checks]
        elif kind in (KindName.BEHAVIORAL, KindName.TRIGGER):
            kept = [case for case in cases if case.should_trigger is not None or case.blocker]
            lacking = "should_trigger"
        else:
            has_checks = any(case.checks for case in cases)
            kept = [c for c in cases if c.checks or (has_checks and c.should_trigger is not None)]
            fields["arms"] = [Arm.DISCOVER] if _needs_discovery(kept, skill) else None

        warnings = []
        if len(kept) < len(cases):
            warnings.append(f"Left out: {count(len(cases) - len(kept), 'case')} with no {lacking}.")
        return kept, fields, warnings

    @property
    def _workspace_field(self) -> bool | dict[str, Any]:
        if self.workspace is False:
            return False
        return {**self.limits, "only_if_needed": self.workspace is None}

    def _suitable_kind(self, cases: Sequence[Case], file: SuiteFile) -> KindName:
        read = [case for case in cases if not case.blocker] or cases
        if not any(case.checks for case in read) or (_is_trigger_set(read) and not file.kind):
            return KindName.BEHAVIORAL
        on_files = self.workspace
        if on_files is None:
            on_files = bool(file.setup) or any(case.needs_workspace for case in cases)
        default = KindName.ARTIFACT if on_files else KindName.REGRESSION
        if file.kind is KindName.CONFORMANCE:
            return file.kind
        return self.kind_for_checks or default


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
