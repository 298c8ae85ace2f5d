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
from skillgrid.kit.text import joined_words, one_line, words_of
from skillgrid.scoring.report_schema import ProviderGap

_WORDS_IN_A_QUOTATION = 5


@dataclass(frozen=True)
class Proposal:
    type: Literal["edit", "move", "compatibility"]
    theme: str | None
    reason: str
    edits: list[Edit]


def check_edits(skill: Skill, edits: Sequence[Edit]) -> None:
    """Raise ValueError, with the reason, if the edits must not be offered."""
    try:
        edited = apply_edits(skill, edits)
    except Invalid as problem:
        raise ValueError(problem.detail) from None
    if edited.digest == skill.digest:
        raise ValueError("it changes nothing")
    before = [finding for finding in lint(skill) if finding.severity == "error"]
    after = [finding for finding in lint(edited) if finding.severity == "error"]
    added = Counter(each.code for each in after) - Counter(each.code for each in before)
    for finding in reversed(after):
        if finding.code in added:
            raise ValueError(f"it would break the skill: {finding.detail}")


def edit_description(
    skill: Skill, description: str, prompts: Sequence[str], longest: int = 1024
) -> Edit:
    """Return the edit that sets the description. Raise ValueError if it must not be offered."""
    text = one_line(description)
    if not text or text == one_line(skill.description):
        raise ValueError("the description is empty, or is the old one")
    if len(text) > longest:
        raise ValueError(f"the description has {len(text):,} characters, over {longest:,}")
    if {"<", ">"} & set(text) - set(skill.description):
        raise ValueError("the description has an angle bracket, which some validators refuse")
    for prompt in prompts:
        if len(words_of(prompt)) < _WORDS_IN_A_QUOTATION:
            continue
        quotation = joined_words(prompt)
        if quotation in joined_words(text) and quotation not in joined_words(skill.description):
            raise ValueError("the description quotes a probe, which would prove nothing")
    edit = set_field(skill, "description", text)
    check_edits(skill, [edit])
    return edit


def compatibility_note(skill: Skill, gaps: Sequence[ProviderGap]) -> Proposal | None:
    existing = skill.document.text("compatibility")
    gaps = [gap for gap in gaps if gap.provider.casefold() not in existing.casefold()]
    if not gaps:
        return None
    lagging = " and ".join(dict.fromkeys(gap.provider for gap in gaps))
    note = f"Less reliable on models from {lagging}."
    if existing:
        note = f"{existing.rstrip('.')}. {note}"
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
