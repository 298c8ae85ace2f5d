"""What status needs to know of a skill and its cases, whether they are stored or on disk."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from skillgrid.cases.case import Case
from skillgrid.formats.skill import Skill
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import SkillType
from skillgrid.kit.text import likely_tokens
from skillgrid.planning.ungraded_checks import with_files_checked, without_ungraded_checks
from skillgrid.status.schemas import SkillOnDisk, SuiteOnDisk


def describe_skill(
    skill: Skill, slug: str, suites: Sequence[SuiteOnDisk], path: str | None = None
) -> SkillOnDisk:
    is_listed = skill.type is SkillType.SKILL
    return SkillOnDisk(
        slug=slug,
        type=skill.type,
        digest=skill.digest,
        path=path,
        suites=list(suites),
        listed_tokens=likely_tokens(f"{skill.name}: {skill.description}") if is_listed else None,
        loaded_tokens=likely_tokens(skill.body),
    )


def describe_suite(
    name: str, cases: Sequence[Case], overlay: Mapping[str, object], skill_name: str
) -> SuiteOnDisk:
    """Describe the cases that expect something, as `skillgrid run` leaves the others out."""
    labelled = [case.labelled_for(skill_name) for case in cases]
    return SuiteOnDisk(
        name=name,
        cases=[
            _fingerprints(case, overlay)
            for case in labelled
            if case.checks or case.should_trigger is not None
        ],
    )


def _fingerprints(case: Case, overlay: Mapping[str, object]) -> list[str]:
    """A run's copy of a case may gain a check for its missing files, or lose ungraded checks."""
    if not (case.missing_files or case.ungraded_checks):
        return [case.fingerprint]
    paths = dict.fromkeys(overlay, b"")
    copies = [with_files_checked(case, paths, has_workspace=each) for each in (False, True)]
    with suppress(Invalid):  # Nothing would be left of it.
        copies += without_ungraded_checks(copies)[0]
    return sorted({copy.fingerprint for copy in copies})
