"""Which of a file's cases to run, and as what kind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from skillgrid.cases.case import Case
from skillgrid.cases.checks import ToolCalled, ToolNotCalled
from skillgrid.cases.patterns import read_pattern
from skillgrid.cases.tool_names import usual_name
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
    """Of the workspace, wherever there is one."""
    of_answers: KindName | None = None
    """The kind for a file whose cases have checks."""

    def asks_for(self, case: Case) -> bool:
        by_tag = not self.tags or bool(set(self.tags) & set(case.tags))
        return by_tag and (not self.keys or case.key in self.keys)

    def choose(
        self, cases: Sequence[Case], skill: Skill, file: SuiteFile
    ) -> tuple[list[Case], dict[str, Any], list[str]]:
        """The cases that can run, the fields that the request needs, and what was left out."""
        left_out: list[str] = []

        def keep(kept: list[Case], among: Sequence[Case], why: str) -> list[Case]:
            if len(kept) < len(among):
                left_out.append(f"Left out: {count(len(among) - len(kept), 'case')} {why}.")
            return kept

        cases = [case for case in cases if self.asks_for(case)]
        has_checks = any(case.checks for case in cases)
        # A trigger set stays one though it says, here and there, what the answer should be.
        labelled = all(
            case.should_trigger is not None and not case.expected_skill for case in cases
        )
        probes_only = not has_checks or (
            labelled
            and any(not case.should_trigger for case in cases)
            and any(case.should_trigger for case in cases)
        )
        needs = bool(file.setup) or any(case.needs_workspace for case in cases)
        workspace = needs if self.workspace is None else self.workspace
        of_answers = (
            file.kind
            or self.of_answers
            or (KindName.ARTIFACT if workspace else KindName.REGRESSION)
        )
        kind = self.kind or (KindName.BEHAVIORAL if probes_only else of_answers)
        how = {"kind": kind, "workspace": workspace or self.workspace}
        if kind is KindName.LIFT:
            return keep([c for c in cases if c.checks], cases, "with no expectation"), how, left_out
        if kind in (KindName.BEHAVIORAL, KindName.TRIGGER):
            probes = [case for case in cases if case.should_trigger is not None]
            return keep(probes, cases, "with no should_trigger"), how, left_out
        gradable = [c for c in cases if c.checks or (has_checks and c.should_trigger is not None)]
        cases = keep(gradable, cases, "with no expectation")
        # With the skill already loaded, a case could not show that it stays dormant, or is found.
        discovers = any(case.should_trigger is False or not case.checks for case in cases)
        discovers = (
            discovers or any(_asks_for_loading(c, skill) for c in cases)
        ) and skill.type is SkillType.SKILL
        return cases, {**how, "arms": [Arm.DISCOVER] if discovers else None}, left_out


def _asks_for_loading(case: Case, skill: Skill) -> bool:
    return any(
        isinstance(check, ToolCalled | ToolNotCalled)
        and usual_name(check.tool) == "activate_skill"
        and read_pattern(check.pattern or "(?!)").search(skill.name, 1) is not None
        for check in case.checks
    )
