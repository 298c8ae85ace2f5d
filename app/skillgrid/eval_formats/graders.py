"""Another tool's graders, as checks and labels. One that is not wholly understood is ungraded."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from skillgrid.cases.case import MOST_CHECKS
from skillgrid.eval_formats import normalized
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.fields import Fields
from skillgrid.eval_formats.normalized import NormalizedCheck
from skillgrid.eval_formats.records import Records
from skillgrid.eval_formats.source import EvalSource
from skillgrid.kit.text import clip, listed

# With one of these beside it, a statement is not all that its check says.
_OPTION = re.compile(
    r"(?=\w*+\Z)\w*(?:value|pattern|regex|phrase|path|file|command|script|config|tool|min|max|not|invert"
    r"|negat|expect|should|must|polarity|criteri|rubric|check|assert|contain|equal|match|keyword|_if)\w*"
)


@dataclass(frozen=True)
class Loads:
    """A grader's demand that a skill be loaded, or not be."""

    skill: str
    """Empty for whichever skill is tested."""
    fires: bool = True


Translate = Callable[[str, Fields], Iterable[NormalizedCheck | Loads]]
"""From a grader's type and its other fields. Raises ValueError, with a clause as the cause."""


def unknown_type(kind: str) -> ValueError:
    return ValueError(f"its type {clip(kind, 60)} is not known here" if kind else "it has no type")


def pass_over_remarks(fields: Fields) -> list[str]:
    """Pass over what is left beside a statement and cannot change it. Return those names."""
    values = {name.rpartition(".")[2]: value for name, value in fields.rest().items()}
    remarks = [
        name
        for name, value in values.items()
        if not (isinstance(value, bool | list | dict) or _OPTION.fullmatch(name))
    ]
    fields.pass_over(*remarks)
    return remarks


def require_all_taken(fields: Fields) -> None:
    """Raise ValueError if a check has a field left, which could change what it means."""
    if rest := fields.rest():
        names = (name.removeprefix("graders.") for name in rest)
        raise ValueError(f"its option {listed(names, 5)} is not known, or is in the wrong place")


@dataclass
class CaseGraders:
    """The graders of one case."""

    records: Records
    source: EvalSource
    checks: list[NormalizedCheck] = field(default_factory=list)
    _demands: list[tuple[Loads, float]] = field(default_factory=list)

    def add(self, written: Any, translate: Translate, weight: float | None = None) -> None:
        if len(self.checks) > MOST_CHECKS:
            return  # The case will be refused for those that it has.
        grader = self.records.fields(written, "graders.")
        if weight is None:
            weight = grader.take_number("weight")
        weight = 1 if weight is None else weight
        try:
            made = list(translate(grader.take_text("type") or "", grader))
            grader.pass_over("name", "id", *words.NOTES)
            require_all_taken(grader)
            if not made:
                raise ValueError("it says nothing to check")
        except ValueError as flaw:
            made = [normalized.ungraded(written, str(flaw))]
        # What one grader becomes shares its weight, equally unless the parts have their own.
        parts = [1 if isinstance(each, Loads) else each.get("weight", 1) for each in made]
        whole = sum(parts) or 1
        for each, part in zip(made, parts, strict=True):
            share = weight * part / whole
            if isinstance(each, Loads):
                self._demands.append((each, share))
            else:
                self.checks.append(NormalizedCheck(each, weight=share))

    def demand(self, loads: Loads) -> None:
        self._demands.append((loads, 0))

    def as_fields(self, threshold: float | None = None) -> dict[str, Any]:
        """Return the case's checks, label and threshold, and the skills that it is for."""
        own = [(d, weight) for d, weight in self._demands if self.source.is_own_skill(d.skill)]
        # With no skill given, the case is taken to be for the first that it wants loaded.
        own = sorted(own, key=lambda each: not each[0].fires)
        own = [each for each in own if each[0] == own[0][0]]
        others = [each for each in self._demands if not own or each[0] != own[0][0]]
        fields: dict[str, Any] = {"skill": [each.skill for each, _ in own or others if each.skill]}
        if own:
            fields["should_trigger"] = own[0][0].fires
        winner = next((each for each in others if each[0].fires), None)
        if winner and not fields.get("should_trigger"):
            if own and self.checks:
                self.records.warn(
                    "A case that is for another skill tests only that this one stays dormant."
                )
                self.checks = []
            fields |= {"should_trigger": False, "expected_skill": winner[0].skill}
            others.remove(winner)
            own.append(winner)
        checks = [*self.checks, *(_as_check(demand, weight) for demand, weight in others)]
        label_weight = sum(weight for _, weight in own)
        return fields | {"checks": checks, "threshold": _of_checks(threshold, checks, label_weight)}


def _as_check(demand: Loads, weight: float) -> NormalizedCheck:
    name = demand.skill.rpartition(":")[2]
    pattern = f"^/?{normalized.literally(name)}$" if name else None
    our_type = "tool_called" if demand.fires else "tool_not_called"
    return normalized.check(our_type, tool="activate_skill", pattern=pattern, weight=weight)


def _of_checks(
    threshold: float | None, checks: list[NormalizedCheck], label_weight: float
) -> float | None:
    """Return what the checks must reach. The label has to be right, so it has earned its part."""
    weight = sum(each.get("weight", 1) for each in checks)
    if threshold is None or not weight or not label_weight:
        return threshold
    return max(0.0, (threshold * (weight + label_weight) - label_weight) / weight)
