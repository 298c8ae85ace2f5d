"""The shapes of a preview in a real program."""

from typing import Annotated

from pydantic import Field

from skillgrid.connections.schemas import ContextTokens, ModelName
from skillgrid.formats.lint import LintFinding
from skillgrid.kit.schema import Input, Output
from skillgrid.kit.terms import ClientName, ListedAs, ProgramName
from skillgrid.skills.schemas import Label, SkillSource

MOST_SKILLS = 500


class ProgramPreviewRequest(Input):
    program: ProgramName
    model: ModelName | None = None
    """Programs list skills by the model's name. It needs no key. Default: one of the maker's."""
    skills: Annotated[list[Label | SkillSource], Field(min_length=1, max_length=MOST_SKILLS)]
    """Each a stored skill's id or slug, or its files, however malformed. `name` is its folder's."""
    competitors: Annotated[list[Label | SkillSource], Field(max_length=MOST_SKILLS)] = []
    """The other skills that are installed."""


class CatalogPreviewRequest(Input):
    skills: Annotated[list[Label | SkillSource], Field(min_length=1, max_length=MOST_SKILLS)]
    """Each a stored skill's id or slug, or its files."""
    competitors: Annotated[list[Label | SkillSource], Field(max_length=MOST_SKILLS)] = []
    """The other skills that are installed."""
    model: ModelName | None = None
    """Programs size their catalogs by the model's name. It needs no key."""
    context_tokens: ContextTokens | None = None
    """The model's, which sets the budgets if no model is named."""


class SkillInCatalog(Output):
    name: str
    listed_as: dict[ClientName, ListedAs]


class CatalogPreview(Output):
    skills: list[SkillInCatalog]
    """In the order given."""


class ListedSkill(Output):
    folder: str
    name: str | None
    """What the program calls it. Null if it is not listed."""
    listed_as: ListedAs
    detail: str
    shown: str | None
    """What the model reads beside the name. Null if it is not listed."""
    lost: str
    """What it does not read of the description."""
    flaws: list[str]
    """What is wrong with the file, where that may be why."""
    findings: list[LintFinding] = []
    """What lint says that this program does with the skill, its body included."""


class ProgramPreview(Output):
    program: ProgramName
    version: str | None
    model: str
    skills: list[ListedSkill]
    competitors: list[ListedSkill]
    built_in_skills: list[str]
    """The names of the program's own."""
    tools: list[str]
    request_tokens: int
    """The estimated size of its first request."""
    warnings: list[str]
