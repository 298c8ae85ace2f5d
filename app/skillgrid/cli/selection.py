"""Which of a file's cases to run, and as what kind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from skillgrid.formats.suite.labels import names_skill
from skillgrid.formats.suite.reader import SKILL_TAG
from skillgrid.suites.cases import Case
from skillgrid.terms import Arm, KindName
from skillgrid.text import count


@dataclass(frozen=True)
class Selection:
    kind: KindName | None = None
    keys: Sequence[str] | None = None
    tags: Sequence[str] | None = None
    workspace: bool | None = None
    limits: Mapping[str, Any] = field(default_factory=dict)
    """Of the workspace, wherever there is one."""

    def asks_for(self, case: Case) -> bool:
        by_tag = not self.tags or bool(set(self.tags) & set(case.tags))
        return by_tag and (not self.keys or case.key in self.keys)

    def choose(
        self, cases: Sequence[Case], skill_name: str, *, has_overlay: bool
    ) -> tuple[list[Case], dict[str, Any], list[str]]:
        """The cases that can run, the fields that the request needs, and what was left out."""
        left_out: list[str] = []

        def keep(kept: list[Case], among: Sequence[Case], why: str) -> list[Case]:
            if len(kept) < len(among):
                left_out.append(f"Left out: {count(len(among) - len(kept), 'case')} {why}.")
            return kept

        cases = [case for case in cases if self.asks_for(case)]
        if any(_is_for(case, skill_name) for case in cases):
            own = [case for case in cases if _is_for(case, skill_name) is not False]
            cases = keep(own, cases, "for other skills")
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
        needs = has_overlay or any(case.needs_workspace for case in cases)
        workspace = needs if self.workspace is None else self.workspace
        of_answers = KindName.ARTIFACT if workspace else KindName.REGRESSION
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
        return cases, {**how, "arms": [Arm.DISCOVER] if discovers else None}, left_out


def _is_for(case: Case, skill_name: str) -> bool | None:
    """None if the case names no skill."""
    named = [tag.removeprefix(SKILL_TAG) for tag in case.tags if tag.startswith(SKILL_TAG)]
    return any(names_skill(name, skill_name) for name in named) if named else None
