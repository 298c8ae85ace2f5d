"""Many skills and their suites, in one request."""

from typing import Annotated

from pydantic import Field

from skillgrid.cases.advice import Advice
from skillgrid.kit.schema import Input, Output
from skillgrid.kit.terms import KindName
from skillgrid.skills.schemas import SkillSource, StoredSkill
from skillgrid.suites.schemas import Repeats, Suite, SuiteCreate, SuiteSource

MOST_IMPORTED_SKILLS = 500
_MOST_SUITES = 200


class SuiteImport(SuiteCreate):
    """An eval file's content, for the suite of this name. Cases that were added by hand stay."""

    repeats: Repeats | None = None
    kind: KindName | None = None
    """The kind of run that the file asks for."""
    source: SuiteSource | None = None


class SkillImport(SkillSource):
    """One of `content`, `files` and the `id` of a stored skill, with its suites."""

    suites: Annotated[list[SuiteImport], Field(max_length=_MOST_SUITES)] = []


class SkillImportRequest(Input):
    skills: Annotated[list[SkillImport], Field(min_length=1, max_length=MOST_IMPORTED_SKILLS)]
    keep_suites: bool = False
    """Change no suite that has cases, and return what the import would make of it."""
    keep_current: bool = False
    """Store each version without making it current, unless its skill is new."""


class AdvisedSuite(Suite):
    advice: list[Advice] = []


class ImportedSkill(Output):
    skill: StoredSkill | None = None
    suites: list[AdvisedSuite] = []
    """In the order given."""
    error: str | None = None
    """Why nothing of this skill was stored."""
    error_code: str | None = None


class SkillImportResult(Output):
    skills: list[ImportedSkill]
    """In the order given."""
