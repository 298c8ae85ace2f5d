"""Edits that are checked to be safe to offer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

from skillgrid.authoring.schemas import Suggestion
from skillgrid.formats.diff import diff_files
from skillgrid.formats.edits import Edit, apply_edits, set_field
from skillgrid.formats.lint import lint
from skillgrid.formats.skill import Skill
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import one_line, spelt_out, words_of
from skillgrid.scoring.report_schema import ProviderGap

_WORDS_IN_A_QUOTATION = 5


@dataclass(frozen=True)
class Proposal:
    type: Literal["edit", "move", "compatibility"]
    theme: str | None
    reason: str
    edits: list[Edit]


def check_edits(skill: Skill, edits: Sequence[Edit]) -> None:
    """Raises ValueError, saying why the edits must not be offered."""
    try:
        edited = apply_edits(skill, edits)
    except Invalid as problem:
        raise ValueError(problem.detail) from None
    if edited.digest == skill.digest:
        raise ValueError("it changes nothing")
    errors = [[f for f in lint(each) if f.severity == "error"] for each in (skill, edited)]
    added = Counter(f.code for f in errors[1]) - Counter(f.code for f in errors[0])
    if broken := next((finding for finding in reversed(errors[1]) if finding.code in added), None):
        raise ValueError(f"it would break the skill: {broken.detail}")


def describe(skill: Skill, description: str, prompts: Sequence[str], longest: int = 1024) -> Edit:
    """Raises ValueError if the description is not fit to stand."""
    if not (text := one_line(description)) or text == one_line(skill.description):
        raise ValueError("the description is empty, or is the old one")
    if len(text) > longest:
        raise ValueError(f"the description has {len(text):,} characters, over {longest:,}")
    if {"<", ">"} & set(text) - set(skill.description):
        raise ValueError("the description has an angle bracket, which some validators refuse")
    for prompt in (p for p in prompts if len(words_of(p)) >= _WORDS_IN_A_QUOTATION):
        if spelt_out(prompt) in spelt_out(text) and spelt_out(prompt) not in spelt_out(
            skill.description
        ):
            raise ValueError("the description quotes a probe, which would prove nothing")
    check_edits(skill, [edit := set_field(skill, "description", text)])
    return edit


def compatibility_note(skill: Skill, gaps: Sequence[ProviderGap]) -> Proposal | None:
    said = skill.document.text("compatibility")
    if not (gaps := [gap for gap in gaps if gap.provider.casefold() not in said.casefold()]):
        return None
    lagging = " and ".join(dict.fromkeys(gap.provider for gap in gaps))
    note = f"{said.rstrip('.')}{'. ' * bool(said)}Less reliable on models from {lagging}."
    reason = f"After an edit, {'; '.join(map(str, gaps))}."
    return Proposal("compatibility", None, reason, [set_field(skill, "compatibility", note)])


def as_suggestions(skill: Skill, proposals: Sequence[Proposal]) -> list[Suggestion]:
    numbered = dict(enumerate(proposals, 1))
    return [
        Suggestion(
            id=number,
            **vars(proposal),
            diff=diff_files(skill.files, apply_edits(skill, proposal.edits).files),
            conflicts_with=[
                n
                for n, other in numbered.items()
                if n != number
                and any(a.overlaps(b) for a, b in product(proposal.edits, other.edits))
            ],
        )
        for number, proposal in numbered.items()
    ]
